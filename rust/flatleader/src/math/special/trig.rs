//! Sine and cosine.

use std::f64::consts::FRAC_2_PI;

use crate::math::lanes::Real;

/// π/2 in three parts. The first two are short, so their products with a quadrant are exact.
const QUARTER_TURN: [f64; 3] =
    [1.570_796_326_734_125_6, 6.077_100_506_303_966e-11, 2.022_266_248_795_950_6e-21];
const LARGEST_REDUCED: f64 = 1e6;

/// The alternating series 1/first!, −1/(first + 2)!, … for `first` of 0 or 1.
const fn alternating(first: usize) -> [f64; 9] {
    let mut terms = [1.0; 9];
    let mut index = 1;
    while index < terms.len() {
        let power = first + 2 * index;
        terms[index] = -terms[index - 1] / (power * (power - 1)) as f64;
        index += 1;
    }
    terms
}

/// (sin x, cos x).
#[inline(always)]
pub fn sin_cos<T: Real>(x: T) -> (T, T) {
    if !x.is_small(LARGEST_REDUCED) {
        return (x.lane_by_lane(x, |x, _| x.sin()), x.lane_by_lane(x, |x, _| x.cos()));
    }
    let quadrants = (x * FRAC_2_PI).nearest();
    let mut rest = x;
    for part in QUARTER_TURN {
        rest = quadrants.fma(x.splat(-part), rest);
    }
    let sin = rest * rest.squared().polynomial(&const { alternating(1) });
    let cos = rest.squared().polynomial(&const { alternating(0) });

    // Rotate by the quadrant, taken from −2 to 2, whose own sine and cosine are 0 or ±1.
    let quadrant = quadrants - (quadrants * 0.25).nearest() * 4.0;
    let (turn_sin, turn_cos) = (quadrant * (-quadrant.abs() + 2.0), -quadrant.abs() + 1.0);
    (sin.fma(turn_cos, cos * turn_sin), cos.fma(turn_cos, -(sin * turn_sin)))
}
