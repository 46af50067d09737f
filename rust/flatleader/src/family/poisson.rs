use crate::family::univariate::prelude::*;
use crate::math::special::{Stirling, ln, log_factorial_rest};

/// Counts with P(x) = e^−μ·μ^x / x!. The statistic is x.
///
/// The loss is taken in Loader's saddle-point form, which keeps its digits for counts up to 2⁵³.
#[derive(Clone, Copy, Debug, Default)]
pub struct Poisson;

impl Likelihood for Poisson {
    type Fit<T: Real> = ();

    #[inline(always)]
    fn deviance<T: Real>(&self, gap: Gap<T>) -> T {
        gap.ratio().poisson_deviance()
    }

    #[inline(always)]
    fn fit<T: Real>(&self, _: &Estimate<T>, _: Option<&()>) {}

    #[inline(always)]
    fn surprise<T: Real>(&self, estimate: &Estimate<T>, (): &(), outcome: Gap<T>) -> Surprise<T> {
        let quadratic = outcome.delta[0].squared() * estimate.mean.value().inverse();
        Surprise { loss: self.deviance(outcome), quadratic }
    }

    #[inline(always)]
    fn natural<T: Real>(&self, mean: Point<T>) -> T {
        ln(mean.value())
    }

    #[inline(always)]
    fn conjugate(&self) -> Option<impl Conjugate> {
        Some(*self)
    }

    fn other_tails(&self, predictive: &Predictive<Self>, outcome: Gap<f64>) -> Option<Tails> {
        Some(tails::poisson_bayes(outcome.ratio(), predictive.estimate.weight))
    }

    #[inline(always)]
    fn calibrated_tails<T: Real>(
        &self,
        _: &Estimate<T>,
        (): &(),
        outcome: Gap<T>,
        sample: Sample<T>,
    ) -> Option<Tails<T>> {
        Some(conditional::poisson(outcome.ratio(), sample.size))
    }

    fn has_mean(&self, mean: Point<f64>) -> bool {
        mean.value() > 0.0
    }
}

impl Conjugate for Poisson {
    #[inline(always)]
    fn log_marginal<T: Real>(&self, estimate: &Estimate<T>) -> T {
        Stirling::at(estimate.weight * estimate.mean.value()).value
    }

    #[inline(always)]
    fn lane_tails<T: Real>(&self, _: &Estimate<T>, outcome: Gap<T>, flattening: T) -> Tails<T> {
        tails::poisson(outcome.ratio(), flattening)
    }
}

impl Univariate for Poisson {
    type Likelihood = Self;
    const STATISTIC: Statistic = Statistic::Count;

    fn description(&self) -> Description {
        Description::new("poisson", 1, Outcomes::Counts, "whole numbers from 0 to 2^53")
            .with_exact(&[Strategy::Bayes])
    }

    fn likelihood(&self) -> Self {
        *self
    }

    fn support(&self) -> Support {
        Support::NON_NEGATIVE
    }

    #[inline(always)]
    fn carrier_of<T: Real>(&self, x: T) -> T {
        log_factorial_rest(x)
    }

    fn table(&self) -> Option<&CarrierTable> {
        static TABLE: CarrierTable = CarrierTable::new();
        Some(&TABLE)
    }

    /// Half a count with no weight, which is also Jeffreys' prior.
    fn smoothing(&self, _: Strategy) -> Option<(f64, f64)> {
        Some((0.5, 0.0))
    }

    fn mean_of(&self, predictive: &Predictive<Self>) -> Option<f64> {
        Some(predictive.estimate.mean.value() + predictive.flattening())
    }

    fn nml_form(&self) -> Option<NmlForm> {
        Some(NmlForm::Poisson)
    }

    fn named(&self, estimate: &Estimate<f64>) -> Parameters {
        numbers([("mean", estimate.mean.value())])
    }
}
