//! Student's distribution, and its use to widen a tail whose spread was fitted.

use std::f64::consts::LN_2;

use super::Tails;
use super::beta::BetaPoint;
use super::normal::{mills, normal_score};
use crate::math::lanes::Real;
use crate::math::special::{LN_TAU, ln, ln_1p};

/// (sinh(s/2)/(s/2))^(−1/2) in powers of s².
const ROOT_SINH: [f64; 12] = {
    let (mut base, mut power) = ([1.0; 12], [1.0; 12]);
    let mut k = 1;
    while k < base.len() {
        (base[k], power[k]) = (base[k - 1] / (8 * k * (2 * k + 1)) as f64, 0.0);
        let mut j = 1;
        while j <= k {
            power[k] += (j as f64 / (2 * k) as f64 - 1.0) * base[j] * power[k - j];
            j += 1;
        }
        k += 1;
    }
    power
};

/// Student's distribution with `freedom` degrees of freedom, at t = `scaled`·√freedom.
#[inline(always)]
pub fn student<T: Real>(freedom: T, scaled: T) -> Tails<T> {
    Tails::from_far(scaled.splat(0.0).up_to(scaled), log_student(freedom, scaled))
}

/// The log of the far tail.
#[inline(always)]
pub(super) fn log_student<T: Real>(freedom: T, scaled: T) -> T {
    freedom.outlined(
        #[inline(always)]
        move || {
            if T::all(freedom.splat(17.0).up_to(freedom)) && scaled.is_small(1.25) {
                nearly_normal(freedom, scaled)
            } else {
                by_beta(freedom, scaled)
            }
        },
    )
}

/// The expansion in incomplete gamma functions of DiDonato and Morris (1992). Each follows from
/// the one before, and the first is the normal tail.
#[inline(always)]
fn nearly_normal<T: Real>(freedom: T, scaled: T) -> T {
    let (rate, log) = (freedom * 0.5 - 0.25, ln_1p(scaled.squared()));
    let (per_rate, half_square) = (rate.inverse(), rate * log);
    let z = (half_square * 2.0).sqrt();
    // The terms of the tail over the normal density, and those of the whole integral.
    let (mut part, mut whole, mut edge) = (mills(z), z.splat(1.0), z * 0.5);
    let (mut parts, mut wholes, mut order) = (part, whole, 0.5);
    for &coefficient in &ROOT_SINH[1..] {
        for _ in 0..2 {
            part = part.fma(z.splat(order), edge) * per_rate;
            (whole, edge, order) = (whole * order * per_rate, edge * log, order + 1.0);
        }
        (parts, wholes) = (parts + part * coefficient, wholes + whole * coefficient);
        if T::all((part * coefficient.abs()).below(parts * 1e-15)) {
            break;
        }
    }
    ln(parts / wholes) - half_square - 0.5 * LN_TAU
}

#[inline(always)]
fn by_beta<T: Real>(freedom: T, scaled: T) -> T {
    let (a, b) = (freedom.splat(0.5), freedom * 0.5);
    // Beyond the bound the square would overflow, and the tail falls as a plain power.
    let bounded = scaled.abs().at_most(a.splat(1e100));
    let y = (bounded.squared() + 1.0).inverse();
    let x = bounded.squared() * y;
    let mut distance = BetaPoint { a, b, x, y, shortfall: a * y - b * x }.tails().upper;
    if !scaled.is_small(1e100) {
        distance = distance - freedom * ln((scaled.abs() * 1e-100).at_least(a * 2.0));
    }
    distance - LN_2
}

/// Reads a tail of at most ½ as a normal score, and gives Student's tail at `factor` times that.
#[inline(always)]
pub(super) fn studentised<T: Real>(log_tail: T, freedom: T, factor: T) -> T {
    log_student(freedom, normal_score(log_tail) * factor / freedom.sqrt())
}
