//! NumPy arrays, read in place.

use std::ops::Range;

use flatleader::Column;
use flatleader::column::{Number, convert};
use numpy::ndarray::{ArrayView1, Axis, Slice};
use numpy::prelude::*;
use numpy::{Element, PyArray1, PyReadonlyArray1, PyUntypedArray};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use super::nullable::convert_present;

/// One byte for each number, which is not zero where that is missing.
type Mask<'py> = PyReadonlyArray1<'py, u8>;

pub trait Borrowed {
    fn column(&self) -> Box<dyn Column + '_>;
}

impl<N: Number + Element> Borrowed for (PyReadonlyArray1<'_, N>, Option<Mask<'_>>) {
    fn column(&self) -> Box<dyn Column + '_> {
        match (self.0.as_slice(), &self.1) {
            (Ok(slice), None) => Box::new(slice),
            (_, mask) => Box::new(View {
                numbers: self.0.as_array(),
                mask: mask.as_ref().map(|mask| mask.as_array()),
            }),
        }
    }
}

pub fn borrow<'py>(
    values: &Bound<'py, PyAny>,
    mask: Option<Mask<'py>>,
) -> PyResult<Box<dyn Borrowed + 'py>> {
    macro_rules! try_each {
        ($($number:ty),*) => {$(
            if let Ok(array) = values.cast::<PyArray1<$number>>() {
                return Ok(Box::new((array.try_readonly()?, mask)));
            }
        )*};
    }
    let array = values.cast::<PyUntypedArray>()?;
    if array.is_aligned() && mask.as_ref().is_none_or(|mask| mask.shape() == array.shape()) {
        try_each!(f64, i64, f32, i32, u8, i16, i8, u64, u32, u16);
    }
    Err(PyTypeError::new_err("expected an aligned one-dimensional array of native numbers"))
}

/// An array with a stride, a mask or both.
struct View<'a, N> {
    numbers: ArrayView1<'a, N>,
    mask: Option<ArrayView1<'a, u8>>,
}

impl<N: Number> Column for View<'_, N> {
    fn size(&self) -> usize {
        self.numbers.len()
    }

    fn read<'a>(
        &'a self,
        range: Range<usize>,
        buffer: &'a mut Vec<f64>,
    ) -> flatleader::Result<&'a [f64]> {
        let (first, slice) = (range.start, Slice::from(range));
        let numbers = self.numbers.slice_axis(Axis(0), slice);
        let Some(mask) = self.mask.as_ref().map(|mask| mask.slice_axis(Axis(0), slice)) else {
            return convert((0..numbers.len()).map(|index| numbers[index]), first, buffer);
        };
        match (numbers.as_slice(), mask.as_slice()) {
            (Some(numbers), Some(mask)) => convert_present(numbers, mask, first, buffer),
            _ => convert_present(&numbers.to_vec(), &mask.to_vec(), first, buffer),
        }
    }
}
