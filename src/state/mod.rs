//! Everything that the engine remembers about a run.

mod window;

pub(crate) use window::{Pack, Window, packed};
