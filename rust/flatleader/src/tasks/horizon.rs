//! What to forecast, and the table that answers it.

use std::ops::Range;

use crate::data::buffer::zeros;
use crate::data::calendar::Zone;
use crate::data::rows::Input;
use crate::error::{Error, Result, between, show};

const MOST_STEPS: usize = 1_000_000;
/// The most numbers in one table of forecasts: 8 GiB.
const MOST_NUMBERS: u64 = 1 << 30;

/// Which forecasts to make for each series.
#[derive(Clone, Debug, Default)]
pub struct Horizon<'a> {
    /// How many rows ahead.
    pub steps: usize,
    /// The probabilities of the quantiles, in any order, each strictly between 0 and 1.
    pub quantiles: &'a [f64],
    /// Whether to forecast the total up to each step, in place of that step's outcome.
    pub is_cumulative: bool,
    /// The zone of the rows' times. By default the latest offset from UTC goes on.
    pub zone: Zone,
    /// The inputs of the future rows: for each step, or for each series and step. One that the
    /// model takes and that is not here stays at its recent mean under `auto`, and is an error otherwise.
    pub future: Vec<(Input, &'a [f64])>,
}

impl<'a> Horizon<'a> {
    /// The mean and these quantiles of each of the next `steps` outcomes.
    pub fn new(steps: usize, quantiles: &'a [f64]) -> Self {
        Self { steps, quantiles, ..Self::default() }
    }

    /// The same, for the total up to each step.
    #[must_use]
    pub fn cumulative(self) -> Self {
        Self { is_cumulative: true, ..self }
    }

    /// The probabilities in rising order, each with its place among those asked for.
    pub(super) fn levels(&self) -> Vec<(f64, usize)> {
        let mut levels: Vec<_> = self.quantiles.iter().copied().zip(0..).collect();
        levels.sort_by(|a, b| a.0.total_cmp(&b.0));
        levels
    }

    pub(super) fn check_inputs(
        &self,
        series: usize,
        covariates: usize,
        takes: impl Fn(Input) -> bool,
    ) -> Result<()> {
        self.future.iter().try_for_each(|&(input, values)| {
            let each = self.steps.saturating_mul(if input == Input::Covariates { covariates } else { 1 });
            if !takes(input) || matches!(input, Input::Time | Input::UtcOffset) {
                return Err(Error::argument(format!("these forecasts take no future {input}")));
            }
            if values.len() != each && values.len() != each.saturating_mul(series) {
                return Err(Error::argument(format!("the future {input} needs a row for each of the {} steps, or for each series and step", self.steps)));
            }
            Ok(())
        })
    }

    /// The inputs of one future row that were given.
    pub(super) fn inputs(
        &self,
        series: usize,
        step: usize,
        covariates: usize,
    ) -> impl Iterator<Item = (Input, &'a [f64])> {
        self.future.iter().map(move |&(input, values)| {
            let width = if input == Input::Covariates { covariates } else { 1 };
            (input, &values[(series * self.steps + step) * width % values.len()..][..width])
        })
    }
}

/// A row for each series and step, the steps of one series together. A series that has no
/// forecast yet has NaN.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Forecasts {
    /// The mean of each row.
    pub means: Vec<f64>,
    /// The quantiles of each row, row after row.
    pub quantiles: Vec<f64>,
    /// The time of each row, if the series have times.
    pub times: Vec<f64>,
}

/// The rows of some consecutive series that are still to be written.
pub(super) struct Part<'a> {
    pub series: Range<usize>,
    columns: [&'a mut [f64]; 3],
}

impl Forecasts {
    pub(super) fn new(series: usize, horizon: &Horizon<'_>, has_time: bool) -> Result<Self> {
        let rows = series.saturating_mul(between("horizon", horizon.steps, 1, MOST_STEPS)?);
        if let Some(&wrong) = horizon.quantiles.iter().find(|&&p| !(p > 0.0 && p < 1.0)) {
            return Err(Error::argument(format!(
                "a quantile lies strictly between 0 and 1, not at {}",
                show(wrong)
            )));
        }
        if (rows as u64).saturating_mul(horizon.quantiles.len() as u64 + 2) > MOST_NUMBERS {
            return Err(Error::argument(format!(
                "{rows} rows of forecasts are too many for one table, which is limited to 8 GiB"
            )));
        }
        Ok(Self {
            means: zeros(rows)?,
            quantiles: zeros(rows * horizon.quantiles.len())?,
            times: zeros(if has_time { rows } else { 0 })?,
        })
    }

    /// Splits the table into parts of `most` series.
    pub(super) fn parts(&mut self, most: usize, horizon: &Horizon<'_>) -> Vec<Part<'_>> {
        let len = self.means.len() / horizon.steps;
        let mut rest = [&mut self.means, &mut self.quantiles, &mut self.times]
            .map(|column| (column.len() / len.max(1), &mut column[..]));
        let part = |first: usize| {
            let series = first..len.min(first + most);
            let columns = rest
                .each_mut()
                .map(|(each, rest)| rest.split_off_mut(..*each * series.len()).unwrap_or_default());
            Part { series, columns }
        };
        (0..len).step_by(most).map(part).collect()
    }
}

impl Part<'_> {
    pub fn push(&mut self, mean: f64, quantiles: &[f64], time: f64) {
        for (column, values) in self.columns.iter_mut().zip([&[mean], quantiles, &[time]]) {
            if let Some(row) = column.split_off_mut(..values.len()) {
                row.copy_from_slice(values);
            }
        }
    }
}
