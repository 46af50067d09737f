//! The crate's results as plain Python values.

use flatleader::{Parameter, Parameters, Score};
use pyo3::prelude::*;
use pyo3::types::PyDict;

/// The fields of Python's `Score` after the family, in order.
pub type Totals<'py> = (u64, u64, u64, f64, f64, f64, Bound<'py, PyDict>);

pub fn named(py: Python<'_>, parameters: Parameters) -> PyResult<Bound<'_, PyDict>> {
    let named = PyDict::new(py);
    for (name, parameter) in parameters {
        match parameter {
            Parameter::Number(number) => named.set_item(name, number),
            Parameter::Vector(vector) => named.set_item(name, vector),
            Parameter::Matrix(rows) => named.set_item(name, rows),
        }?;
    }
    Ok(named)
}

pub fn totals(py: Python<'_>, score: Score, parameters: Parameters) -> PyResult<Totals<'_>> {
    let Score { n, missing, warmup, codelength, hindsight, regret } = score;
    Ok((n, missing, warmup, codelength, hindsight, regret, named(py, parameters)?))
}
