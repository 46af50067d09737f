use super::exponential::nonzero_with;
use super::normal::symmetric_mean;
use super::{Normal, Scale};
use crate::error::finite;
use crate::family::univariate::prelude::*;

/// The normal family with a known mean. The statistic (x − mean)² is gamma with shape ½.
#[derive(Clone, Copy, Debug)]
pub struct NormalVariance {
    mean: f64,
}

impl NormalVariance {
    /// The family with this mean.
    pub fn new(mean: f64) -> Result<Self> {
        Ok(Self { mean: finite("mean", mean)? })
    }
}

impl Univariate for NormalVariance {
    type Likelihood = Scale;
    const STATISTIC: Statistic = Statistic::Custom;

    fn description(&self) -> Description {
        Description { parameters: 1, ..Normal.description() }.argument("mean", self.mean)
    }

    fn likelihood(&self) -> Scale {
        Scale { shape: 0.5 }
    }

    fn support(&self) -> Support {
        Support::REAL
    }

    #[inline(always)]
    fn statistic<T: Real>(&self, x: T) -> [T; 2] {
        [nonzero_with((x - self.mean).squared(), x - self.mean); 2]
    }

    #[inline(always)]
    fn carrier_of<T: Real>(&self, x: T) -> T {
        Normal.carrier_of(x)
    }

    fn order(&self) -> Order {
        Order::Symmetric(self.mean)
    }

    fn mean_of(&self, predictive: &Predictive<Scale>) -> Option<f64> {
        Some(symmetric_mean(self.mean, predictive))
    }

    fn named(&self, estimate: &Estimate<f64>) -> Parameters {
        numbers([("mean", self.mean), ("sd", estimate.mean.value().sqrt())])
    }
}
