//! The negative binomial and geometric families.

use super::poisson::{mean, split};
use super::prelude::*;

pub(super) static NEGATIVE_BINOMIAL: Shape = Shape {
    support: Support::Counts,
    mean_at: Some(0),
    within: &["poisson", "geometric"],
    ..Shape::new(
        "negative_binomial",
        &["mean", "r"],
        |data| {
            let excess = (data.sd.powi(2) - data.mean).max(0.0);
            let start =
                |r| vec![mean(data), Coordinate::positive(r, [1e-6, 1e5 * (1.0 + data.mean)])];
            vec![start(data.mean.powi(2) / excess), start(1.0)]
        },
        |p| Member::new(NegativeBinomial { mean: p[0], r: p[1] }),
    )
};

pub(super) static GEOMETRIC: Shape = Shape {
    support: Support::Counts,
    mean_at: Some(0),
    ..Shape::new(
        "geometric",
        &["mean"],
        |data| vec![vec![mean(data)]],
        |p| Member::new(NegativeBinomial { mean: p[0], r: 1.0 }),
    )
};

#[derive(Clone, Copy)]
struct NegativeBinomial {
    mean: f64,
    r: f64,
}

impl Density for NegativeBinomial {
    const IS_MASS: bool = true;

    #[inline(always)]
    fn log_density<T: Real>(&self, x: T) -> T {
        let [p, q] = [self.r, self.mean].map(|part| part / (self.r + self.mean));
        let (b, shortfall) = (x.splat(self.r), (x - self.mean) * p);
        let point = tails::BetaPoint { a: x, b, x: x.splat(q), y: x.splat(p), shortfall };
        tails::log_negative_binomial(point)
    }

    fn tails(&self, x: f64) -> Tails {
        split(x, |x| tails::negative_binomial(self.r, Ratio::of(x, self.mean), 0.0))
    }

    fn range(&self) -> [f64; 2] {
        [0.0, if self.mean >= 0.0 { f64::INFINITY } else { -1.0 }]
    }

    fn mean(&self) -> f64 {
        self.mean
    }
}
