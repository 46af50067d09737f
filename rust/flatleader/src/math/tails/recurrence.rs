//! The loops behind the incomplete gamma and beta functions, and sums of masses. Each runs until
//! every lane has converged, and a NaN counts as converged.

use crate::math::lanes::Real;

const TOLERANCE: f64 = 2e-16;
/// Callers keep to arguments that need under half as many.
const MOST_TERMS: usize = 400;

/// Σ_{j ≥ 1} Π_{i < j} (top − i·fall)/(bottom + i·rise), whose terms are not negative.
#[inline(always)]
pub(super) fn series<T: Real>(mut top: T, fall: T, mut bottom: T, rise: T) -> T {
    let (mut term, mut sum) = (top.splat(1.0), top.splat(0.0));
    for _ in 0..MOST_TERMS / 2 {
        // Two terms for one division.
        let next = bottom + rise;
        let step = top / (bottom * next);
        sum = (term * step).fma(next, sum);
        term = term * (step * (top - fall));
        sum = sum + term;
        if T::all(!(sum * TOLERANCE).below(term)) {
            break;
        }
        (top, bottom) = (top - fall * 2.0, next + rise);
    }
    sum
}

/// first + a₁/(b₁ + a₂/(b₂ + …)) by Steed's method, where `level(n)` is (aₙ, bₙ). Lanes outside
/// `wanted` are not waited for.
#[inline(always)]
pub(super) fn continued_fraction<T: Real>(
    first: T,
    wanted: T::Mask,
    level: impl Fn(f64) -> (T, T),
) -> T {
    let (top, bottom) = level(1.0);
    let mut inverse = bottom.inverse();
    let mut step = top * inverse;
    let mut sum = first + step;
    for n in 2..MOST_TERMS {
        if T::all(!(wanted & (sum.abs() * TOLERANCE).below(step.abs()))) {
            break;
        }
        let (top, bottom) = level(n as f64);
        let carried = top * inverse;
        inverse = (bottom + carried).inverse();
        step = -(carried * inverse) * step;
        sum = sum + step;
    }
    sum
}

/// Σ_{j ≥ 1} Π_{i < j} `ratio(i)` in the lanes that are `wanted`, and 0 in the others.
#[inline(always)]
pub(super) fn products<T: Real>(wanted: T::Mask, ratio: impl Fn(f64) -> T) -> T {
    let first = ratio(0.0);
    let zero = first.splat(0.0);
    let mut term = T::select(wanted, first, zero);
    let mut sum = term;
    for step in 1..MOST_TERMS {
        if T::all(!((sum + 1.0) * TOLERANCE).below(term.abs())) {
            break;
        }
        term = term * ratio(step as f64);
        sum = sum + term;
    }
    T::select(wanted, sum, zero)
}
