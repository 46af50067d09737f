//! Logarithms of ratios, and the two deviances that are built on them.
//!
//! A vector gives NaN for a number outside 10⁻³⁰⁷ to 10³⁰⁷, zero included, which keeps its code
//! free of branches. A kernel that finds NaN leaves its block to the scalar path, which has no limit.

use std::f64::consts::LN_2;

use crate::math::lanes::Real;

/// (2·atanh s − 2s)/s³ in powers of s², fitted to 3e-17 for |s| ≤ 0.2.
const ATANH_REST: [f64; 8] = [
    0.666_666_666_666_666_6,
    0.400_000_000_000_085_23,
    0.285_714_285_670_146_2,
    0.222_222_230_916_411_4,
    0.181_817_342_464_003_22,
    0.153_890_021_251_657_3,
    0.132_070_800_820_693_64,
    0.136_291_107_218_612_68,
];

/// Up to here, the short Taylor series below are exact to 1e-15.
const SHORT_SERIES_REACH: f64 = 1.0 / 1024.0;

/// A ratio of positive numbers whose difference may be known to more digits than they are.
#[derive(Clone, Copy, Debug)]
pub struct Ratio<T> {
    /// The numerator.
    pub top: T,
    /// The denominator.
    pub bottom: T,
    /// `top − bottom`.
    pub excess: T,
    /// A hint that the ratio is usually very close to 1, where a short series is enough.
    pub likely_one: bool,
}

/// log(top/bottom) = octaves·log 2 + 2s + rest.
struct Logarithm<T: Real> {
    is_near: T::Mask,
    s: T,
    rest: T,
    value: T,
}

impl<T: Real> Ratio<T> {
    /// `top / bottom`.
    #[inline(always)]
    pub fn of(top: T, bottom: T) -> Self {
        Self { top, bottom, excess: top - bottom, likely_one: false }
    }

    /// `1 + excess`, where the excess is usually tiny.
    #[inline(always)]
    pub fn one_plus(excess: T) -> Self {
        Self { top: excess + 1.0, bottom: excess.splat(1.0), excess, likely_one: true }
    }

    /// The ratio less 1.
    #[inline(always)]
    pub(crate) fn less_one(self) -> T {
        self.excess * self.bottom.inverse()
    }

    /// The ratio less 1, if the short series reaches it.
    #[inline(always)]
    fn tiny_excess(self) -> Option<T> {
        let relative = self.less_one();
        if self.likely_one {
            if relative.is_tiny(SHORT_SERIES_REACH) {
                return Some(relative);
            }
            std::hint::cold_path();
        }
        None
    }

    #[inline(always)]
    fn logarithm(self) -> Logarithm<T> {
        let Self { top, mut bottom, mut excess, .. } = self;
        let is_ordinary =
            top.splat(1e-307).up_to(top.at_most(bottom)) & (top + bottom).up_to(top.splat(1e307));
        let (mut octaves, mut aligned) = top.align(bottom);
        if T::LANES > 1 {
            octaves = T::select(is_ordinary, octaves, top.splat(f64::NAN));
        } else if !T::all(is_ordinary) {
            let parts = align_extreme(top.first(), bottom.first(), excess.first());
            [octaves, aligned, bottom, excess] = parts.map(|part| top.splat(part));
        }
        let is_near = octaves.equals(top.splat(0.0));
        let s = T::select(is_near, excess, aligned - bottom) / (aligned + bottom);
        let rest = atanh_rest(s);
        let value = octaves.fma(top.splat(LN_2), s.fma(top.splat(2.0), rest));
        Logarithm { is_near, s, rest, value }
    }

    /// log(top/bottom).
    #[inline(always)]
    pub fn ln(self) -> T {
        match self.tiny_excess() {
            Some(u) => short_ln_1p(u),
            None => self.logarithm().value,
        }
    }

