//! Tail probabilities of forecasts, as logarithms that keep their digits however far out.
//!
//! Each function finds the *far* tail, the one that leads away from the centre, as the density
//! times a ratio of modest size. Nothing underflows, and the other tail is its complement.
//!
//! Two arguments recur.
//!
//! - `flattening` is 1/(2N + k) for the flattened forecast, whose density is the plug-in's times
//!   1 + `flattening`·(Q − k), and 0 for the plug-in itself.
//! - `x`, where it is a [`Ratio`](crate::math::special::Ratio), is the outcome over the estimate of its
//!   mean. Its excess carries the digits that decide a tail when the spread is narrow.

mod beta;
pub mod calibrated;
pub mod conditional;
mod counts;
mod density;
mod gamma;
mod integrated;
mod normal;
mod polya;
mod quadrature;
mod recurrence;
mod student;
mod uniform;

pub(crate) use beta::BetaPoint;
pub use beta::gamma_bayes;
pub use calibrated::Sample;
pub(crate) use counts::log_negative_binomial_mass;
pub use counts::{binomial, negative_binomial, poisson};
pub(crate) use counts::{log_binomial, log_negative_binomial};
pub use gamma::gamma_known_shape;
pub use integrated::{beta, gamma, inverse_gaussian, von_mises};
pub(crate) use normal::{inverse_gaussian_plugin, mills};
pub use normal::{normal, normal_known_sd};
pub(crate) use polya::log_beta_binomial;
pub use polya::{binomial_bayes, negative_binomial_bayes, poisson_bayes};
pub(crate) use quadrature::{log_integral, log_sum};
pub use student::student;

use std::f64::consts::LN_2;

use crate::math::lanes::Real;
use crate::math::special::{exp, ln, ln_1p};

/// A factor this large comes with a log density so low that the excess is lost in its rounding.
const LARGEST_FACTOR: f64 = 1e300;

/// The log probabilities of an outcome at least as extreme as x, on either side.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tails<T = f64> {
    /// log P(X ≤ x).
    pub lower: T,
    /// log P(X ≥ x).
    pub upper: T,
}

impl<T: Real> Tails<T> {
    /// The tails of a continuous distribution, from the logarithm of one of them.
    #[inline(always)]
    pub fn from_far(is_upper: T::Mask, far: T) -> Self {
        Self::with_complement(is_upper, far, exp(far))
    }

    /// In units of exp(`log_unit`), x itself has probability `own` and the outcomes past it on
    /// the far side have `beyond`.
    #[inline(always)]
    pub(crate) fn from_masses(is_upper: T::Mask, log_unit: T, own: T, beyond: T) -> Self {
        Self::with_complement(is_upper, log_unit + ln(own + beyond), exp(log_unit) * beyond)
    }

    /// `past` is the probability of the far tail without x itself.
    #[inline(always)]
    fn with_complement(is_upper: T::Mask, far: T, past: T) -> Self {
        let (far, near) = (far.at_most(far.splat(0.0)), ln_1p(-past.at_most(far.splat(1.0))));
        Self { lower: T::select(is_upper, near, far), upper: T::select(is_upper, far, near) }
    }

    /// The tails of a symmetric distribution, from those of the distance to its centre.
    #[inline(always)]
    pub fn unfolded(self, deviation: T) -> Self {
        Self::from_far(deviation.splat(0.0).up_to(deviation), self.upper - LN_2)
    }
}

/// The flattened far tail over the density: `ratio` for the plug-in, plus the flattening's
/// `share`, which is E[Q − k; far tail] over the density.
#[inline(always)]
fn flatten<T: Real>(ratio: T, flattening: T, share: T) -> T {
    let share = share.at_most(share.splat(LARGEST_FACTOR));
    flattening.fma(share, ratio).at_least(ratio.splat(0.0))
}
