//! A column that Python converts, block by block.

use std::ops::Range;
use std::sync::OnceLock;

use flatleader::{Column, Error};
use pyo3::intern;
use pyo3::prelude::*;

use super::array::borrow;
use crate::errors::InvalidValue;

pub struct Reader<'a> {
    pub reader: &'a Py<PyAny>,
    pub size: usize,
    pub raised: &'a OnceLock<PyErr>,
}

impl Reader<'_> {
    fn copy(
        &self,
        py: Python<'_>,
        range: Range<usize>,
        buffer: &mut Vec<f64>,
    ) -> PyResult<flatleader::Result<()>> {
        let reader = self.reader.bind(py);
        let block = match reader.call_method1(intern!(py, "read"), (range.start, range.end)) {
            Ok(block) => borrow(&block, None)?,
            // As the crate's own error it waits its turn, so the earliest row is the one reported.
            Err(error) if error.is_instance_of::<InvalidValue>(py) => {
                let (row, value, reason) = error.value(py).getattr("args")?.extract()?;
                let invalid =
                    flatleader::InvalidValue { row, value, reason, outside_support: false };
                return Ok(Err(Error::Value(Box::new(invalid))));
            }
            Err(error) => return Err(error),
        };
        let (block, mut converted) = (block.column(), Vec::new());
        if block.size() != range.len() {
            return Ok(Err(Error::argument("the input changed its length while it was read")));
        }
        Ok(block
            .read(0..range.len(), &mut converted)
            .map(|numbers| numbers.clone_into(buffer))
            .map_err(|error| error.at_row(|position| range.start + position)))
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
