//! The beta-binomial family with fitted trials.

use super::binomial::{share, trials};
use super::poisson::{mean, split};
use super::prelude::*;
use crate::math::special::log_beta_rest;

/// It is searched by its trials, its mean, and a + b for each trial, which settles as the trials grow
/// and the family becomes the negative binomial.
pub(super) static BETA_BINOMIAL: Shape = Shape {
    support: Support::Counts,
    mean_at: Some(1),
    within: &["bernoulli", "binomial", "poisson", "geometric", "negative_binomial"],
    natural: |c| {
        let (p, total) = (share(c[1], c[0]), c[0] * c[2]);
        [c[1], c[2]] = [p * total, (1.0 - p) * total];
    },
    ..Shape::new(
        "beta_binomial",
        &["trials", "a", "b"],
        |data| {
            let start = |times: f64| {
                let trials = trials(data, times * data.max.0);
                let m = trials.start();
                let excess = data.sd.powi(2) / (data.mean * (1.0 - data.mean / m)) - 1.0;
                let total = (m - 1.0) / excess.max(0.0) - 1.0;
                vec![trials, mean(data), Coordinate::positive(total / m, [1e-2 / m, 1e4])]
            };
            [1.0, 1.5, 20.0, f64::INFINITY].map(start).into()
        },
        |p| {
            let rest = log_beta_rest(p[1], p[2]);
            Member::new(BetaBinomial { trials: p[0], a: p[1], b: p[2], rest })
        },
    )
};

#[derive(Clone, Copy)]
struct BetaBinomial {
    trials: f64,
    a: f64,
    b: f64,
    rest: f64,
}

impl Density for BetaBinomial {
    const IS_MASS: bool = true;

    /// Likelihood × prior / posterior, taken at the posterior mean, where nothing large cancels.
    #[inline(always)]
    fn log_density<T: Real>(&self, hits: T) -> T {
        let (misses, per_total) = (-hits + self.trials, (self.a + self.b + self.trials).recip());
        let (a, b) = (hits + self.a, misses + self.b);
        let shortfall = (hits * self.b - misses * self.a) * per_total;
        let seen =
            tails::BetaPoint { a: hits, b: misses, x: a * per_total, y: b * per_total, shortfall };
        let prior = tails::BetaPoint {
            a: a.splat(self.a),
            b: a.splat(self.b),
            shortfall: -shortfall,
            ..seen
        };
        tails::log_binomial(seen) - prior.deviance() - self.rest + log_beta_rest(a, b)
    }

    fn tails(&self, x: f64) -> Tails {
        let (weight, misses) = ((self.a + self.b) / self.trials, self.trials - self.mean());
        let at = |x: f64| Ratio::of(x.min(self.trials), self.mean());
        split(x, |x| tails::binomial_bayes(self.trials, at(x), misses, weight))
    }

    fn range(&self) -> [f64; 2] {
        [0.0, self.trials]
    }

    fn mean(&self) -> f64 {
        self.trials * self.a / (self.a + self.b)
    }
}
