//! The sequential t-tests for the difference between two means.

use crate::combine::evidence::running::effects::OF_MEANS;
use crate::math::lanes::Real;

/// An estimate with skewness γ has a t whose far quantile z is off by about γ·z²/3. The bounds lie
/// near z = 3.5, and a sample understates γ.
const SKEW_ALLOWANCE: f64 = 2.0;
/// The next term, in the square of the arms' skewness, matters while a few outcomes make the mean.
const SPARSE_ALLOWANCE: f64 = 4.0;

/// An arm's outcomes, and the sums of their squared and cubed deviations.
#[derive(Clone, Copy)]
pub(super) struct Moments<T> {
    pub size: T,
    pub squares: T,
    pub cubes: T,
}

/// What `y` adds to the sum of cubed deviations of `n` outcomes, at least one.
#[inline(always)]
pub(super) fn cubes_growth<T: Real>(n: T, total: T, squares: T, y: T) -> T {
    let moved = (y * n - total) / (n * (n + 1.0));
    moved * (moved * moved * n * (n * n - 1.0) - squares * 3.0)
}

/// The radius of the bounds and the log e-value, for normal arms with this standard deviation.
#[inline(always)]
pub(super) fn with_known_sd<T: Real>(sd: f64, sizes: [T; 2], gap: T, threshold: f64) -> [T; 2] {
    let information = sizes[0] * sizes[1] / (sizes[0] + sizes[1]);
    let priors = OF_MEANS.at(information);
    let radius = (priors.reach(threshold) * 2.0 / information).sqrt() * sd;
    [radius, priors.log_e((gap / sd).squared() * information * 0.5)]
}

/// The size of an arm's skewness, which is NaN if it has no spread, and the factor with which that
/// enters the skewness of the difference. The arm has this `part` of the difference's variance.
#[inline(always)]
fn skew<T: Real>(arm: Moments<T>, per_size: T, part: T) -> (T, T) {
    let skewness = arm.cubes.abs() / arm.squares / (arm.squares * per_size).sqrt();
    (skewness, part * (part * per_size).sqrt())
}

/// The radius and the log e-value by the more cautious of two t-tests. The pooled one is exact for normal arms with one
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
    let [first, second] =
        [skew(a, shares[0], errors[0] * per_error), skew(b, shares[1], errors[1] * per_error)];
    // An arm that has yet to show its tail may be as skewed as the other.
    let lean = zero.at_least(first.0).at_least(second.0) * (first.1 - second.1).abs();
    let sparse = zero.at_least(first.0) * first.1 + zero.at_least(second.0) * second.1;
    let widening = lean * SKEW_ALLOWANCE + sparse.squared() * SPARSE_ALLOWANCE + 1.0;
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
