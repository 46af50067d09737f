//! The binomial family with fitted trials, and the Bernoulli family.

use super::poisson::{mean, split};
use super::prelude::*;
use crate::fit::summary::Summary;

/// It is searched by its trials and its mean.
pub(super) static BINOMIAL: Shape = Shape {
    support: Support::Counts,
    mean_at: Some(1),
    within: &["bernoulli", "poisson"],
    natural: |c| c[1] = share(c[1], c[0]),
    ..Shape::new(
        "binomial",
        &["trials", "p"],
        |data| {
            let by_moments = data.mean.powi(2) / (data.mean - data.sd.powi(2)).max(0.0);
            [by_moments, 0.0].map(|start| vec![trials(data, start), mean(data)]).into()
        },
        |p| Member::new(Binomial { trials: p[0], p: p[1] }),
    )
};

pub(super) static BERNOULLI: Shape = Shape {
    support: Support::Counts,
    natural: |c| c[0] = share(c[0], 1.0),
    ..Shape::new(
        "bernoulli",
        &["p"],
        |data| vec![vec![mean(data)]],
        |p| Member::new(Binomial { trials: 1.0, p: p[0] }),
    )
};

/// The mean for each trial, or NaN if that is no probability.
pub(super) fn share(mean: f64, trials: f64) -> f64 {
    if (0.0..=trials).contains(&mean) { mean / trials } else { f64::NAN }
}

/// Trials past the limit here are as good as infinite.
pub(super) fn trials(data: &Summary, start: f64) -> Coordinate {
    let most = data.max.0.max(1.0);
    Coordinate::whole(most, 1.0, start - most, 1e3 * most)
}

#[derive(Clone, Copy)]
struct Binomial {
    trials: f64,
    p: f64,
}

impl Density for Binomial {
    const IS_MASS: bool = true;

    #[inline(always)]
    fn log_density<T: Real>(&self, x: T) -> T {
        let (p, q, shortfall) = (x.splat(self.p), x.splat(1.0 - self.p), x - self.mean());
        tails::log_binomial(tails::BetaPoint { a: x, b: -x + self.trials, x: p, y: q, shortfall })
    }

    fn tails(&self, x: f64) -> Tails {
        let misses = self.trials * (1.0 - self.p);
        let at = |x: f64| Ratio::of(x.min(self.trials), self.mean());
        split(x, |x| tails::binomial(self.trials, at(x), misses, 0.0))
    }

    fn range(&self) -> [f64; 2] {
        [0.0, self.trials]
    }

    fn mean(&self) -> f64 {
        self.trials * self.p
    }
}
