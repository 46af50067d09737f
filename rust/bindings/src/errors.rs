//! The crate's errors as Python exceptions.

use flatleader::Error;
use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyValueError};
use pyo3::prelude::*;

pyo3::import_exception!(flatleader._errors, InvalidValue);

pub fn to_python(error: Error) -> PyErr {
    match error {
        Error::Value(invalid) => {
            InvalidValue::new_err((invalid.row, invalid.value, invalid.reason))
        }
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        Error::Memory(_) => PyMemoryError::new_err(error.to_string()),
        other => PyValueError::new_err(other.to_string()),
    }
}

pub trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for flatleader::Result<T> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(to_python)
    }
}
