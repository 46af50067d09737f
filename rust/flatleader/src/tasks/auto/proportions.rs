//! The members that forecast successes in so many trials: beta-binomial laws with several
//! correlations between the trials.

use bytemuck::{Pod, Zeroable};

use crate::math::special::Ratio;
use crate::math::tails::{binomial_bayes, log_beta_binomial};

pub(super) const LAWS: usize = 4;
pub(super) const NAMES: [&str; LAWS] =
    ["binomial", "beta-binomial", "beta-binomial", "beta-binomial"];

/// Slowly and quickly discounted sums, whose ratio estimates the correlation.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Correlation {
    sums: [[f64; 2]; 2],
    pub trials: f64,
}

impl Correlation {
    pub fn learn(&mut self, successes: f64, mean: f64, trials: f64) {
        let pearson = ((successes - mean).powi(2) / (mean * (1.0 - mean / trials))).min(trials);
        for ([excess, room], keep) in self.sums.iter_mut().zip([0.995, 0.92]) {
            (*excess, *room) = (keep * *excess + pearson - 1.0, keep * *room + trials - 1.0);
        }
    }

    fn estimate(&self, which: usize) -> f64 {
        let [excess, room] = self.sums[which];
        (excess / room.max(1.0)).max(0.0)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Proportions {
    pub weight: [f64; LAWS],
    trials: f64,
    mean: f64,
    /// The sum of each beta law's shapes, for each trial.
    strength: [f64; LAWS],
}

impl Proportions {
    pub fn new(
        state: &Correlation,
        weight: [f64; LAWS],
        mean: f64,
        trials: f64,
        inflation: f64,
    ) -> Self {
        let (slow, doubt) = (state.estimate(0), 1.0 / (state.trials + 2.0));
        let strength =
            [0.0, slow, state.estimate(1), 4.0 * slow + 2.0 / (trials + 8.0)].map(|own| {
                let correlation =
                    ((own + doubt) * inflation + (inflation - 1.0) / trials.max(2.0)).min(0.9);
                (1.0 / correlation - 1.0) / trials
            });
        Self { weight, trials, mean, strength }
    }

    pub fn masses(&self, x: f64) -> [f64; LAWS] {
        let Self { trials, mean, .. } = *self;
        self.strength.map(|strength| {
            let prior = [strength * mean, strength * (trials - mean)];
            log_beta_binomial([x, trials - x], prior, strength * trials * (x - mean)).exp()
        })
    }

    /// P(X ≤ x) and P(X ≥ x), for x from 0 to the number of trials.
    pub fn tails(&self, x: f64) -> [f64; 2] {
        let each = self.strength.map(|strength| {
            binomial_bayes(self.trials, Ratio::of(x, self.mean), self.trials - self.mean, strength)
        });
        (each.iter().zip(self.weight)).fold([0.0; 2], |[lower, upper], (own, weight)| {
            [lower + weight * own.lower.exp(), upper + weight * own.upper.exp()]
        })
    }
}
