//! The average of several rivals' forecasts, each weighed by its record.
//!
//! Unlike a mixture's, these weights never vanish: after each outcome a share of about 1/t² is
//! spread evenly. That costs a tenth of a nat in all, and lets a rival that was useless for a
//! million outcomes take over for 2·log t nats when an outlier or a change comes. A rival that has
//! no forecast, since it is warming up or has dropped out, abstains and keeps its weight.

use std::ops::Range;

use super::rival::{Exit, Rival};
use crate::engine::Workspace;
use crate::engine::state::MOST_COUNTED;
use crate::error::{Error, Result};
use crate::lanes::{Kernel, Real, cursors};
use crate::model::MAX_STATE_LEN;
use crate::run::Run;
use crate::special::exp;

/// The share that is spread after the t-th forecast is 1/(t + DELAY)².
const DELAY: f64 = 8.0;

/// Its state is the number of forecasts made, a weight for each forecast, and the rivals' states.
pub(super) struct Panel {
    rivals: Vec<(Rival, Range<usize>)>,
    forecasts: usize,
}

impl Panel {
    /// `rivals` is not empty.
    pub fn new(rivals: Vec<Rival>) -> Result<Self> {
        let forecasts = rivals.iter().map(Rival::forecasts).sum();
        let mut end = 1 + forecasts;
        let place = |rival: Rival| {
            let start = end;
            end += rival.state_len();
            (rival, start..end)
        };
        let rivals = rivals.into_iter().map(place).collect();
        if end > MAX_STATE_LEN {
            return Err(Error::argument(format!(
                "the rivals' state is limited to {MAX_STATE_LEN} numbers"
            )));
        }
        Ok(Self { rivals, forecasts })
    }

    pub fn state_len(&self) -> usize {
        self.rivals.last().map_or(0, |(_, range)| range.end)
    }

    pub fn is_state(&self, state: &[f64]) -> bool {
        let is_weight = |weight: &f64| state[0] == 0.0 || (1e-200..=1.5).contains(weight);
        (0.0..=MOST_COUNTED).contains(&state[0])
            && state[1..=self.forecasts].iter().all(is_weight)
            && self.rivals.iter().all(|(rival, range)| rival.is_state(&state[range.clone()]))
    }

    pub fn is_ready(&self, state: &[f64]) -> bool {
        self.rivals.iter().any(|(rival, range)| rival.is_ready(&state[range.clone()]))
    }

    /// Learns rows that hold no missing value, and writes their losses: NaN where no rival had a
    /// forecast. If the last rival drops out, says where and why.
    pub fn feed(
        &self,
        state: &mut [f64],
        values: &[f64],
        losses: &mut [f64],
        run: Run<'_>,
        workspace: &mut Workspace,
    ) -> Result<Option<Exit>> {
        let rows = losses.len();
        let mut columns = vec![0.0; rows * self.forecasts];
        let (mut rest, mut last_exit) = (columns.as_mut_slice(), None::<Exit>);
        for (rival, range) in &self.rivals {
            let own;
            (own, rest) = rest.split_at_mut(rows * rival.forecasts());
            let exit = rival.feed(&mut state[range.clone()], values, own, run, workspace)?;
            last_exit = last_exit.into_iter().chain(exit).max_by_key(|(row, _)| *row);
        }
        if self.forecasts == 1 {
            losses.copy_from_slice(&columns);
        } else {
            run.instructions.run(Likelihoods { columns: &mut columns, least: losses });
            average(&mut state[..=self.forecasts], &columns, losses);
        }
        let all_out = self.rivals.iter().all(|(_, range)| Rival::is_out(&state[range.clone()]));
        Ok(last_exit.filter(|_| all_out))
    }
}

/// Finds each row's least loss, and turns every loss into a likelihood relative to that one.
struct Likelihoods<'a> {
    columns: &'a mut [f64],
    least: &'a mut [f64],
}

impl Kernel for Likelihoods<'_> {
    type Output = ();

    #[inline(always)]
    fn run<T: Real>(self, zero: T) {
        let rows = self.least.len();
        self.least.fill(f64::NAN);
        for column in self.columns.chunks_exact(rows) {
            self.least.iter_mut().zip(column).for_each(|(least, loss)| *least = least.min(*loss));
        }
        for column in self.columns.chunks_exact_mut(rows) {
            for cursor in cursors(zero, 0..rows, rows) {
                let loss = cursor.load(column);
                // Products with anything smaller would be subnormal, which is slow.
                let likelihood = exp((cursor.load(self.least) - loss).at_least(zero.splat(-200.0)));
                cursor.store(T::select(loss.equals(loss), likelihood, loss), column);
            }
        }
    }
}

/// Turns each row's least loss into the loss of the weighted average.
fn average(state: &mut [f64], likelihoods: &[f64], losses: &mut [f64]) {
    let ([count, weights @ ..], rows) = (state, losses.len()) else { return };
    let even = 1.0 / weights.len() as f64;
    if *count == 0.0 {
        weights.fill(even);
    }
    for (row, loss) in losses.iter_mut().enumerate().filter(|(_, loss)| loss.is_finite()) {
        let of_row = || likelihoods[row..].iter().step_by(rows);
        let [mut staked, mut won, mut awake] = [0.0; 3];
        for (weight, likelihood) in weights.iter().zip(of_row()) {
            if !likelihood.is_nan() {
                staked += weight;
                won += weight * likelihood;
                awake += 1.0;
            }
        }
        let odds = staked / won;
        *loss += odds.ln();
        *count += 1.0;
        let share = (*count + DELAY).powi(-2);
        let (kept, spread) = ((1.0 - share) * odds, share * staked / awake);
        for (weight, likelihood) in weights.iter_mut().zip(of_row()) {
            if !likelihood.is_nan() {
                *weight = *weight * likelihood * kept + spread;
            }
        }
    }
}
