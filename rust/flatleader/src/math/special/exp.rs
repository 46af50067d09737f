//! The exponential function.

use std::f64::consts::LOG2_E;

use crate::math::lanes::Real;

// log 2 in two parts. The first is short, so its product with an exponent is exact.
const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;

/// 1/2!, 1/3!, …, 1/13!.
const TAYLOR: [f64; 12] = {
    let mut terms = [0.5; 12];
    let mut index = 1;
    while index < terms.len() {
        terms[index] = terms[index - 1] / (index + 2) as f64;
        index += 1;
    }
    terms
};

/// `(e, r)` with exp x = 2^e · (1 + r). Beyond ±1400 the result is that of ±1400.
#[inline(always)]
fn reduce<T: Real>(x: T) -> (T, T) {
    let x = x.at_least(x.splat(-1400.0)).at_most(x.splat(1400.0));
    let octaves = (x * LOG2_E).nearest();
    let rest = octaves.fma(x.splat(-LN_2_LOW), octaves.fma(x.splat(-LN_2_HIGH), x));
    (octaves, rest.squared().fma(rest.polynomial(&TAYLOR), rest))
}

/// exp x.
#[inline(always)]
pub fn exp<T: Real>(x: T) -> T {
    let (octaves, rest) = reduce(x);
    // Two factors, so that each is a normal number even where the product is not.
    let half = (octaves * 0.5).nearest();
    (rest + 1.0) * half.power_of_two() * (octaves - half).power_of_two()
}

/// exp x − 1.
#[inline(always)]
pub fn exp_m1<T: Real>(x: T) -> T {
    let (octaves, rest) = reduce(x);
    T::select(octaves.equals(x.splat(0.0)), rest, exp(x) - 1.0)
}

/// exp x − 1 − x.
pub fn exp_rest(x: f64) -> f64 {
    if x.abs() < 0.25 { x * x * x.polynomial(&TAYLOR) } else { x.exp() - 1.0 - x }
}
