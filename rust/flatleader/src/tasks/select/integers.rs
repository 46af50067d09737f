//! The sum of a density over the integers, at a cost that does not grow with its spread.

use crate::math::log_space::log_add;
use crate::math::tails::log_sum;

/// A stride of this much over the peak density is half a standard deviation of a normal.
const STRIDE: f64 = 0.2;
const MOST_STRIDES: u32 = 64;

/// log Σ f(j) over all integers j, for a density f with one mode that was fitted to whole numbers
/// from `min` to `max`. Its support starts at 0 or above, or has no end. NaN if the sum fails.
pub(super) fn log_total(log_density: &dyn Fn(f64) -> f64, min: f64, max: f64) -> f64 {
    let mode = mode(log_density, min, max);
    if is_smooth(log_density, mode) {
        return 0.0;
    }
    let count_down = if log_density(-1.0).is_finite() { f64::INFINITY } else { mode.max(1.0) };
    let down = log_sum(|steps| log_density(mode - steps), count_down);
    let up = log_sum(|steps| log_density(mode + 1.0 + steps), f64::INFINITY);
    log_add(down, up)
}

/// The integer with the greatest density.
fn mode(log_density: &dyn Fn(f64) -> f64, min: f64, max: f64) -> f64 {
    let past_the_peak = |mut edge: f64, mut step: f64| {
        while log_density(edge + step) > log_density(edge) {
            (edge, step) = (edge + step, 2.0 * step);
        }
        edge + step
    };
    let width = max - min + 1.0;
    let (mut low, mut high) = (past_the_peak(min, -width), past_the_peak(max, width));
    loop {
        let third = ((high - low) / 3.0).floor();
        let (left, right) = (low + third, high - third);
        if !(low < left && right < high) {
            let higher = |a: f64, b: f64| if log_density(b) > log_density(a) { b } else { a };
            return higher(higher(low, low + 1.0), high);
        }
        // A tie goes right, since the support can only be missing on the left.
        (low, high) =
            if log_density(left) > log_density(right) { (low, right) } else { (left, high) };
    }
}

/// Whether a grid far coarser than the integers already sums to the density's integral, 1. By
/// Poisson's summation formula, what the integers add to that is smaller still.
fn is_smooth(log_density: &dyn Fn(f64) -> f64, mode: f64) -> bool {
    let stride = (STRIDE * (-log_density(mode)).exp()).floor();
    let term = |x: f64| stride * log_density(x).exp();
    let side = |step: f64| {
        let terms = (1..=MOST_STRIDES).map(|index| term(mode + f64::from(index) * step));
        terms.take_while(|&term| term > 1e-17).sum::<f64>()
    };
    stride >= 2.0 && (side(-stride) + term(mode) + side(stride) - 1.0).abs() < 1e-13
}
