//! Scoring in parts.

use flatleader::Checkpoint;
use flatleader::keyed::Key;
use pyo3::prelude::*;
use pyo3::types::PyList;

use super::{Grouped, by};
use crate::call::{How, OutputArrays, outputs, over_column, watch};
use crate::errors::OrRaise;
use crate::guarded::Guarded;
use crate::keys::{Keys, objects};
use crate::model::Model;

/// What has been learnt from some rows, with keys or without.
#[pyclass(frozen, eq, module = "flatleader._native")]
#[derive(PartialEq)]
pub struct Summary(flatleader::Summary<Key>);

#[pymethods]
impl Summary {
    #[new]
    fn new(
        model: &Model,
        values: &Bound<'_, PyAny>,
        threads: usize,
        grouped: Option<Grouped<'_>>,
    ) -> PyResult<Self> {
        let by = grouped.as_ref().map(by);
        over_column(values, threads, |rows, run| {
            flatleader::Summary::new(model.0.clone(), by.as_ref(), rows, run).map(Self)
        })
    }

    #[getter]
    fn model(&self) -> Model {
        Model(self.0.model().clone())
    }

    #[getter]
    fn rows(&self) -> u64 {
        self.0.rows()
    }

    #[getter]
    fn key_count(&self) -> Option<usize> {
        self.0.keys().map(<[Key]>::len)
    }

    fn keys<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyList>>> {
        self.0.keys().map(|keys| objects(py, keys)).transpose()
    }

    fn merge(&self, py: Python<'_>, later: &Self) -> PyResult<Self> {
        let mut merged = self.0.clone();
        py.detach(|| merged.merge(&later.0)).or_raise()?;
        Ok(Self(merged))
    }

    fn subset(&self, keys: &Keys) -> PyResult<Self> {
        self.0.subset(&keys.0).map(Self).or_raise()
    }

    fn continuation(&self) -> Continuation {
        Continuation(Guarded::new(self.0.continuation()))
    }

    fn to_json(&self, py: Python<'_>) -> PyResult<String> {
        py.detach(|| self.0.to_json()).or_raise()
    }

    #[staticmethod]
    fn from_json(py: Python<'_>, text: &str) -> PyResult<Self> {
        py.detach(|| flatleader::Summary::from_json(text)).map(Self).or_raise()
    }
}

/// A predictor that began at a summary.
#[pyclass(frozen, module = "flatleader._native")]
pub struct Continuation(pub Guarded<flatleader::Continuation<Key>>);

#[pymethods]
impl Continuation {
    #[getter]
    fn model(&self, py: Python<'_>) -> PyResult<Model> {
        self.0.with(py, |later| Ok(Model(later.model().clone())))
    }

    #[getter]
    fn is_keyed(&self, py: Python<'_>) -> PyResult<bool> {
        self.0.with(py, |later| Ok(later.keys().is_some()))
    }

    fn feed(
        &self,
        values: &Bound<'_, PyAny>,
        threads: usize,
        mut arrays: OutputArrays<'_>,
        grouped: Option<Grouped<'_>>,
        how: How,
    ) -> PyResult<()> {
        let (by, outputs) = (grouped.as_ref().map(by), outputs(&mut arrays));
        self.0.with(values.py(), |later| {
            over_column(values, threads, |rows, run| {
                later.watch(by.as_ref(), rows, outputs, watch(how), run)
            })
        })
    }

    fn to_json(&self, py: Python<'_>) -> PyResult<String> {
        self.0.with(py, |later| py.detach(|| later.to_json()).or_raise())
    }

    #[staticmethod]
    fn from_json(py: Python<'_>, text: &str) -> PyResult<Self> {
        let later = py.detach(|| flatleader::Continuation::from_json(text)).or_raise()?;
        Ok(Self(Guarded::new(later)))
    }
}
