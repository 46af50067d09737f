//! A fixed share: the average of the members' forecasts, each weighed by its record.
//!
//! Unlike a mixture's, these weights never vanish: after each outcome a share of about 1/t² is
//! spread evenly. That costs a tenth of a nat in all, and lets a member that was useless for a
//! million outcomes take over for 2·log t nats when an outlier or a change comes. A member that has
//! no forecast, since it is warming up or has dropped out, abstains and keeps its weight.

use std::sync::Arc;

use super::ensemble::{Ensemble, Exit};
use crate::data::rows::Input;
use crate::engine::state::MOST_COUNTED;
use crate::engine::{Forecaster, Pass};
use crate::error::{Error, Result};
use crate::math::lanes::{Kernel, Real, cursors};
use crate::math::special::exp;

/// The share that is spread after the t-th forecast is 1/(t + DELAY)².
const DELAY: f64 = 8.0;

/// A member, and the names of its per-row results that are each the losses of a forecast.
pub(super) type Member = (Arc<dyn Forecaster>, &'static [&'static str]);

/// Its state is the number of forecasts made, a weight for each forecast, and the ensemble's.
pub(super) struct FixedShare {
    ensemble: Ensemble,
    losses: Vec<&'static [&'static str]>,
    forecasts: usize,
}

impl FixedShare {
    /// `members` is not empty.
    pub fn new(members: Vec<Member>) -> Result<Self> {
        let (members, losses): (Vec<_>, Vec<_>) = members.into_iter().unzip();
        Ok(Self { ensemble: Ensemble::new(members)?, forecasts: losses.concat().len(), losses })
    }

    pub fn state_len(&self) -> usize {
        1 + self.forecasts + self.ensemble.state_len()
    }

    pub fn is_state(&self, state: &[f64]) -> bool {
        let is_weight = |weight: &f64| state[0] == 0.0 || (1e-200..=1.5).contains(weight);
        (0.0..=MOST_COUNTED).contains(&state[0])
            && state[1..=self.forecasts].iter().all(is_weight)
            && self.ensemble.is_state(&state[1 + self.forecasts..])
    }

    pub fn migrate(&self, saved: &mut &[f64], state: &mut [f64]) -> Option<()> {
        let (weights, members) = state.split_at_mut(1 + self.forecasts);
        weights.copy_from_slice(saved.split_off(..weights.len())?);
        self.ensemble.migrate(saved, members)
    }

    pub fn takes(&self, input: Input) -> bool {
        self.ensemble.takes(input)
    }

    pub fn is_ready(&self, state: &[f64]) -> bool {
        self.ensemble.live(&state[1 + self.forecasts..]).any(|(member, own)| member.is_ready(own))
    }

    /// Learns rows that are in memory, and writes their `losses`: NaN where no member had a
    /// forecast. If the last member drops out, says where and why.
    pub fn feed(
        &self,
        state: &mut [f64],
        pass: &mut Pass<'_>,
        losses: &mut [f64],
    ) -> Result<Option<Exit>> {
        let (weights, members) = state.split_at_mut(1 + self.forecasts);
        let mut columns = vec![0.0; losses.len() * self.forecasts];
        let (mut unused, mut last) = (columns.chunks_exact_mut(losses.len()), None::<Exit>);
        for (index, names) in self.losses.iter().enumerate() {
            let outputs = names.iter().copied().zip(&mut unused).collect();
            match self.ensemble.feed(index, members, pass.writing(outputs))? {
                // To abstain from an earlier row on would be to look ahead.
                Some(Exit { error: error @ Error::Range(_), .. }) => return Err(error),
                exit => last = last.into_iter().chain(exit).max_by_key(|exit| exit.row),
            }
        }
        if self.forecasts == 1 {
            losses.copy_from_slice(&columns);
        } else {
            pass.run.instructions.run(Likelihoods { columns: &mut columns, least: losses });
            average(weights, &columns, losses);
        }
        Ok(last.filter(|_| self.ensemble.live(members).next().is_none()))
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
