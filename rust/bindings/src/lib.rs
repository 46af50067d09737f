//! The native module: borrow buffers, release the GIL, call the crate once, map errors.

use pyo3::prelude::*;

#[pymodule]
mod _native {}
