//! The incomplete gamma function, as a tail of Gamma(a, 1) at z over the kernel zᵃe⁻ᶻ/Γ(a).

use super::normal::mills;
use super::recurrence::{continued_fraction, series};
use super::{Tails, flatten};
use crate::math::lanes::Real;
use crate::math::special::{Ratio, Stirling, ln};

const TERMS: usize = 28;

/// η/u in powers of η, where η²/2 = u − log(1 + u).
const SLOPE: [f64; TERMS] = {
    // u/η comes from u·du/dη = η(1 + u), and is then inverted.
    let (mut u, mut slope) = ([1.0; TERMS], [1.0; TERMS]);
    let mut m = 1;
    while m < TERMS {
        (u[m], slope[m]) = (u[m - 1] / (m + 2) as f64, 0.0);
        let mut i = 1;
        while i < m {
            u[m] -= u[i] * u[m - i] / 2.0;
            slope[m] -= u[i] * slope[m - i];
            i += 1;
        }
        slope[m] -= u[m];
        m += 1;
    }
    slope
};

/// Where [`uniform`] is exact to 1e-15. `deviance` is u − log(1 + u) for u = z/a − 1. Elsewhere
/// a series or a continued fraction converges quickly.
#[inline(always)]
pub(super) fn is_central<T: Real>(a: T, deviance: T) -> T::Mask {
    a.splat(10.0).up_to(a) & deviance.up_to(a.splat(0.5))
}

/// The far tail over the kernel by Temme's uniform expansion, in the form of Gil, Segura and
/// Temme (2012). `is_upper` says whether z lies above a.
#[inline(always)]
pub(super) fn uniform<T: Real>(a: T, deviance: T, is_upper: T::Mask) -> T {
    let (per_a, root, distance) = (a.inverse(), a.sqrt(), (deviance * 2.0).sqrt());
    let eta = T::select(is_upper, distance, -distance);
    let [mut sum, mut next, mut after_next] = [a.splat(0.0); 3];
    for m in (0..TERMS - 1).rev() {
        let coefficient = (per_a * (m + 2) as f64).fma(after_next, a.splat(SLOPE[m + 1]));
        sum = sum.fma(eta, coefficient);
        (next, after_next) = (coefficient, next);
    }
    let gaussian = (after_next * per_a + 1.0) * mills(distance * root) * root;
    (gaussian + T::select(is_upper, sum, -sum)) * per_a
}

/// The gamma family with a known `shape`, where Q = shape·(x/mean − 1)².
#[inline(always)]
pub fn gamma_known_shape<T: Real>(shape: T, x: Ratio<T>, flattening: T) -> Tails<T> {
    let (a, zero, one) = (shape, shape.splat(0.0), shape.splat(1.0));
    let (u, z, deviance) = (x.excess / x.bottom, a * (x.top / x.bottom), x.gamma_deviance());
    let is_upper = zero.up_to(u) & a.splat(1.5).up_to(z);
    let central = is_central(a, deviance);

    let mut ratio = zero;
    if !T::all(!central) {
        ratio = uniform(a, deviance, is_upper);
    }
    let (low, high) = (!central & !is_upper, !central & is_upper);
    if !T::all(!low) {
        let sum = series(T::select(low, z, zero), zero, a + 1.0, one);
        ratio = T::select(low, (sum + 1.0) / a, ratio);
    }
    if !T::all(!high) {
        let first = a * u + 1.0;
        let legendre = continued_fraction(
            first,
            high,
            #[inline(always)]
            |n| ((a - n) * n, first + 2.0 * n),
        );
        ratio = T::select(high, legendre.inverse(), ratio);
    }

    let share = u + a.inverse();
    let ratio = flatten(ratio, flattening, T::select(is_upper, share, -share));
    let far = ln(ratio) - a * deviance - Stirling::at(a).value;
    Tails::from_far(is_upper, T::select(z.equals(z.splat(f64::INFINITY)), -z, far))
}
