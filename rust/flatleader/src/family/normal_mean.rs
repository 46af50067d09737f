use super::Normal;
use crate::error::positive;
use crate::family::univariate::prelude::*;
use crate::math::special::{LN_TAU, ln};

/// The normal family with a known standard deviation. The statistic is x.
#[derive(Clone, Copy, Debug)]
pub struct NormalMean {
    sd: f64,
    log_normaliser: f64,
}

impl NormalMean {
    /// The family with this standard deviation.
    pub fn new(sd: f64) -> Result<Self> {
        Ok(Self { sd: positive("sd", sd)?, log_normaliser: sd.ln() + 0.5 * LN_TAU })
    }
}

impl Likelihood for NormalMean {
    type Fit<T: Real> = ();

    #[inline(always)]
    fn deviance<T: Real>(&self, gap: Gap<T>) -> T {
        (gap.delta[0] * self.sd.recip()).squared() * 0.5
    }

    #[inline(always)]
    fn fit<T: Real>(&self, _: &Estimate<T>, _: Option<&()>) {}

    #[inline(always)]
    fn surprise<T: Real>(&self, _: &Estimate<T>, (): &(), outcome: Gap<T>) -> Surprise<T> {
        let loss = self.deviance(outcome);
        Surprise { loss, quadratic: loss * 2.0 }
    }

    #[inline(always)]
    fn conjugate(&self) -> Option<impl Conjugate> {
        Some(*self)
    }

    fn other_tails(&self, predictive: &Predictive<Self>, outcome: Gap<f64>) -> Option<Tails> {
        let sd = self.sd * (1.0 + predictive.estimate.weight.recip()).sqrt();
        Some(tails::normal_known_sd(outcome.delta[0] / sd, 0.0))
    }

    #[inline(always)]
    fn calibrated_tails<T: Real>(
        &self,
        _: &Estimate<T>,
        (): &(),
        outcome: Gap<T>,
        sample: Sample<T>,
    ) -> Option<Tails<T>> {
        Some(calibrated::normal_mean(outcome.delta[0] / self.sd, sample.size))
    }

    fn has_mean(&self, _: Point<f64>) -> bool {
        true
    }
}

impl Conjugate for NormalMean {
    #[inline(always)]
    fn log_marginal<T: Real>(&self, estimate: &Estimate<T>) -> T {
        ln(estimate.weight) * -0.5
    }

    #[inline(always)]
    fn lane_tails<T: Real>(&self, _: &Estimate<T>, outcome: Gap<T>, flattening: T) -> Tails<T> {
        tails::normal_known_sd(outcome.delta[0] / self.sd, flattening)
    }
}

impl Univariate for NormalMean {
    type Likelihood = Self;
    const STATISTIC: Statistic = Statistic::Itself;

    fn description(&self) -> Description {
        Description { parameters: 1, ..Normal.description() }.argument("sd", self.sd)
    }

    fn likelihood(&self) -> Self {
        *self
    }

    fn support(&self) -> Support {
        Support::REAL
    }

    #[inline(always)]
    fn carrier_of<T: Real>(&self, x: T) -> T {
        x.splat(self.log_normaliser)
    }

    fn mean_of(&self, predictive: &Predictive<Self>) -> Option<f64> {
        Some(predictive.estimate.mean.value())
    }

    fn nml_form(&self) -> Option<NmlForm> {
        Some(NmlForm::Normal { sd: self.sd })
    }

    fn named(&self, estimate: &Estimate<f64>) -> Parameters {
        numbers([("mean", estimate.mean.value()), ("sd", self.sd)])
    }
}
