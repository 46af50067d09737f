//! A predictor for one series.

use flatleader::{Checkpoint, Input, Outputs, Rows, Run};
use pyo3::prelude::*;

use crate::call::{How, OutputArrays, input_named, outputs, over_column, over_rows, watch};
use crate::errors::OrRaise;
use crate::guarded::Guarded;
use crate::horizon::{Horizon, Table, table};
use crate::keyed::Continuation;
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

    #[inline]
    pub fn step(&self, py: Python<'_>, x: f64) -> PyResult<f64> {
        self.0.briefly(py, |predictor| predictor.update(x).or_raise())
    }

    /// As `step`, for a row with inputs.
    fn step_given(
        &self,
        py: Python<'_>,
        x: f64,
        exposure: Option<f64>,
        trials: Option<f64>,
        covariates: Option<Vec<f64>>,
    ) -> PyResult<f64> {
        let (x, sizes) = (
            [x],
            [
                (Input::Exposure, exposure.map(|one| [one])),
                (Input::Trials, trials.map(|one| [one])),
            ],
        );
        let mut rows = Rows::from(&x);
        for (input, size) in &sizes {
            rows = size.as_ref().map_or(rows, |size| rows.with(*input, size));
        }
        let (rows, mut loss) =
            (covariates.as_ref().map_or(rows, |all| rows.with(Input::Covariates, all)), [0.0]);
        let run = Run { threads: 1, ..Run::default() };
        self.0.with(py, |predictor| {
            predictor.feed(rows, Outputs::losses(&mut loss), run).or_raise()
        })?;
        Ok(loss[0])
    }

    #[pyo3(signature = (values, threads, arrays=None, how=None))]
    fn feed(
        &self,
        values: &Bound<'_, PyAny>,
        threads: usize,
        mut arrays: OutputArrays<'_>,
        how: How,
    ) -> PyResult<()> {
        let outputs = outputs(&mut arrays);
        self.0.with(values.py(), |predictor| {
            over_column(values, threads, |rows, run| {
                predictor.watch(rows, outputs, watch(how), run)
            })
        })
    }

    fn bounds(
        &self,
        py: Python<'_>,
        lower: f64,
        upper: f64,
        inputs: Vec<(String, Vec<f64>)>,
    ) -> PyResult<(f64, f64)> {
        let named =
            inputs.iter().map(|(name, values)| Ok((input_named(name.clone())?, &values[..])));
        let inputs = named.collect::<PyResult<Vec<_>>>()?;
        self.0.with(py, |predictor| {
            predictor.bounds_given(lower, upper, &inputs).map(Into::into).or_raise()
        })
    }

    fn forecast<'py>(&self, py: Python<'py>, horizon: &Horizon) -> PyResult<Table<'py>> {
        let horizon = horizon.get();
        self.0
            .with(py, |predictor| {
                over_rows(py, horizon.steps, 1, |run| predictor.forecast_ahead(&horizon, run))
            })
            .map(|found| table(py, found))
    }

    fn append(&self, py: Python<'_>, later: &Continuation) -> PyResult<()> {
        later.0.with(py, |later| self.0.with(py, |predictor| predictor.append(later).or_raise()))
    }

    fn with_levels(&self, py: Python<'_>, model: &Model) -> PyResult<Self> {
        self.0.with(py, |own| Ok(Self(Guarded::new(own.with_levels(model.0.clone()).or_raise()?))))
    }

    fn copy(&self, py: Python<'_>) -> PyResult<Self> {
        self.0.with(py, |predictor| Ok(Self(Guarded::new(predictor.clone()))))
    }

    fn to_json(&self, py: Python<'_>) -> PyResult<String> {
        self.0.with(py, |predictor| predictor.to_json().or_raise())
    }

    #[getter]
    fn rows(&self, py: Python<'_>) -> PyResult<u64> {
        self.0.with(py, |predictor| Ok(predictor.rows()))
    }

    fn score<'py>(&self, py: Python<'py>) -> PyResult<Totals<'py>> {
        self.0
            .with(py, |predictor| totals(py, predictor.score().or_raise()?, predictor.parameters()))
    }
}
