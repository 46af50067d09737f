//! The sequential t-tests for the difference between two means.

use crate::combine::evidence::running::effects::OF_MEANS;
use crate::math::lanes::Real;

/// An estimate with skewness γ has a t whose far quantile z is off by about γ·z²/3. The bounds lie
/// near z = 3.5, and a sample understates γ.
const SKEW_ALLOWANCE: f64 = 1.5;

/// An arm's outcomes, and the sums of their squared and cubed deviations.
#[derive(Clone, Copy)]
pub(super) struct Moments<T> {
    pub size: T,
    pub squares: T,
    pub cubes: T,
}

/// The radius of the bounds and the log e-value, for normal arms with this standard deviation.
#[inline(always)]
pub(super) fn with_known_sd<T: Real>(sd: f64, sizes: [T; 2], gap: T, threshold: f64) -> [T; 2] {
    let information = sizes[0] * sizes[1] / (sizes[0] + sizes[1]);
    let priors = OF_MEANS.at(information);
    let radius = (priors.reach(threshold) * 2.0 / information).sqrt() * sd;
    [radius, priors.log_e((gap / sd).squared() * information * 0.5)]
}

/// The same by the more cautious of two t-tests. The pooled one is exact for normal arms with one
/// spread, and is not misled by a small arm that has yet to show its tail. Welch's allows for
/// unequal spreads, and is widened for the skew of the difference.
#[inline(always)]
pub(super) fn with_any_spread<T: Real>([a, b]: [Moments<T>; 2], gap: T, threshold: f64) -> [T; 2] {
    let (zero, one, infinity) = (gap.splat(0.0), gap.splat(1.0), gap.splat(f64::INFINITY));
    let (shares, per_freedom) = (
        [a.size.inverse(), b.size.inverse()],
        [(a.size - 1.0).inverse(), (b.size - 1.0).inverse()],
    );
    let errors = [a.squares * shares[0] * per_freedom[0], b.squares * shares[1] * per_freedom[1]];
    let error = errors[0] + errors[1];
    let per_error = error.inverse();
    let welch = ((errors[0] * per_error).squared() * per_freedom[0]
        + (errors[1] * per_error).squared() * per_freedom[1])
        .inverse();
    let third =
        b.cubes * shares[1] * shares[1].squared() - a.cubes * shares[0] * shares[0].squared();
    let skew = (third * per_error * per_error.sqrt()).abs();
    let widening = T::select(skew.up_to(one), skew, one) * SKEW_ALLOWANCE + 1.0;
    let priors = OF_MEANS.at((shares[0] + shares[1]).inverse());
    let (mut square, mut log_e) = (zero, infinity);
    for (scale, freedom) in [
        ((a.squares + b.squares) * (shares[0] + shares[1]), a.size + b.size - 2.0),
        (error * welch * widening.squared(), welch),
    ] {
        square = square.at_least(priors.student_reach(threshold, freedom) * scale);
        log_e = log_e.at_most(priors.student_log_e(gap.squared() / scale, freedom));
    }
    let has_spread = one.below(a.size) & one.below(b.size) & zero.below(error);
    [T::select(has_spread, square.sqrt(), infinity), T::select(has_spread, log_e, zero)]
}
