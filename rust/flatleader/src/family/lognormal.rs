use super::Normal;
use crate::family::univariate::prelude::*;

/// Positive numbers whose logarithm is normal. The statistic is (log x, log² x).
#[derive(Clone, Copy, Debug, Default)]
pub struct LogNormal;

impl Univariate for LogNormal {
    type Likelihood = Normal;
    const STATISTIC: Statistic = Statistic::Logarithm;

    fn description(&self) -> Description {
        Description {
            name: "lognormal",
            support: "positive numbers".into(),
            ..Normal.description()
        }
    }

    fn likelihood(&self) -> Normal {
        Normal
    }

    fn support(&self) -> Support {
        Support::POSITIVE
    }

    #[inline(always)]
    fn carrier_of<T: Real>(&self, x: T) -> T {
        Normal.carrier_of(x)
    }

    fn mean_of(&self, predictive: &Predictive<Normal>) -> Option<f64> {
        let variance = predictive.estimate.spread[0];
        let lift = 1.0 + predictive.flattening() * variance * (3.0 + variance / 2.0);
        let mean = (predictive.estimate.mean.value() + variance / 2.0).exp() * lift;
        Some(if predictive.strategy.is_exact() { f64::INFINITY } else { mean })
    }

    fn named(&self, estimate: &Estimate<f64>) -> Parameters {
        numbers([("mu", estimate.mean.value()), ("sigma", estimate.spread[0].sqrt())])
    }
}
