use super::Poisson;
use super::negative_binomial::Failures;
use crate::family::univariate::prelude::*;

/// Counts 0, 1, … with P(x) = μ^x / (μ + 1)^(x + 1): the negative binomial with r = 1.
#[derive(Clone, Copy, Debug, Default)]
pub struct Geometric;

impl Univariate for Geometric {
    type Likelihood = Failures;
    const STATISTIC: Statistic = Statistic::Count;

    fn description(&self) -> Description {
        Description { name: "geometric", ..Poisson.description() }
    }

    fn likelihood(&self) -> Failures {
        Failures { r: 1.0 }
    }

    fn support(&self) -> Support {
        Support::NON_NEGATIVE
    }

    #[inline(always)]
    fn carrier_of<T: Real>(&self, x: T) -> T {
        self.likelihood().carrier(x)
    }

    fn table(&self) -> Option<&CarrierTable> {
        static TABLE: CarrierTable = CarrierTable::new();
        Some(&TABLE)
    }

    fn smoothing(&self, strategy: Strategy) -> Option<(f64, f64)> {
        Poisson.smoothing(strategy)
    }

    fn mean_of(&self, predictive: &Predictive<Failures>) -> Option<f64> {
        Some(self.likelihood().expected(predictive))
    }

    fn nml_form(&self) -> Option<NmlForm> {
        Some(NmlForm::NegativeBinomial { r: 1.0 })
    }

    fn named(&self, estimate: &Estimate<f64>) -> Parameters {
        Poisson.named(estimate)
    }
}
