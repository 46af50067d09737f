//! A regression, a row at a time: forecast, score and learn.
//!
//! The state is the usual totals, whose sum is the codelength; the summary of every row; and, with
//! a half-life, that of the discounted rows.

use std::sync::Arc;

use super::carriers::Carriers;
use super::estimate::Estimate;
use super::learner::{Learner, Work};
use super::rate::Rate;
use super::reader::Reader;
use super::response::Row;
use crate::data::outputs::{Outputs, put};
use crate::data::rows::Chunk;
use crate::engine::state::{self, COUNT, MISSING, TOTALS, WARMUP};
use crate::error::{Error, Result};
use crate::math::tails::Tails;
use crate::method::strategy::Strategy;

#[derive(Clone)]
pub(super) struct Regression {
    pub reader: Reader,
    pub learner: Arc<dyn Learner>,
    /// The floats in the summary of every row. That of the discounted rows is no longer.
    pub summary_len: usize,
    /// The learner, if it has vector kernels.
    pub rate: Option<Rate>,
    pub strategy: Strategy,
    pub warmup: f64,
    pub decay: Option<f64>,
    /// Whether no strategy was named, so that the tails for alerts are calibrated.
    pub calibrates: bool,
    /// Whether this is the copy that gives those tails, and whether it gives nothing else.
    pub is_judge: bool,
    pub skips_losses: bool,
    /// Whether this is the twin for the losses alone.
    pub skips_hindsight: bool,
}

impl Regression {
    pub fn seen<'a>(&self, state: &'a [f64]) -> &'a [f64] {
        &state[TOTALS..][..self.summary_len]
    }

    /// The summary that forecasts are made from.
    pub fn recent<'a>(&self, state: &'a [f64]) -> &'a [f64] {
        &state[TOTALS + if self.decay.is_some() { self.summary_len } else { 0 }..]
    }

    /// The rows of warm-up still to come. Each slope adds one.
    pub fn rows_to_wait(&self, state: &[f64]) -> f64 {
        (self.warmup + self.learner.slopes(self.seen(state)) - state[COUNT]).max(0.0)
    }

    pub fn has_warmed_up(&self, state: &[f64]) -> bool {
        self.rows_to_wait(state) == 0.0 && !self.learner.is_degenerate(self.seen(state))
    }

    /// (k/2)·log m: the cost of stating the parameters of a warm-up of m outcomes.
    pub fn parameter_cost(&self, state: &[f64]) -> f64 {
        let fixed = (self.reader.about.parameters - self.reader.width) as f64;
        0.5 * (fixed + self.learner.slopes(self.seen(state))) * state[COUNT].max(1.0).ln()
    }

    /// Checks and learns the rows from `first` on, and scores them if there are `outputs`. With
    /// `until_settled` it stops once the warm-up is over. Returns where it stopped.
    pub fn step_through(
        &self,
        state: &mut [f64],
        chunk: &Chunk<'_>,
        (first, until_settled): (usize, bool),
        mut outputs: Option<&mut Outputs<'_>>,
        work: &mut Work,
    ) -> Result<usize> {
        let mut is_ready = self.has_warmed_up(state);
        for index in first..chunk.len {
            if until_settled && is_ready && state[COUNT] > 0.0 {
                return Ok(index);
            }
            let Some(row) = self.reader.row(chunk, index)? else {
                state[MISSING] += 1.0;
                outputs
                    .iter_mut()
                    .flat_map(|all| all.columns())
                    .for_each(|all| all[index] = f64::NAN);
                continue;
            };
            let Some(outputs) = outputs.as_deref_mut() else {
                self.learn(state, &row, work, |_, _, _| ());
                continue;
            };
            let (mut loss, mut tails) = (f64::NAN, Tails { lower: f64::NAN, upper: f64::NAN });
            let wants_tails = outputs.wants_tails();
            self.learn(state, &row, work, |estimate, grid, carriers| {
                if is_ready {
                    let prediction = estimate.predict(self.strategy);
                    loss = if self.skips_losses { 0.0 } else { prediction.loss(row.y, carriers) };
                    if wants_tails {
                        tails = if self.is_judge {
                            estimate.calibrated(grid, row.y)
                        } else {
                            prediction.tails_at(row.y)
                        };
                    }
                }
            });
            let mut entry = loss;
            if !is_ready {
                state[WARMUP] += 1.0;
                is_ready = self.has_warmed_up(state);
                entry = if is_ready {
                    self.learner.hindsight(self.seen(state)) + self.parameter_cost(state)
                } else {
                    0.0
                };
            } else if wants_tails && (tails.lower + tails.upper).is_nan() {
                entry = f64::NAN;
            }
            if !entry.is_finite() {
                return Err(self.out_of_range(row.y).at_row(|_| index));
            }
            state::add(state, entry);
            put(&mut outputs.losses, index, loss);
            put(&mut outputs.lower_tails, index, tails.lower);
            put(&mut outputs.upper_tails, index, tails.upper);
            if outputs.wants_totals() {
                let hindsight = self.learner.hindsight(self.seen(state));
                let regret = if is_ready {
                    state::sum(state) - hindsight
                } else {
                    self.parameter_cost(state)
                };
                put(&mut outputs.hindsights, index, hindsight);
                put(&mut outputs.regrets, index, regret);
            }
        }
        // With no early exit this runs in vectors, which a single row and a long state need.
        if state.iter().fold(true, |all, x| all & (x * 0.0 == 0.0)) {
            Ok(chunk.len)
        } else {
            Err(Error::Range(self.reader.about.name.into()))
        }
    }

    /// Shows the estimate for `row` to `judge`, and then learns the row.
    #[inline]
    fn learn(
        &self,
        state: &mut [f64],
        row: &Row<'_>,
        work: &mut Work,
        judge: impl FnOnce(&Estimate, &[f64], &mut Carriers),
    ) {
        state[COUNT] += 1.0;
        let (mut summary, recent) = state[TOTALS..].split_at_mut(self.summary_len);
        if self.decay.is_some() {
            let estimate = self.learner.estimate(summary, row, work);
            self.learner.learn(summary, row, estimate.as_ref(), 1.0, work);
            summary = recent;
        }
        let estimate = self.learner.estimate(summary, row, work);
        if let Some(estimate) = &estimate {
            judge(estimate, self.learner.grid(summary), &mut work.carriers);
        }
        self.learner.learn(summary, row, estimate.as_ref(), self.decay.unwrap_or(1.0), work);
    }

    #[cold]
    fn out_of_range(&self, y: f64) -> Error {
        let name = self.reader.about.name;
        let reason =
            format!("cannot be scored by {name} in 64-bit floats, at the scale of these data");
        Error::value(&[y], reason, false)
    }
}
