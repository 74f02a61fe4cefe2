//! The engine as other languages see it. Bindings convert and forward, and decide nothing.

#[cfg(feature = "js")]
mod js;
