//! The modified Bessel function I₀, as the von Mises family needs it.

use super::{LN_TAU, ln};
use crate::math::lanes::Real;

/// From here up, the asymptotic series is exact to the last digit.
const ASYMPTOTIC_FROM: f64 = 25.0;

/// I₀(κ) in powers of κ²/4.
const POWER_SERIES: [f64; 44] = {
    let mut terms = [1.0; 44];
    let mut index = 1;
    while index < terms.len() {
        terms[index] = terms[index - 1] / (index * index) as f64;
        index += 1;
    }
    terms
};

/// I₀(κ)·e^−κ·√(2πκ) in powers of 1/κ.
const ASYMPTOTIC_SERIES: [f64; 26] = {
    let mut terms = [1.0; 26];
    let mut index = 1;
    while index < terms.len() {
        let odd = (2 * index - 1) as f64;
        terms[index] = terms[index - 1] * odd * odd / (8 * index) as f64;
        index += 1;
    }
    terms
};

/// A polynomial's value and the first three derivatives of its logarithm.
#[inline(always)]
fn log_derivatives<T: Real>(x: T, coefficients: &[f64]) -> [T; 4] {
    let [mut value, mut first, mut second, mut third] = [x.splat(0.0); 4];
    for &coefficient in coefficients.iter().rev() {
        third = third.fma(x, second);
        second = second.fma(x, first);
        first = first.fma(x, value);
        value = value.fma(x, x.splat(coefficient));
    }
    let per_value = value.inverse();
    let (first, second, third) = (first * per_value, second * per_value * 2.0, third * per_value);
    let twist = third * 6.0 - first * (second * 3.0 - first.squared() * 2.0);
    [value, first, second - first.squared(), twist]
}

/// W(κ) = log(2π·I₀(κ)) − κ and its derivatives, for κ ≥ 0.
#[derive(Clone, Copy, Debug)]
pub struct Bessel<T> {
    /// W(κ).
    pub value: T,
    /// −W′(κ) = 1 − I₁/I₀: the mean of 1 − cos x.
    pub gap: T,
    /// W″(κ): the variance of cos x.
    pub variance: T,
    /// W‴(κ).
    pub skew: T,
}

impl<T: Real> Bessel<T> {
    /// Evaluates at `kappa`.
    #[inline(always)]
    pub fn at(kappa: T) -> Self {
        let switch = kappa.splat(ASYMPTOTIC_FROM);
        let large = switch.up_to(kappa);
        if T::all(large) {
            return Self::asymptotic(kappa);
        }
        let near = Self::by_powers(kappa.at_most(switch));
        if T::all(!large) {
            return near;
        }
        let far = Self::asymptotic(kappa.at_least(switch));
        Self {
            value: T::select(large, far.value, near.value),
            gap: T::select(large, far.gap, near.gap),
            variance: T::select(large, far.variance, near.variance),
            skew: T::select(large, far.skew, near.skew),
        }
    }

    #[inline(always)]
    fn by_powers(kappa: T) -> Self {
        let terms = if kappa.is_small(5.0) { 20 } else { POWER_SERIES.len() };
        let u = kappa.squared() * 0.25;
        let [i0, first, second, third] = log_derivatives(u, &POWER_SERIES[..terms]);
        Self {
            value: ln(i0) - kappa + LN_TAU,
            gap: -(first * kappa * 0.5) + 1.0,
            variance: second * u + first * 0.5,
            skew: kappa * (third * u * 0.5 + second * 0.75),
        }
    }

    #[inline(always)]
    fn asymptotic(kappa: T) -> Self {
        let t = kappa.inverse();
        let [sum, first, second, third] = log_derivatives(t, &ASYMPTOTIC_SERIES);
        Self {
            value: (ln(sum.squared() * t) + LN_TAU) * 0.5,
            gap: t * (t * first + 0.5),
            variance: t.squared() * (t * (t * second + first * 2.0) + 0.5),
            skew: -(t.squared() * t) * (t * (t * (t * third + second * 6.0) + first * 6.0) + 1.0),
        }
    }

    /// The values at `κ + step`, for a step below 1e-7 of `κ + 1`.
    #[inline(always)]
    pub fn nudged(self, step: T) -> Self {
        Self {
            value: self.value - step * (self.gap - step * self.variance * 0.5),
            gap: self.gap - step * self.variance,
            variance: self.variance + step * self.skew,
            ..self
        }
    }
}
