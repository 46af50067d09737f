//! A request for forecasts, and its table.

use flatleader::Input;
use flatleader::calendar::Zone;
use flatleader::forecast::{self, Forecasts};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::errors::OrRaise;

/// The means, the quantiles and the times, each flat.
pub type Table<'py> = [Bound<'py, PyArray1<f64>>; 3];

pub fn table(py: Python<'_>, Forecasts { means, quantiles, times }: Forecasts) -> Table<'_> {
    [means, quantiles, times].map(|column| PyArray1::from_vec(py, column))
}

/// Which forecasts to make for each series.
#[pyclass(frozen, module = "flatleader._native")]
pub struct Horizon {
    steps: usize,
    quantiles: Vec<f64>,
    is_cumulative: bool,
    zone: Zone,
    future: Vec<(Input, Vec<f64>)>,
}

#[pymethods]
impl Horizon {
    #[new]
    fn new(
        steps: usize,
        quantiles: Vec<f64>,
        is_cumulative: bool,
        changes: Vec<[f64; 2]>,
        future: Vec<(String, PyReadonlyArray1<'_, f64>)>,
    ) -> PyResult<Self> {
        let read = |(name, values): (String, PyReadonlyArray1<'_, f64>)| {
            let input = serde_json::from_value(name.into()).map_err(flatleader::Error::argument);
            Ok((input.or_raise()?, values.as_slice()?.to_vec()))
        };
        let future = future.into_iter().map(read).collect::<PyResult<_>>()?;
        Ok(Self { steps, quantiles, is_cumulative, zone: Zone { changes }, future })
    }
}

impl Horizon {
    pub fn get(&self) -> forecast::Horizon<'_> {
        let Self { steps, ref quantiles, is_cumulative, .. } = *self;
        let future = self.future.iter().map(|(input, values)| (*input, &values[..])).collect();
        forecast::Horizon { steps, quantiles, is_cumulative, zone: self.zone.clone(), future }
    }
}
