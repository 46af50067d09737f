//! The distribution of a predictor's next outcome.

use flatleader::Input;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use rand::SeedableRng;
use rand::rngs::SmallRng;

use crate::call::input_named;
use crate::errors::OrRaise;
use crate::predictor::Predictor;

/// The outcomes between looks for Ctrl-C.
const BLOCK: usize = 4096;

type Array<'py> = Bound<'py, PyArray1<f64>>;

/// The forecast of a predictor as it stood, which later updates do not change.
#[pyclass(frozen, module = "flatleader._native")]
pub struct Forecast(flatleader::Predictor, Vec<(Input, Vec<f64>)>);

impl Forecast {
    fn forecast(&self) -> flatleader::Result<flatleader::Forecast<'_>> {
        let inputs: Vec<_> = self.1.iter().map(|(input, values)| (*input, &values[..])).collect();
        self.0.forecast_given(&inputs)
    }

    fn compute<'py>(
        &self,
        py: Python<'py>,
        act: impl FnOnce(&flatleader::Forecast<'_>) -> flatleader::Result<Vec<f64>> + Send,
    ) -> PyResult<Array<'py>> {
        Ok(PyArray1::from_vec(py, py.detach(|| act(&self.forecast()?)).or_raise()?))
    }

    fn each<'py>(
        &self,
        values: &PyReadonlyArray1<'py, f64>,
        act: impl Fn(&flatleader::Forecast<'_>, &[f64]) -> flatleader::Result<f64> + Sync,
    ) -> PyResult<Array<'py>> {
        let (py, width, mut results) = (values.py(), self.0.model().description().width, vec![]);
        for block in values.as_slice()?.chunks(BLOCK * width) {
            let evaluate = || {
                let forecast = self.forecast()?;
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
    fn new(
        py: Python<'_>,
        predictor: &Predictor,
        inputs: Vec<(String, Vec<f64>)>,
    ) -> PyResult<Self> {
        let predictor = predictor.0.with(py, |predictor| Ok(predictor.clone()))?;
        let inputs = inputs.into_iter().map(|(name, values)| Ok((input_named(name)?, values)));
        let made = Self(predictor, inputs.collect::<PyResult<_>>()?);
        made.forecast().or_raise()?;
        Ok(made)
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
