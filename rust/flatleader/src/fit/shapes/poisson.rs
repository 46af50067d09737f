//! The Poisson family.

use super::prelude::*;
use crate::fit::summary::Summary;
use crate::math::special::log_factorial_rest;

pub(super) static POISSON: Shape = Shape {
    support: Support::Counts,
    mean_at: Some(0),
    ..Shape::new(
        "poisson",
        &["mean"],
        |data| vec![vec![mean(data)]],
        |p| Member::new(Poisson(p[0])),
    )
};

/// The mean of a family of counts, which may all be zero.
pub(super) fn mean(data: &Summary) -> Coordinate {
    Coordinate::positive(data.mean, [1e-12, ANY[1]])
}

/// The tails that meet just above a count, from those that both include it and its successor.
pub(super) fn split(x: f64, inclusive: impl Fn(f64) -> Tails) -> Tails {
    match inclusive(x).lower {
        lower @ ..-0.7 => Tails::from_far(false, lower),
        _ => Tails::from_far(true, inclusive(x + 1.0).upper),
    }
}

#[derive(Clone, Copy)]
struct Poisson(f64);

impl Density for Poisson {
    const IS_MASS: bool = true;

    #[inline(always)]
    fn log_density<T: Real>(&self, x: T) -> T {
        -Ratio::of(x, x.splat(self.0)).poisson_deviance() - log_factorial_rest(x)
    }

    fn tails(&self, x: f64) -> Tails {
        split(x, |x| tails::poisson(Ratio::of(x, self.0), 0.0))
    }

    fn range(&self) -> [f64; 2] {
        [0.0, if self.0 >= 0.0 { f64::INFINITY } else { -1.0 }]
    }

    fn mean(&self) -> f64 {
        self.0
    }
}
