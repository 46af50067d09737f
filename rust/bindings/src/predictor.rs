use pyo3::prelude::*;

use crate::call::{OutputArrays, outputs, over_column};
use crate::errors::OrRaise;
use crate::guarded::Guarded;
use crate::model::Model;
use crate::results::{Totals, totals};

/// One series.
#[pyclass(frozen, module = "flatleader._native")]
pub struct Predictor(pub Guarded<flatleader::Predictor>);

#[pymethods]
impl Predictor {
    #[new]
    fn new(model: &Model) -> Self {
        Self(Guarded::new(model.0.predictor()))
    }

    fn step(&self, py: Python<'_>, x: f64) -> PyResult<f64> {
        self.0.with(py, |predictor| predictor.update(x).or_raise())
    }

    #[pyo3(signature = (values, threads, arrays=None))]
    fn feed(
        &self,
        values: &Bound<'_, PyAny>,
        threads: usize,
        mut arrays: OutputArrays<'_>,
    ) -> PyResult<()> {
        let outputs = outputs(&mut arrays);
        self.0.with(values.py(), |predictor| {
            over_column(values, threads, |column, run| predictor.feed(column, outputs, run))
        })
    }

    fn score<'py>(&self, py: Python<'py>) -> PyResult<Totals<'py>> {
        self.0
            .with(py, |predictor| totals(py, predictor.score().or_raise()?, predictor.parameters()))
    }
}
