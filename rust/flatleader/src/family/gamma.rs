use super::exponential::scale_mean;
use crate::family::univariate::prelude::*;
use crate::math::special::newton::{LAST_STEP, MOST_STEPS};
use crate::math::special::{Expansion, Stirling, ln};

/// The gamma family with unknown shape and scale. The statistic is (x, log x).
///
/// The spread s = log(mean) − mean(log x) sets the shape a through log a − ψ(a) = s.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gamma;

/// A fitted shape.
#[derive(Clone, Copy, Debug)]
pub struct Shape<T> {
    pub(crate) shape: T,
    pub(crate) stirling: Stirling<T>,
    expansion: Expansion<T>,
}

impl Likelihood for Gamma {
    const PARAMETERS: usize = 2;
    const HAS_PLUGIN_TAILS: bool = true;
    type Fit<T: Real> = Shape<T>;

    #[inline(always)]
    fn deviance<T: Real>(&self, gap: Gap<T>) -> T {
        gap.ratio().gamma_deviance()
    }

    // Newton's method in 1/a, which is almost linear in s and lies between s and 2s.
    #[inline(always)]
    fn fit<T: Real>(&self, estimate: &Estimate<T>, near: Option<&Shape<T>>) -> Shape<T> {
        let s = estimate.spread[0];
        let mut shape = match near {
            Some(near) => near.improved(s),
            None => (((s - 3.0).squared() + s * 24.0).sqrt() - s + 3.0) / (s * 12.0),
        };
        let (mut series, mut steps) = (near.map(|near| near.expansion), 0);
        loop {
            let expansion = Expansion::reaching(shape, series.as_ref());
            let stirling = expansion.at(shape);
            let step = (stirling.digamma_gap - s) / stirling.trigamma_gap;
            let has_converged = T::all(step.abs().up_to(shape * LAST_STEP));
            if has_converged || steps == MOST_STEPS {
                let shape = if has_converged { shape + step } else { s.splat(f64::NAN) };
                return Shape { shape, stirling: expansion.at(shape), expansion };
            }
            shape = Shape { shape, stirling, expansion }.improved(s);
            (series, steps) = (Some(expansion), steps + 1);
        }
    }

    /// Mean and shape are orthogonal, so Q has one term for each.
    #[inline(always)]
    fn surprise<T: Real>(
        &self,
        estimate: &Estimate<T>,
        fit: &Shape<T>,
        outcome: Gap<T>,
    ) -> Surprise<T> {
        let deviance = self.deviance(outcome);
        let relative = outcome.delta[0] * estimate.mean.value().inverse();
        let for_shape =
            (deviance - estimate.spread[0]).squared() * fit.stirling.trigamma_gap.inverse();
        Surprise {
            loss: fit.shape.fma(deviance, fit.stirling.value),
            quadratic: fit.shape.fma(relative.squared(), for_shape),
        }
    }

    #[inline(always)]
    fn entropy<T: Real>(&self, estimate: &Estimate<T>, fit: &Shape<T>) -> T {
        fit.shape.fma(estimate.spread[0], fit.stirling.value)
    }

    fn other_tails(&self, predictive: &Predictive<Self>, outcome: Gap<f64>) -> Option<Tails> {
        Some(tails::gamma(predictive.fit.shape, outcome.ratio(), predictive.flattening()))
    }

    #[inline(always)]
    fn plugin_tails<T: Real>(
        &self,
        _: &Estimate<T>,
        fit: &Shape<T>,
        outcome: Gap<T>,
    ) -> Option<Tails<T>> {
        Some(tails::gamma_known_shape(fit.shape, outcome.ratio(), fit.shape.splat(0.0)))
    }

    #[inline(always)]
    fn calibrated_tails<T: Real>(
        &self,
        _: &Estimate<T>,
        fit: &Shape<T>,
        outcome: Gap<T>,
        sample: Sample<T>,
    ) -> Option<Tails<T>> {
        Some(calibrated::gamma(fit.shape, outcome.ratio(), sample))
    }

    fn has_mean(&self, mean: Point<f64>) -> bool {
        mean.value() > 0.0
    }

    fn centred(&self, x0: &[f64]) -> ([f64; 2], [f64; 2]) {
        ([x0[0], 0.0], [x0[0].ln() - x0[1], 0.0])
    }
}

impl<T: Real> Shape<T> {
    #[inline(always)]
    fn improved(&self, s: T) -> T {
        let slope = self.shape * self.stirling.trigamma_gap;
        let inverse = (slope + s - self.stirling.digamma_gap) / (slope * self.shape);
        inverse.at_least(s).at_most(s * 2.0).inverse()
    }
}

impl Univariate for Gamma {
    type Likelihood = Self;
    const STATISTIC: Statistic = Statistic::Itself;

    fn description(&self) -> Description {
        Description::new("gamma", 2, Outcomes::Continuous, "positive numbers")
    }

    fn likelihood(&self) -> Self {
        *self
    }

    fn support(&self) -> Support {
        Support::POSITIVE
    }

    #[inline(always)]
    fn carrier_of<T: Real>(&self, x: T) -> T {
        ln(x)
    }

    fn mean_of(&self, predictive: &Predictive<Self>) -> Option<f64> {
        Some(scale_mean(predictive.fit.shape, predictive))
    }

    fn named(&self, estimate: &Estimate<f64>) -> Parameters {
        let shape = Likelihood::fit(self, estimate, None).shape;
        numbers([("shape", shape), ("scale", estimate.mean.value() / shape)])
    }
}
