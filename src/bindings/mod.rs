//! The engine as other languages see it. Bindings convert and forward, and decide nothing.

#[cfg(feature = "component")]
mod component;
#[cfg(feature = "js")]
mod js;
