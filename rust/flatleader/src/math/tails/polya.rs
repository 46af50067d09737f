//! The Bayes forecasts of counts, from an estimate of the mean and its `weight`.

use super::Tails;
use super::beta::{BetaPoint, log_peak};
use super::counts::{log_binomial, log_negative_binomial, negative_binomial};
use crate::math::lanes::Real;
use crate::math::special::Ratio;

/// The Poisson family: a negative binomial.
#[inline(always)]
pub fn poisson_bayes<T: Real>(x: Ratio<T>, weight: T) -> Tails<T> {
    negative_binomial(x.bottom * weight, x, weight.splat(0.0))
}

/// The binomial family: a beta-binomial. `misses` is the estimate of the mean of `trials` − x.
pub fn binomial_bayes(trials: f64, x: Ratio<f64>, misses: f64, weight: f64) -> Tails {
    let prior = [weight * x.bottom, weight * misses];
    let log_mass = |step: f64, outcome| {
        log_marginal(log_binomial, outcome, prior, weight * trials * (x.excess + step))
    };
    Tails::by_summing(log_mass, x.excess >= 0.0, [x.top, trials - x.top])
}

/// The negative binomial family: a beta-negative-binomial.
pub fn negative_binomial_bayes(r: f64, x: Ratio<f64>, weight: f64) -> Tails {
    let prior = [weight * x.bottom, weight * r];
    let log_mass = |step: f64, [count, _]: [f64; 2]| {
        log_marginal(log_negative_binomial, [count, r], prior, prior[1] * (x.excess + step))
    };
    Tails::by_summing(log_mass, x.excess >= 0.0, [x.top, f64::INFINITY])
}

/// The log probability of these hits and misses when the chance of a hit is Beta(α, β).
/// `cross` is hits·β − misses·α.
pub(crate) fn log_beta_binomial(outcome: [f64; 2], prior: [f64; 2], cross: f64) -> f64 {
    log_marginal(log_binomial, outcome, prior, cross)
}

/// Likelihood × prior / posterior, taken at the posterior mean, where nothing large cancels.
/// `cross` is hits·β − misses·α.
fn log_marginal(
    log_likelihood: fn(BetaPoint<f64>) -> f64,
    [hits, misses]: [f64; 2],
    [alpha, beta]: [f64; 2],
    cross: f64,
) -> f64 {
    let (a, b) = (alpha + hits, beta + misses);
    let (x, y, shortfall) = (a / (a + b), b / (a + b), cross / (a + b));
    let prior = BetaPoint { a: alpha, b: beta, x, y, shortfall: -shortfall };
    log_likelihood(BetaPoint { a: hits, b: misses, x, y, shortfall })
        + (prior.log_kernel() - log_peak(a, b))
}
