//! A model, and the plain facts about its family.

use flatleader::family::Outcomes;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::errors::OrRaise;

/// A family with its options, made from the JSON of a `Spec`.
#[pyclass(frozen, module = "flatleader._native")]
pub struct Model(pub flatleader::Model);

#[pymethods]
impl Model {
    #[new]
    fn new(spec: &str) -> PyResult<Self> {
        let spec =
            serde_json::from_str(spec).map_err(|error| PyValueError::new_err(error.to_string()))?;
        flatleader::Model::from_spec(spec).map(Self).or_raise()
    }

    #[getter]
    fn spec(&self) -> PyResult<String> {
        serde_json::to_string(self.0.spec())
            .map_err(|error| PyValueError::new_err(error.to_string()))
    }

    #[getter]
    fn parameters(&self) -> usize {
        self.0.description().parameters
    }

    fn whole(&self) -> Self {
        Self(self.0.whole())
    }

    fn tails_only(&self, robust: bool) -> PyResult<Self> {
        self.0.tails_only(robust).map(Self).or_raise()
    }

    #[getter]
    fn is_ordered(&self) -> bool {
        self.0.description().is_ordered()
    }

    fn check_ordered(&self) -> PyResult<()> {
        self.0.description().check_ordered().or_raise()
    }

    #[getter]
    fn is_mixture(&self) -> bool {
        self.0.is_mixture()
    }

    #[getter]
    fn merges(&self) -> bool {
        self.0.merges()
    }

    #[getter]
    fn width(&self) -> usize {
        self.0.description().width
    }

    #[getter]
    fn outcomes(&self) -> &'static str {
        match self.0.description().outcomes {
            Outcomes::Continuous => "continuous",
            Outcomes::Counts => "counts",
            Outcomes::Symbols => "symbols",
        }
    }
}
