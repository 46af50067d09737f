//! A predictor for each key.

use flatleader::keyed::Key;
use flatleader::{AnyPredictor, Checkpoint};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyList;

use super::{Continuation, Grouped, by};
use crate::call::{How, OutputArrays, outputs, over_column, over_rows, watch};
use crate::errors::OrRaise;
use crate::guarded::Guarded;
use crate::horizon::{Horizon, Table, table};
use crate::keys::{Keys, key, objects};
use crate::model::Model;
use crate::predictor::Predictor;
use crate::results::{Columns, columns};

/// One series for each key.
#[pyclass(frozen, module = "flatleader._native")]
pub struct Keyed(Guarded<flatleader::Keyed<Key>>);

#[pymethods]
impl Keyed {
    #[new]
    fn new(model: &Model) -> Self {
        Self(Guarded::new(flatleader::Keyed::new(model.0.clone())))
    }

    pub fn step(&self, object: &Bound<'_, PyAny>, x: f64) -> PyResult<f64> {
        let key = key(object)?;
        self.0.briefly(object.py(), |keyed| keyed.update(&key, x).or_raise())
    }

    fn feed(
        &self,
        values: &Bound<'_, PyAny>,
        threads: usize,
        mut arrays: OutputArrays<'_>,
        grouped: Grouped<'_>,
        how: How,
    ) -> PyResult<()> {
        let (by, outputs) = (by(&grouped), outputs(&mut arrays));
        self.0.with(values.py(), |keyed| {
            over_column(values, threads, |rows, run| {
                keyed.watch(&by, rows, outputs, watch(how), run)
            })
        })
    }

    fn __len__(&self, py: Python<'_>) -> PyResult<usize> {
        self.0.with(py, |keyed| Ok(keyed.keys().len()))
    }

    fn scores<'py>(
        &self,
        py: Python<'py>,
        threads: usize,
    ) -> PyResult<(Bound<'py, PyList>, Columns<'py>)> {
        self.0.with(py, |keyed| {
            Ok((objects(py, keyed.keys())?, columns(py, keyed.bank(), threads, true)?))
        })
    }

    fn forecast<'py>(
        &self,
        py: Python<'py>,
        horizon: &Horizon,
        threads: usize,
    ) -> PyResult<(Bound<'py, PyList>, Table<'py>)> {
        self.0.with(py, |keyed| {
            let found = over_rows(py, usize::MAX, threads, |run| {
                keyed.bank().forecast_ahead(&horizon.get(), run)
            })?;
            Ok((objects(py, keyed.keys())?, table(py, found)))
        })
    }

    fn get(&self, object: &Bound<'_, PyAny>) -> PyResult<Option<Predictor>> {
        let key = key(object)?;
        self.0.with(object.py(), |keyed| Ok(keyed.get(&key).map(Guarded::new).map(Predictor)))
    }

    fn subset(&self, py: Python<'_>, keys: &Keys) -> PyResult<Self> {
        self.0.with(py, |keyed| keyed.subset(&keys.0).map(Guarded::new).map(Self).or_raise())
    }

    fn append(&self, py: Python<'_>, later: &Continuation) -> PyResult<()> {
        later
            .0
            .with(py, |later| self.0.with(py, |keyed| py.detach(|| keyed.append(later)).or_raise()))
    }

    fn with_levels(&self, py: Python<'_>, model: &Model) -> PyResult<Self> {
        self.0.with(py, |own| Ok(Self(Guarded::new(own.with_levels(model.0.clone()).or_raise()?))))
    }

    fn copy(&self, py: Python<'_>) -> PyResult<Self> {
        self.0.with(py, |keyed| Ok(Self(Guarded::new(keyed.clone()))))
    }

    fn to_json(&self, py: Python<'_>) -> PyResult<String> {
        self.0.with(py, |keyed| py.detach(|| keyed.to_json()).or_raise())
    }
}

/// The model in saved state, and its `Predictor` or `Keyed`.
#[pyfunction]
pub fn load_predictor<'py>(py: Python<'py>, text: &str) -> PyResult<(Model, Bound<'py, PyAny>)> {
    Ok(match py.detach(|| AnyPredictor::from_json(text)).or_raise()? {
        AnyPredictor::Single(one) => {
            (Model(one.model().clone()), Predictor(Guarded::new(one)).into_bound_py_any(py)?)
        }
        AnyPredictor::Keyed(keyed) => {
            (Model(keyed.bank().model().clone()), Keyed(Guarded::new(keyed)).into_bound_py_any(py)?)
        }
    })
}
