//! The distribution of a predictor's next outcome.

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use rand::SeedableRng;
use rand::rngs::SmallRng;

use crate::errors::OrRaise;
use crate::predictor::Predictor;

/// The outcomes between looks for Ctrl-C.
const BLOCK: usize = 4096;

type Array<'py> = Bound<'py, PyArray1<f64>>;

/// The forecast of a predictor as it stood, which later updates do not change.
#[pyclass(frozen, module = "flatleader._native")]
pub struct Forecast(flatleader::Predictor);

impl Forecast {
    fn compute<'py>(
        &self,
        py: Python<'py>,
        act: impl FnOnce(&flatleader::Forecast<'_>) -> flatleader::Result<Vec<f64>> + Send,
    ) -> PyResult<Array<'py>> {
        Ok(PyArray1::from_vec(py, py.detach(|| act(&self.0.forecast()?)).or_raise()?))
    }

    fn each<'py>(
        &self,
        values: &PyReadonlyArray1<'py, f64>,
        act: impl Fn(&flatleader::Forecast<'_>, &[f64]) -> flatleader::Result<f64> + Sync,
    ) -> PyResult<Array<'py>> {
        let (py, width, mut results) = (values.py(), self.0.model().description().width, vec![]);
        for block in values.as_slice()?.chunks(BLOCK * width) {
            let evaluate = || {
                let forecast = self.0.forecast()?;
                block.chunks(width).try_for_each(|x| act(&forecast, x).map(|y| results.push(y)))
            };
            py.detach(evaluate).or_raise()?;
            py.check_signals()?;
        }
        Ok(PyArray1::from_vec(py, results))
    }
}

#[pymethods]
impl Forecast {
    #[new]
    fn new(py: Python<'_>, predictor: &Predictor) -> PyResult<Self> {
        let predictor = predictor.0.with(py, |predictor| Ok(predictor.clone()))?;
        predictor.forecast().or_raise()?;
        Ok(Self(predictor))
    }

    fn log_density<'py>(&self, values: PyReadonlyArray1<'py, f64>) -> PyResult<Array<'py>> {
        self.each(&values, |forecast, x| forecast.log_density(x))
    }

    fn log_cdf<'py>(&self, values: PyReadonlyArray1<'py, f64>) -> PyResult<Array<'py>> {
        self.each(&values, |forecast, x| forecast.log_cdf(x[0]))
    }

    fn log_sf<'py>(&self, values: PyReadonlyArray1<'py, f64>) -> PyResult<Array<'py>> {
        self.each(&values, |forecast, x| forecast.log_sf(x[0]))
    }

    fn quantiles<'py>(&self, values: PyReadonlyArray1<'py, f64>) -> PyResult<Array<'py>> {
        let probabilities = values.as_slice()?;
        self.compute(values.py(), |forecast| forecast.quantiles(probabilities))
    }

    fn mean<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        self.compute(py, |forecast| forecast.mean())
    }

    fn sample<'py>(&self, py: Python<'py>, count: usize, seed: u64) -> PyResult<Array<'py>> {
        self.compute(py, |forecast| forecast.sample(count, &mut SmallRng::seed_from_u64(seed)))
    }
}
