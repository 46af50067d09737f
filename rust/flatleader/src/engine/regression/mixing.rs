//! What overdispersion adds to the log probability of a count.

use super::counts::Split;
use crate::math::lanes::Real;
use crate::math::special::{Ratio, Stirling, ln};

/// Up to this count, a ratio of gamma functions is quicker as a product.
const SHORT_PRODUCT: f64 = 24.0;

/// log(Γ(a + count)/Γ(a)) − (a + count)·log(a + mean) + a·log a + mean: what a gamma-distributed
/// rate of shape a adds to the Poisson log probability. At `mean` = 0, three of these turn the
/// binomial into the beta-binomial.
#[inline(always)]
pub(super) fn mixing<T: Real>(a: T, count: f64, mean: f64) -> T {
    if count <= SHORT_PRODUCT && count == f64::from(count as u8) {
        let (per_total, mut product) = ((a + mean).inverse(), a.splat(1.0));
        for step in 0..count as u8 {
            product = product * ((a + f64::from(step)) * per_total);
        }
        let spread = Ratio { top: a, bottom: a + mean, excess: a.splat(-mean), likely_one: false };
        if T::all(product.within(1e-300, 1e300)) {
            return ln(product) + spread.poisson_deviance();
        }
    }
    let excess = a.splat(count - mean);
    let ratio = Ratio { top: a + count, bottom: a + mean, excess, likely_one: false };
    let mut gain = ratio.poisson_deviance();
    // A loop, so that the long formula is compiled once.
    for (argument, sign) in std::hint::black_box([(ratio.top, 1.0), (a, -1.0)]) {
        gain = gain + Stirling::at(argument).value * sign;
    }
    gain
}

/// The first two derivatives of [`mixing`] in a.
#[inline(always)]
pub(super) fn mixing_slopes<T: Real>(a: f64, count: T, mean: T) -> [T; 2] {
    let (before, after) = (Stirling::at(a), Stirling::at(count + a));
    let ratio = Ratio { top: count + a, bottom: mean + a, excess: count - mean, likely_one: true };
    [
        -(after.digamma_gap - before.digamma_gap) - ratio.gamma_deviance(),
        (after.trigamma_gap - before.trigamma_gap)
            + (ratio.excess / ratio.bottom).squared() / ratio.top,
    ]
}

/// One use of [`mixing`]: its shape is `share` times the dispersion.
#[derive(Clone, Copy)]
pub(super) struct Term {
    pub sign: f64,
    pub share: f64,
    pub count: f64,
    pub mean: f64,
}

impl Term {
    pub fn of_count(count: f64, mean: f64) -> Self {
        Self { sign: 1.0, share: 1.0, count, mean }
    }

    pub fn of_proportion(outcome: Split, mean: Split) -> [Self; 3] {
        let trials = outcome.hits + outcome.misses;
        let term = |sign, share, count| Self { sign, share, count, mean: 0.0 };
        [
            term(1.0, mean.hits / trials, outcome.hits),
            term(1.0, mean.misses / trials, outcome.misses),
            term(-1.0, 1.0, trials),
        ]
    }
}
