//! The engine as a WebAssembly component, which exports both versions of the interface in `wit/`.

mod v1;
mod v2;
