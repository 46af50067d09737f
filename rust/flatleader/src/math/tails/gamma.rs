//! The incomplete gamma function, as a tail of Gamma(a, 1) at z over the kernel zᵃe⁻ᶻ/Γ(a).

use super::recurrence::{continued_fraction, series};
use super::{Tails, flatten, uniform};
use crate::math::lanes::Real;
use crate::math::special::{Ratio, Stirling, ln};

/// Where [`uniform::gamma`] is exact to 1e-15. `deviance` is u − log(1 + u) for u = z/a − 1.
/// Elsewhere a series or a continued fraction converges quickly.
#[inline(always)]
pub(super) fn is_central<T: Real>(a: T, deviance: T) -> T::Mask {
    a.splat(10.0).up_to(a) & deviance.up_to(a.splat(0.5))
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
        ratio = uniform::gamma(a, deviance, is_upper);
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
