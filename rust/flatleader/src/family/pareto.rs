use super::{Exponential, Scale};
use crate::error::{positive, show};
use crate::family::univariate::prelude::*;
use crate::math::special::{Ratio, ln};

/// A power law above a known scale. The statistic log(x/scale) is exponential.
#[derive(Clone, Copy, Debug)]
pub struct Pareto {
    scale: f64,
}

impl Pareto {
    /// The family whose least outcome is `scale`.
    pub fn new(scale: f64) -> Result<Self> {
        Ok(Self { scale: positive("scale", scale)? })
    }
}

impl Univariate for Pareto {
    type Likelihood = Scale;
    const STATISTIC: Statistic = Statistic::Custom;

    fn description(&self) -> Description {
        let support = format!("numbers from {} up", show(self.scale));
        Description { name: "pareto", support, ..Exponential.description() }
            .argument("scale", self.scale)
    }

    fn likelihood(&self) -> Scale {
        Scale::EXPONENTIAL
    }

    fn support(&self) -> Support {
        Support(self.scale, f64::MAX)
    }

    #[inline(always)]
    fn statistic<T: Real>(&self, x: T) -> [T; 2] {
        [Ratio::of(x, x.splat(self.scale)).ln(); 2]
    }

    #[inline(always)]
    fn carrier_of<T: Real>(&self, x: T) -> T {
        ln(x)
    }

    fn order(&self) -> Order {
        Order::Rising
    }

    fn mean_of(&self, predictive: &Predictive<Scale>) -> Option<f64> {
        let mean = predictive.estimate.mean.value();
        if predictive.strategy.is_exact() || mean >= 1.0 {
            return Some(f64::INFINITY);
        }
        let lift = 1.0 + predictive.flattening() * 2.0 * mean / (1.0 - mean).powi(2);
        Some(self.scale / (1.0 - mean) * lift)
    }

    fn named(&self, estimate: &Estimate<f64>) -> Parameters {
        numbers([("shape", estimate.mean.value().recip()), ("scale", self.scale)])
    }
}
