use crate::family::univariate::prelude::*;
use crate::math::special::{LN_TAU, SlowLog, Stirling, ln};

/// The normal family with unknown mean and variance. The statistic is (x, x²).
///
/// The variance must lie between 10⁻³⁰⁵ and 10³⁰⁰ or so; beyond that, scoring is an error.
#[derive(Clone, Copy, Debug, Default)]
pub struct Normal;

/// The mean of a forecast that is symmetric about `centre`. The Bayes forecast of an unknown scale
/// has tails like Student's with N degrees of freedom, and so no mean until N exceeds 1.
pub(super) fn symmetric_mean<L: Likelihood>(centre: f64, predictive: &Predictive<L>) -> f64 {
    if predictive.strategy.is_exact() && predictive.estimate.weight <= 1.0 {
        f64::NAN
    } else {
        centre
    }
}

impl Likelihood for Normal {
    const PARAMETERS: usize = 2;
    const GAIN: Gain = Gain::ChiSquared;
    // Its digits are relative to the standard deviation, which falls half as fast.
    const LEAST_HALF_LIFE: i32 = 2;
    type Fit<T: Real> = SlowLog<T>;

    #[inline(always)]
    fn deviance<T: Real>(&self, gap: Gap<T>) -> T {
        gap.delta[0].squared()
    }

    /// Welford's update.
    #[inline(always)]
    fn spread_growth<T: Real>(&self, outcome: Gap<T>, kept_share: T) -> Option<T> {
        Some(self.deviance(outcome) * kept_share)
    }

    #[inline(always)]
    fn fit<T: Real>(&self, estimate: &Estimate<T>, near: Option<&SlowLog<T>>) -> SlowLog<T> {
        SlowLog::of(estimate.spread[0], near)
    }

    /// Q = z² + (z² − 1)²/2 = (z⁴ + 1)/2.
    #[inline(always)]
    fn surprise<T: Real>(
        &self,
        estimate: &Estimate<T>,
        log: &SlowLog<T>,
        outcome: Gap<T>,
    ) -> Surprise<T> {
        let z2 = self.deviance(outcome) * estimate.spread[0].inverse();
        let quadratic = z2.fma(z2 * 0.5, z2.splat(0.5));
        Surprise { loss: (z2 + log.value) * 0.5, quadratic }
    }

    #[inline(always)]
    fn entropy<T: Real>(&self, _: &Estimate<T>, log: &SlowLog<T>) -> T {
        (log.value + 1.0) * 0.5
    }

    #[inline(always)]
    fn conjugate(&self) -> Option<impl Conjugate> {
        Some(*self)
    }

    fn other_tails(&self, predictive: &Predictive<Self>, outcome: Gap<f64>) -> Option<Tails> {
        let Estimate { weight, spread, .. } = predictive.estimate;
        Some(tails::student(weight, outcome.delta[0] / (spread[0] * (weight + 1.0)).sqrt()))
    }

    #[inline(always)]
    fn calibrated_tails<T: Real>(
        &self,
        estimate: &Estimate<T>,
        _: &SlowLog<T>,
        outcome: Gap<T>,
        sample: Sample<T>,
    ) -> Option<Tails<T>> {
        Some(calibrated::normal(outcome.delta[0], estimate.spread[0], sample))
    }

    fn has_mean(&self, _: Point<f64>) -> bool {
        true
    }

    fn centred(&self, x0: &[f64]) -> ([f64; 2], [f64; 2]) {
        ([x0[0], 0.0], [(-x0[0]).mul_add(x0[0], x0[1]), 0.0])
    }
}

impl Conjugate for Normal {
    #[inline(always)]
    fn log_marginal<T: Real>(&self, estimate: &Estimate<T>) -> T {
        Stirling::at(estimate.weight * 0.5).value - ln(estimate.weight) * 0.5
    }

    #[inline(always)]
    fn lane_tails<T: Real>(
        &self,
        estimate: &Estimate<T>,
        outcome: Gap<T>,
        flattening: T,
    ) -> Tails<T> {
        tails::normal(outcome.delta[0] / estimate.spread[0].sqrt(), flattening)
    }
}

impl Univariate for Normal {
    type Likelihood = Self;
    const STATISTIC: Statistic = Statistic::Itself;

    fn description(&self) -> Description {
        Description::new("normal", 2, Outcomes::Continuous, "finite numbers")
            .with_exact(&[Strategy::Bayes, Strategy::Snml])
    }

    fn likelihood(&self) -> Self {
        *self
    }

    fn support(&self) -> Support {
        Support::REAL
    }

    #[inline(always)]
    fn carrier_of<T: Real>(&self, x: T) -> T {
        x.splat(0.5 * LN_TAU)
    }

    fn mean_of(&self, predictive: &Predictive<Self>) -> Option<f64> {
        Some(symmetric_mean(predictive.estimate.mean.value(), predictive))
    }

    fn named(&self, estimate: &Estimate<f64>) -> Parameters {
        numbers([("mean", estimate.mean.value()), ("sd", estimate.spread[0].sqrt())])
    }
}
