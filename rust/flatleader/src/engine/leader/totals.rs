//! What the running sum means: how the warm-up is charged, and how its sum becomes a score.

use super::Leader;
use crate::data::score::Score;
use crate::engine::Forecaster;
use crate::engine::state::{self, COUNT};
use crate::error::{Error, Result};
use crate::family::Family;

/// The least total loss on the outcomes, and on them together with the fake outcome.
struct Least {
    hindsight: f64,
    pooled: f64,
    /// `pooled − hindsight`.
    start_cost: f64,
}

impl<F: Family> Leader<F> {
    fn least(&self, state: &[f64]) -> Least {
        let past = self.settings.with_start(self.seen(state));
        let hindsight = if state[COUNT] > 0.0 { self.family.hindsight(past.summary) } else { 0.0 };
        match if past.share == 0.0 { Some(0.0) } else { self.family.start_cost(past) } {
            Some(start_cost) => Least { hindsight, pooled: hindsight + start_cost, start_cost },
            None => {
                let pooled = self.family.hindsight(&past.pooled(&*self.family));
                Least { hindsight, pooled, start_cost: pooled - hindsight }
            }
        }
    }

    /// The least total loss on the outcomes together with the fake outcome.
    pub(super) fn least_pooled(&self, state: &[f64]) -> f64 {
        self.least(state).pooled
    }

    /// (k/2)·log m: the cost of stating the parameters of a warm-up of m outcomes.
    fn parameter_cost(&self, state: &[f64]) -> f64 {
        0.5 * self.about.parameters as f64 * state[COUNT].max(1.0).ln()
    }

    /// Adds the two-part code of a warm-up that has just ended. False if that overflows.
    pub(super) fn charge_warm_up(&self, state: &mut [f64]) -> bool {
        if self.settings.skips_totals {
            return true;
        }
        let least = self.least(state);
        let charge = self.parameter_cost(state)
            + if self.settings.sums_losses() { least.hindsight } else { -least.start_cost };
        state::add(state, charge);
        charge.is_finite()
    }

    pub(super) fn totals(&self, state: &[f64]) -> Result<Score> {
        let Least { hindsight, pooled, start_cost } = self.least(state);
        let sum = state::sum(state) - self.opening;
        let (codelength, regret) = if state[COUNT] == 0.0 {
            (0.0, 0.0)
        } else if !self.is_ready(state) {
            (hindsight + self.parameter_cost(state), self.parameter_cost(state))
        } else if self.settings.sums_losses() {
            (sum, sum - hindsight)
        } else {
            (sum + pooled, sum + start_cost)
        };
        let is_broken = |loss: f64| loss.is_nan() || loss == f64::INFINITY;
        if is_broken(hindsight) || is_broken(codelength) || regret.is_nan() {
            return Err(Error::Range(self.about.name.into()));
        }
        let [n, missing, warmup] = state::counts(state);
        Ok(Score { n, missing, warmup, codelength, hindsight, regret })
    }
}
