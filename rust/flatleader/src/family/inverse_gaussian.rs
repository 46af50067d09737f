use crate::family::univariate::prelude::*;
use crate::math::special::{LN_TAU, Ratio, SlowLog, ln};

/// The inverse Gaussian (Wald) family with mean μ and shape λ. The statistic is (x, 1/x), and the
/// spread is 1/λ.
#[derive(Clone, Copy, Debug, Default)]
pub struct InverseGaussian;

impl Likelihood for InverseGaussian {
    const PARAMETERS: usize = 2;
    const HAS_PLUGIN_TAILS: bool = true;
    const GAIN: Gain = Gain::ChiSquared;
    type Fit<T: Real> = SlowLog<T>;

    #[inline(always)]
    fn deviance<T: Real>(&self, gap: Gap<T>) -> T {
        let relative = gap.delta[0] * gap.centre.value().inverse();
        relative * (relative / gap.point.value())
    }

    #[inline(always)]
    fn fit<T: Real>(&self, estimate: &Estimate<T>, near: Option<&SlowLog<T>>) -> SlowLog<T> {
        SlowLog::of(estimate.spread[0], near)
    }

    #[inline(always)]
    fn surprise<T: Real>(
        &self,
        estimate: &Estimate<T>,
        log: &SlowLog<T>,
        outcome: Gap<T>,
    ) -> Surprise<T> {
        let (per_mean, per_spread) =
            (estimate.mean.value().inverse(), estimate.spread[0].inverse());
        let z2 = self.deviance(outcome) * per_spread;
        let for_mean = (outcome.delta[0] * per_mean).squared() * (per_mean * per_spread);
        Surprise { loss: (z2 + log.value) * 0.5, quadratic: for_mean + (z2 - 1.0).squared() * 0.5 }
    }

    #[inline(always)]
    fn entropy<T: Real>(&self, _: &Estimate<T>, log: &SlowLog<T>) -> T {
        (log.value + 1.0) * 0.5
    }

    fn other_tails(&self, predictive: &Predictive<Self>, outcome: Gap<f64>) -> Option<Tails> {
        let shape = (predictive.estimate.mean.value() * predictive.estimate.spread[0]).recip();
        Some(tails::inverse_gaussian(shape, outcome.ratio(), predictive.flattening()))
    }

    #[inline(always)]
    fn plugin_tails<T: Real>(
        &self,
        estimate: &Estimate<T>,
        _: &SlowLog<T>,
        outcome: Gap<T>,
    ) -> Option<Tails<T>> {
        let Ratio { top: x, bottom: mean, excess, .. } = outcome.ratio();
        let root = (x * estimate.spread[0]).sqrt().inverse() / mean;
        let (a, b) = (root * excess, root * (x + mean));
        // Where the two are close, so are the terms of the upper tail, whose difference it is.
        let a = T::select(
            x.below(mean * 1e3) & root.splat(1e-3).below(root * mean),
            a,
            a.splat(f64::NAN),
        );
        Some(tails::inverse_gaussian_plugin(a, b))
    }

    #[inline(always)]
    fn calibrated_tails<T: Real>(
        &self,
        estimate: &Estimate<T>,
        _: &SlowLog<T>,
        outcome: Gap<T>,
        sample: Sample<T>,
    ) -> Option<Tails<T>> {
        let spread = estimate.mean.value() * estimate.spread[0];
        Some(calibrated::inverse_gaussian(spread, outcome.ratio(), sample))
    }

    fn has_mean(&self, mean: Point<f64>) -> bool {
        mean.value() > 0.0
    }

    fn centred(&self, x0: &[f64]) -> ([f64; 2], [f64; 2]) {
        ([x0[0], 0.0], [x0[1] - x0[0].recip(), 0.0])
    }
}

impl Univariate for InverseGaussian {
    type Likelihood = Self;
    const STATISTIC: Statistic = Statistic::Itself;

    fn description(&self) -> Description {
        Description::new("inverse_gaussian", 2, Outcomes::Continuous, "positive numbers")
    }

    fn likelihood(&self) -> Self {
        *self
    }

    fn support(&self) -> Support {
        Support::POSITIVE
    }

    #[inline(always)]
    fn carrier_of<T: Real>(&self, x: T) -> T {
        ln(x) * 1.5 + 0.5 * LN_TAU
    }

    fn mean_of(&self, predictive: &Predictive<Self>) -> Option<f64> {
        let mean = predictive.estimate.mean.value();
        Some(mean * (1.0 + predictive.flattening() * 3.0 * mean * predictive.estimate.spread[0]))
    }

    fn named(&self, estimate: &Estimate<f64>) -> Parameters {
        numbers([("mean", estimate.mean.value()), ("shape", estimate.spread[0].recip())])
    }
}