    /// r − 1 − log r for r = top/bottom: the divergence between exponential distributions.
    #[inline(always)]
    pub fn gamma_deviance(self) -> T {
        if let Some(u) = self.tiny_excess() {
            let series = [1.0 / 2.0, -1.0 / 3.0, 1.0 / 4.0, -1.0 / 5.0, 1.0 / 6.0];
            return u.squared() * u.polynomial(&series);
        }
        let (log, u) = (self.logarithm(), self.less_one());
        T::select(log.is_near, log.s * u - log.rest, u - log.value)
    }

    /// top·log(top/bottom) − top + bottom: the divergence between Poisson distributions.
    /// `top` may be zero, and then `bottom` too.
    #[inline(always)]
    pub fn poisson_deviance(self) -> T {
        if let Some(u) = self.tiny_excess() {
            let series = [1.0 / 2.0, -1.0 / 6.0, 1.0 / 12.0, -1.0 / 20.0, 1.0 / 30.0];
            return self.excess * u * u.polynomial(&series);
        }
        let (one, is_zero) = (self.top.splat(1.0), self.top.up_to(self.top.splat(0.0)));
        let top = T::select(is_zero, one, self.top);
        let log = Self { top, bottom: T::select(is_zero, one, self.bottom), ..self }.logarithm();
        let near = log.s.fma(self.excess, top * log.rest);
        T::select(is_zero, self.bottom, T::select(log.is_near, near, top * log.value - self.excess))
    }
}

/// 2·atanh s − 2s, by Estrin's scheme: every loss waits for this chain.
#[inline(always)]
fn atanh_rest<T: Real>(s: T) -> T {
    let ([a, b, c, d, e, f, g, h], s2) = (ATANH_REST, s.squared());
    let (s3, s4) = (s * s2, s2.squared());
    let low = s2.polynomial(&[c, d]).fma(s4, s2.polynomial(&[a, b]));
    let high = s2.polynomial(&[g, h]).fma(s4, s2.polynomial(&[e, f]));
    high.fma(s4.squared(), low) * s3
}

/// The octaves, aligned top, bottom and excess of a ratio, scaled into the ordinary range.
#[cold]
fn align_extreme(top: f64, bottom: f64, excess: f64) -> [f64; 4] {
    let octaves = (top.log2() - bottom.log2()).round();
    if !octaves.is_finite() {
        return [octaves, 1.0, 1.0, 0.0];
    }
    let (bottom, exponent) = libm::frexp(bottom);
    [
        octaves,
        libm::scalbn(top, -exponent - octaves as i32),
        bottom,
        libm::scalbn(excess, -exponent),
    ]
}

/// log x.
#[inline(always)]
pub fn ln<T: Real>(x: T) -> T {
    // For one number the platform's table is quicker.
    if T::LANES == 1 { x.splat(x.first().ln()) } else { Ratio::of(x, x.splat(1.0)).ln() }
}

/// The logarithm of a number that changes slowly, such as an estimate.
#[derive(Clone, Copy, Debug)]
pub struct SlowLog<T> {
    /// The logarithm.
    pub value: T,
    /// A recent number whose logarithm was taken in full, its reciprocal, and that logarithm.
    base: [T; 3],
}

impl<T: Real> SlowLog<T> {
    /// log x, by a short series if `x` is still close to the base of `near`.
    #[inline(always)]
    pub fn of(x: T, near: Option<&Self>) -> Self {
        if let Some(&Self { base: base @ [number, inverse, log], .. }) = near {
            let relative = (x - number) * inverse;
            if relative.is_tiny(SHORT_SERIES_REACH) {
                return Self { value: log + short_ln_1p(relative), base };
            }
        }
        let value = ln(x);
        Self { value, base: [x, x.inverse(), value] }
    }
}

#[inline(always)]
fn short_ln_1p<T: Real>(u: T) -> T {
    u * u.polynomial(&[1.0, -1.0 / 2.0, 1.0 / 3.0, -1.0 / 4.0, 1.0 / 5.0])
}

/// log(1 + x), fastest where x is tiny.
#[inline(always)]
pub fn ln_1p<T: Real>(x: T) -> T {
    Ratio::one_plus(x).ln()
}
