//! Python's arrays as the crate's columns.

use std::ops::Range;
use std::sync::OnceLock;

use flatleader::column::{Number, convert};
use flatleader::{Column, Error};
use numpy::ndarray::{ArrayView1, Axis, Slice};
use numpy::prelude::*;
use numpy::{Element, PyArray1, PyReadonlyArray1, PyUntypedArray};
use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;

/// An aligned, one-dimensional NumPy array of native numbers, or a reader: an object with a `size`
/// whose `read(start, stop)` returns such an array and a mask of its missing values or `None`.
pub enum Input<'py> {
    Array(Box<dyn Borrowed + 'py>),
    Reader(Py<PyAny>, usize),
}

pub trait Borrowed {
    fn column(&self) -> Box<dyn Column + '_>;
}

impl<N: Number + Element> Borrowed for PyReadonlyArray1<'_, N> {
    fn column(&self) -> Box<dyn Column + '_> {
        match self.as_slice() {
            Ok(slice) => Box::new(slice),
            Err(_) => Box::new(Strided(self.as_array())),
        }
    }
}

fn borrow<'py>(values: &Bound<'py, PyAny>) -> PyResult<Box<dyn Borrowed + 'py>> {
    macro_rules! try_each {
        ($($number:ty),*) => {$(
            if let Ok(array) = values.cast::<PyArray1<$number>>() {
                return Ok(Box::new(array.try_readonly()?));
            }
        )*};
    }
    if values.cast::<PyUntypedArray>()?.is_aligned() {
        try_each!(f64, i64, f32, i32, u8, i16, i8, u64, u32, u16);
    }
    Err(PyTypeError::new_err("expected an aligned one-dimensional array of native numbers"))
}

impl<'py> Input<'py> {
    pub fn new(values: &Bound<'py, PyAny>) -> PyResult<Self> {
        if values.is_instance_of::<PyUntypedArray>() {
            return borrow(values).map(Self::Array);
        }
        Ok(Self::Reader(
            values.clone().unbind(),
            values.getattr(intern!(values.py(), "size"))?.extract()?,
        ))
    }

    /// An exception from a reader goes to `raised`, and interrupts the pass.
    pub fn column<'a>(&'a self, raised: &'a OnceLock<PyErr>) -> Box<dyn Column + 'a> {
        match self {
            Self::Array(array) => array.column(),
            Self::Reader(reader, size) => Box::new(Reader { reader, size: *size, raised }),
        }
    }
}

struct Strided<'a, N>(ArrayView1<'a, N>);

impl<N: Number> Column for Strided<'_, N> {
    fn size(&self) -> usize {
        self.0.len()
    }

    fn read<'a>(
        &'a self,
        range: Range<usize>,
        buffer: &'a mut Vec<f64>,
    ) -> flatleader::Result<&'a [f64]> {
        let part = self.0.slice_axis(Axis(0), Slice::from(range.clone()));
        convert((0..part.len()).map(|index| part[index]), range.start, buffer)
    }
}

struct Reader<'a> {
    reader: &'a Py<PyAny>,
    size: usize,
    raised: &'a OnceLock<PyErr>,
}

impl Reader<'_> {
    fn copy(
        &self,
        py: Python<'_>,
        range: Range<usize>,
        buffer: &mut Vec<f64>,
    ) -> PyResult<flatleader::Result<()>> {
        let block =
            self.reader.bind(py).call_method1(intern!(py, "read"), (range.start, range.end))?;
        let (values, missing): (Bound<'_, PyAny>, Option<PyReadonlyArray1<'_, bool>>) =
            block.extract()?;
        let values = borrow(&values)?;
        let (values, mut converted) = (values.column(), Vec::new());
        if values.size() != range.len() {
            return Ok(Err(Error::argument(
                "the input changed its length while it was being read",
            )));
        }
        match values.read(0..range.len(), &mut converted) {
            Ok(values) => values.clone_into(buffer),
            Err(error) => return Ok(Err(error.at_row(|position| range.start + position))),
        }
        if let Some(missing) = missing {
            for (value, &is_missing) in buffer.iter_mut().zip(missing.as_slice()?) {
                *value = if is_missing { f64::NAN } else { *value };
            }
        }
        Ok(Ok(()))
    }
}

impl Column for Reader<'_> {
    fn size(&self) -> usize {
        self.size
    }

    fn read<'a>(
        &'a self,
        range: Range<usize>,
        buffer: &'a mut Vec<f64>,
    ) -> flatleader::Result<&'a [f64]> {
        Python::attach(|py| self.copy(py, range, buffer)).unwrap_or_else(|error| {
            let _ = self.raised.set(error);
            Err(Error::Interrupted)
        })?;
        Ok(buffer)
    }
}
