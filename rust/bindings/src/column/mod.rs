//! Python's containers as the crate's columns.

mod array;
mod arrow;
mod arrow_ffi;
mod arrow_text;
mod nullable;
mod reader;

use std::sync::OnceLock;

use flatleader::Column;
use numpy::prelude::*;
use numpy::{PyArray1, PyUntypedArray};
use pyo3::exceptions::PyIndexError;
use pyo3::intern;
use pyo3::prelude::*;

use crate::errors::to_python;
use array::Borrowed;
pub use arrow::{ArrowColumn, arrow_column};
pub use arrow_ffi::Stream;
pub use arrow_text::{TextChunk, TextLayout};
use reader::Reader;

/// What Python passes as a column.
pub enum Source<'py> {
    /// An aligned, flat NumPy array of native numbers, or an object with such an array as its
    /// `data` and a `mask` that is true where that is missing.
    Array(Box<dyn Borrowed + 'py>),
    Arrow(Bound<'py, ArrowColumn>),
    /// An object with a `size`, whose `read(start, stop)` returns an array.
    Reader(Py<PyAny>, usize),
}

impl<'py> Source<'py> {
    pub fn new(values: &Bound<'py, PyAny>) -> PyResult<Self> {
        let py = values.py();
        if values.is_instance_of::<PyUntypedArray>() {
            return array::borrow(values, None).map(Self::Array);
        }
        if let Ok(arrow) = values.cast::<ArrowColumn>() {
            return Ok(Self::Arrow(arrow.clone()));
        }
        if let Some(mask) = values.getattr_opt(intern!(py, "mask"))? {
            let data = values.getattr(intern!(py, "data"))?;
            return array::borrow(&data, Some(mask.extract()?)).map(Self::Array);
        }
        Ok(Self::Reader(values.clone().unbind(), values.getattr(intern!(py, "size"))?.extract()?))
    }

    /// An exception from a reader goes to `raised`, and interrupts the pass.
    pub fn column<'a>(&'a self, raised: &'a OnceLock<PyErr>) -> Box<dyn Column + 'a> {
        match self {
            Self::Array(array) => array.column(),
            Self::Arrow(arrow) => Box::new(arrow.get()),
            Self::Reader(reader, size) => Box::new(Reader { reader, size: *size, raised }),
        }
    }
}

/// The numbers of a column from `start` to `stop`, with NaN for the missing ones.
#[pyfunction]
pub fn read_floats<'py>(
    values: &Bound<'py, PyAny>,
    start: usize,
    stop: usize,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (py, raised, mut buffer) = (values.py(), OnceLock::new(), Vec::new());
    let input = Source::new(values)?;
    let column = input.column(&raised);
    if start > stop || stop > column.size() {
        return Err(PyIndexError::new_err("the range lies outside the column"));
    }
    match column.read(start..stop, &mut buffer) {
        Ok(numbers) => Ok(numbers.to_pyarray(py)),
        Err(error) => Err(raised.get().map_or_else(|| to_python(error), |e| e.clone_ref(py))),
    }
}
