//! Sums of numbers that are held as their logarithms.

use crate::math::lanes::Real;
use crate::math::special::exp;

/// log(exp a + exp b).
pub fn log_add(a: f64, b: f64) -> f64 {
    let (low, high) = if a < b { (a, b) } else { (b, a) };
    if low == f64::NEG_INFINITY { high } else { high + (low - high).exp().ln_1p() }
}

/// log(1 − exp x).
pub fn log_complement(x: f64) -> f64 {
    if x > -0.7 { (-x.exp_m1()).ln() } else { (-x.exp()).ln_1p() }
}

/// log Σ exp(terms), for terms that are computed as they are needed.
#[inline]
pub fn log_sum_exp(terms: impl Iterator<Item = f64> + Clone) -> f64 {
    let largest = terms.clone().fold(f64::NEG_INFINITY, f64::max);
    largest + terms.map(|term| (term - largest).exp()).sum::<f64>().ln()
}

/// log Σ exp(terms), a vector at a time. The number of terms is a multiple of the lanes.
#[inline(always)]
pub fn log_sum_exp_in_lanes<T: Real>(zero: T, terms: &[f64]) -> f64 {
    let largest = terms.iter().fold(f64::NEG_INFINITY, |a, &b| if b > a { b } else { a });
    if largest.is_infinite() {
        return largest;
    }
    let mut sum = zero;
    for lanes in terms.chunks_exact(T::LANES) {
        sum = sum + exp((zero.load(lanes) - largest).at_least(zero.splat(-700.0)));
    }
    largest + sum.total().ln()
}
