use super::exponential::{Scale, scale_mean};
use super::{Exponential, Gamma};
use crate::error::positive;
use crate::family::univariate::prelude::*;
use crate::math::special::{Stirling, ln};

/// The gamma family with a known shape. The statistic is x.
#[derive(Clone, Copy, Debug)]
pub struct GammaScale {
    shape: f64,
    log_normaliser: f64,
}

impl GammaScale {
    /// The family with this shape.
    pub fn new(shape: f64) -> Result<Self> {
        Ok(Self { shape: positive("shape", shape)?, log_normaliser: Stirling::at(shape).value })
    }
}

impl Likelihood for GammaScale {
    type Fit<T: Real> = ();

    #[inline(always)]
    fn deviance<T: Real>(&self, gap: Gap<T>) -> T {
        Gamma.deviance(gap) * self.shape
    }

    #[inline(always)]
    fn fit<T: Real>(&self, _: &Estimate<T>, _: Option<&()>) {}

    #[inline(always)]
    fn surprise<T: Real>(&self, estimate: &Estimate<T>, (): &(), outcome: Gap<T>) -> Surprise<T> {
        let relative = outcome.delta[0] * estimate.mean.value().inverse();
        Surprise { loss: self.deviance(outcome), quadratic: relative.squared() * self.shape }
    }

    #[inline(always)]
    fn conjugate(&self) -> Option<impl Conjugate> {
        Some(Scale { shape: self.shape })
    }

    fn other_tails(&self, predictive: &Predictive<Self>, outcome: Gap<f64>) -> Option<Tails> {
        Some(tails::gamma_bayes(self.shape, outcome.ratio(), predictive.estimate.weight))
    }

    #[inline(always)]
    fn calibrated_tails<T: Real>(
        &self,
        _: &Estimate<T>,
        (): &(),
        outcome: Gap<T>,
        sample: Sample<T>,
    ) -> Option<Tails<T>> {
        Some(tails::gamma_bayes(sample.size.splat(self.shape), outcome.ratio(), sample.size))
    }

    fn has_mean(&self, mean: Point<f64>) -> bool {
        mean.value() > 0.0
    }
}

impl Univariate for GammaScale {
    type Likelihood = Self;
    const STATISTIC: Statistic = Statistic::Itself;

    fn description(&self) -> Description {
        Description { parameters: 1, exact: Exponential.description().exact, ..Gamma.description() }
            .argument("shape", self.shape)
    }

    fn likelihood(&self) -> Self {
        *self
    }

    fn support(&self) -> Support {
        Support::POSITIVE
    }

    #[inline(always)]
    fn carrier_of<T: Real>(&self, x: T) -> T {
        ln(x) + self.log_normaliser
    }

    fn mean_of(&self, predictive: &Predictive<Self>) -> Option<f64> {
        Some(scale_mean(self.shape, predictive))
    }

    fn nml_form(&self) -> Option<NmlForm> {
        Some(NmlForm::Gamma { shape: self.shape })
    }

    fn named(&self, estimate: &Estimate<f64>) -> Parameters {
        numbers([("shape", self.shape), ("scale", estimate.mean.value() / self.shape)])
    }
}
