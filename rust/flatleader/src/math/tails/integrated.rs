//! Families with two parameters, whose flattened tails are found by quadrature.
//!
//! Each integrates over a coordinate t that is 0 at the centre, so that a narrow distribution
//! keeps its digits, and in which the density is smooth whatever the shape.

use std::f64::consts::PI;

use super::beta::{BetaPoint, log_peak, logit_deviance};
use super::quadrature::log_integral;
use super::{LARGEST_FACTOR, Tails, gamma_known_shape};
use crate::math::special::{Bessel, LN_TAU, Ratio, Stirling, exp_rest};

/// π less the nearest `f64`.
const PI_REST: f64 = 1.224_646_799_147_353_2e-16;

/// The tails at `t`, where `plugin(t)` is the log density and Q, and `room` is left past `t`.
fn outward(
    plugin: impl Fn(f64) -> (f64, f64),
    (t, is_upper): (f64, bool),
    (variance, room): (f64, f64),
    flattening: f64,
) -> Tails {
    let log_density = |step: f64| {
        let (log_density, q) = plugin(if is_upper { t + step } else { t - step });
        log_density + (1.0 + flattening * (q.min(LARGEST_FACTOR) - 2.0)).ln()
    };
    Tails::from_far(is_upper, log_integral(log_density, variance.sqrt().min(1.0), room))
}

/// The gamma family with both parameters unknown, over t = log(x/mean).
pub fn gamma(shape: f64, x: Ratio<f64>, flattening: f64) -> Tails {
    if flattening == 0.0 {
        return gamma_known_shape(shape, x, 0.0);
    }
    let stirling = Stirling::at(shape);
    let plugin = |t: f64| {
        let deviance = exp_rest(t);
        let spread = (deviance - stirling.digamma_gap).powi(2) / stirling.trigamma_gap;
        (-shape * deviance - stirling.value, shape * (deviance + t).powi(2) + spread)
    };
    outward(plugin, (x.ln(), x.excess >= 0.0), (shape.recip(), f64::INFINITY), flattening)
}

/// The inverse Gaussian family with `shape` = λ/mean, over t = log(x/mean).
pub fn inverse_gaussian(shape: f64, x: Ratio<f64>, flattening: f64) -> Tails {
    let log_peak = (shape.ln() - LN_TAU) / 2.0;
    let plugin = |t: f64| {
        let square = shape * (2.0 * (t / 2.0).sinh()).powi(2);
        (log_peak - (t + square) / 2.0, square * t.exp() + (square - 1.0).powi(2) / 2.0)
    };
    let (t, mode) = (x.ln(), -(0.5 / shape).asinh());
    outward(plugin, (t, t >= mode), (shape.recip(), f64::INFINITY), flattening)
}

/// The beta family, over the log odds less those of the mean. `deviation` is x − a/(a + b).
pub fn beta(a: f64, b: f64, x: f64, deviation: f64, flattening: f64) -> Tails {
    let total = a + b;
    if flattening == 0.0 {
        return BetaPoint { a, b, x, y: 1.0 - x, shortfall: -total * deviation }.tails();
    }
    let (p, q, log_peak) = (a / total, b / total, log_peak(a, b));
    let [(a_mean, a_spread), (b_mean, b_spread), (total_mean, total_spread)] = [a, b, total]
        .map(|shape| (shape, Stirling::at(shape)))
        .map(|(shape, at)| (shape * at.digamma_gap, shape * at.trigamma_gap));
    // Q is taken in t and the deviance, which stay far from collinear at large shapes.
    let (t_mean, t_variance) =
        (b_mean / b - a_mean / a, (a_spread + 1.0) / a + (b_spread + 1.0) / b);
    let slope = (b_spread - a_spread) / t_variance;
    let rest_variance =
        a * a_spread + b * b_spread - total * total_spread - slope * (b_spread - a_spread);
    let plugin = |t: f64| {
        let deviance = total * logit_deviance(p, q, t);
        let rest = deviance - (a_mean + b_mean - total_mean) - slope * (t - t_mean);
        (log_peak - deviance, (t - t_mean).powi(2) / t_variance + rest.powi(2) / rest_variance)
    };
    let hits = Ratio { top: x, bottom: p, excess: deviation, likely_one: false };
    let misses = Ratio { top: 1.0 - x, bottom: q, excess: -deviation, ..hits };
    let t = hits.ln() - misses.ln();
    outward(plugin, (t, t >= 0.0), (t_variance, f64::INFINITY), flattening)
}

/// The von Mises family, cut open opposite its mean. `angle` is x − mean, from −π to π.
pub fn von_mises(kappa: f64, angle: f64, flattening: f64) -> Tails {
    let bessel = Bessel::at(kappa);
    // The variance of sin t is (1 − gap)/κ, which cancels for small κ. This equals it.
    let mean_square = bessel.variance + (1.0 - bessel.gap).powi(2);
    let sine_variance = if kappa < 1.0 { 1.0 - mean_square } else { (1.0 - bessel.gap) / kappa };
    let plugin = |t: f64| {
        let (sin, cos) = (t / 2.0).sin_cos();
        let fall = 2.0 * sin * sin;
        let along = (fall - bessel.gap).powi(2) / bessel.variance;
        (-kappa * fall - bessel.value, along + (2.0 * sin * cos).powi(2) / sine_variance)
    };
    let room = (PI - angle.abs()).max(0.0) + PI_REST;
    outward(plugin, (angle, angle >= 0.0), (kappa.recip(), room), flattening)
}
