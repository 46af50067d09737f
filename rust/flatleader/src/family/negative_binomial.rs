use super::Poisson;
use super::exponential::scale_mean;
use crate::error::positive;
use crate::family::univariate::prelude::*;
use crate::math::special::{Ratio, Stirling, log_beta_rest, log_factorial_rest};

/// Counts with mean μ and variance μ + μ²/r, for a known r. The statistic is x.
///
/// For an unknown r, see [`Model::negative_binomial`](crate::Model::negative_binomial).
#[derive(Clone, Debug)]
pub struct NegativeBinomial {
    failures: Failures,
    table: CarrierTable,
}

impl NegativeBinomial {
    /// The family with this r, which need not be whole.
    pub fn new(r: f64) -> Result<Self> {
        Ok(Self { failures: Failures { r: positive("r", r)? }, table: CarrierTable::new() })
    }
}

/// The likelihood of the failures before the r-th success.
#[derive(Clone, Copy, Debug)]
pub struct Failures {
    pub(crate) r: f64,
}

impl Likelihood for Failures {
    type Fit<T: Real> = ();

    // The textbook form is a difference that cancels for μ ≫ r. This is the binomial deviance of
    // x failures and r successes in x + r trials, whose two terms are positive.
    #[inline(always)]
    fn deviance<T: Real>(&self, gap: Gap<T>) -> T {
        let counts = gap.ratio();
        let per_trial = (counts.bottom + self.r).inverse();
        let (trials, excess) =
            ((counts.top + self.r) * per_trial, counts.excess * per_trial * self.r);
        let failures = Ratio { bottom: trials * counts.bottom, excess, ..counts };
        let successes =
            Ratio { top: trials.splat(self.r), bottom: trials * self.r, excess: -excess, ..counts };
        failures.poisson_deviance() + successes.poisson_deviance()
    }

    #[inline(always)]
    fn fit<T: Real>(&self, _: &Estimate<T>, _: Option<&()>) {}

    #[inline(always)]
    fn surprise<T: Real>(&self, estimate: &Estimate<T>, (): &(), outcome: Gap<T>) -> Surprise<T> {
        let mean = estimate.mean.value();
        let quadratic = outcome.delta[0].squared() * (mean + self.r).inverse() * self.r / mean;
        Surprise { loss: self.deviance(outcome), quadratic }
    }

    #[inline(always)]
    fn natural<T: Real>(&self, mean: Point<T>) -> T {
        Ratio::of(mean.value(), mean.value() + self.r).ln()
    }

    #[inline(always)]
    fn conjugate(&self) -> Option<impl Conjugate> {
        Some(*self)
    }

    fn other_tails(&self, predictive: &Predictive<Self>, outcome: Gap<f64>) -> Option<Tails> {
        Some(tails::negative_binomial_bayes(self.r, outcome.ratio(), predictive.estimate.weight))
    }

    #[inline(always)]
    fn calibrated_tails<T: Real>(
        &self,
        _: &Estimate<T>,
        (): &(),
        outcome: Gap<T>,
        sample: Sample<T>,
    ) -> Option<Tails<T>> {
        Some(conditional::negative_binomial(
            sample.size.splat(self.r),
            outcome.ratio(),
            sample.size,
        ))
    }

    fn has_mean(&self, mean: Point<f64>) -> bool {
        mean.value() > 0.0
    }
}

impl Conjugate for Failures {
    #[inline(always)]
    fn log_marginal<T: Real>(&self, estimate: &Estimate<T>) -> T {
        log_beta_rest(estimate.weight * estimate.mean.value(), estimate.weight * self.r)
    }

    #[inline(always)]
    fn lane_tails<T: Real>(&self, _: &Estimate<T>, outcome: Gap<T>, flattening: T) -> Tails<T> {
        tails::negative_binomial(flattening.splat(self.r), outcome.ratio(), flattening)
    }
}

impl Failures {
    /// The mean of a forecast.
    pub(super) fn expected(self, predictive: &Predictive<Self>) -> f64 {
        scale_mean(self.r, predictive) + predictive.flattening()
    }

    /// −log P(x) under the member whose mean is x.
    #[inline(always)]
    pub(crate) fn carrier<T: Real>(self, x: T) -> T {
        let r = x.splat(self.r);
        log_factorial_rest(x) + Stirling::at(r).value - Stirling::at(x + r).value
    }
}

impl Univariate for NegativeBinomial {
    type Likelihood = Failures;
    const STATISTIC: Statistic = Statistic::Count;

    fn description(&self) -> Description {
        Description { name: "negative_binomial", ..Poisson.description() }
            .argument("r", self.failures.r)
    }

    fn likelihood(&self) -> Failures {
        self.failures
    }

    fn support(&self) -> Support {
        Support::NON_NEGATIVE
    }

    #[inline(always)]
    fn carrier_of<T: Real>(&self, x: T) -> T {
        self.failures.carrier(x)
    }

    fn table(&self) -> Option<&CarrierTable> {
        Some(&self.table)
    }

    fn smoothing(&self, strategy: Strategy) -> Option<(f64, f64)> {
        Poisson.smoothing(strategy)
    }

    fn mean_of(&self, predictive: &Predictive<Failures>) -> Option<f64> {
        Some(self.failures.expected(predictive))
    }

    fn nml_form(&self) -> Option<NmlForm> {
        Some(NmlForm::NegativeBinomial { r: self.failures.r })
    }

    fn named(&self, estimate: &Estimate<f64>) -> Parameters {
        numbers([("mean", estimate.mean.value()), ("r", self.failures.r)])
    }
}
