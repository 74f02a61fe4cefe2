//! What every layer builds on: errors, limits, hashes, bounded collections and the blob's envelope.

pub(crate) mod digest;
pub(crate) mod error;
pub(crate) mod hash;
pub(crate) mod limits;
mod list;
pub(crate) mod sink;
mod window;

pub(crate) use list::List;
pub(crate) use window::{Pack, Window, packed};
