//! Normalised maximum likelihood.

use pyo3::prelude::*;

use crate::errors::OrRaise;
use crate::model::Model;
use crate::predictor::Predictor;

/// The normalised maximum-likelihood code of one family.
#[pyclass(frozen, module = "flatleader._native")]
pub struct Nml(flatleader::nml::Nml);

#[pymethods]
impl Nml {
    #[new]
    fn new(model: &Model, means: Option<(f64, f64)>) -> PyResult<Self> {
        let means = means.map(|(low, high)| low..=high);
        flatleader::nml::Nml::new(&model.0, means).map(Self).or_raise()
    }

    fn complexity(&self, n: u64) -> PyResult<f64> {
        self.0.complexity(n).or_raise()
    }

    fn codelength(&self, py: Python<'_>, predictor: &Predictor) -> PyResult<f64> {
        predictor.0.with(py, |predictor| self.0.codelength(predictor).or_raise())
    }
}
