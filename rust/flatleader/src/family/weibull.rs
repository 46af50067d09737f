use super::exponential::nonzero_with;
use super::{Exponential, Scale};
use crate::error::positive;
use crate::family::univariate::prelude::*;
use crate::math::special::{Ratio, Stirling, exp, ln};

/// The Weibull family with a known shape. The statistic x^shape is exponential, and must lie
/// within the range of `f64`.
#[derive(Clone, Copy, Debug)]
pub struct Weibull {
    shape: f64,
    log_shape: f64,
}

impl Weibull {
    /// The family with this shape.
    pub fn new(shape: f64) -> Result<Self> {
        Ok(Self { shape: positive("shape", shape)?, log_shape: shape.ln() })
    }
}

impl Univariate for Weibull {
    type Likelihood = Scale;
    const STATISTIC: Statistic = Statistic::Custom;

    fn description(&self) -> Description {
        Description {
            name: "weibull",
            support: "positive numbers".into(),
            ..Exponential.description()
        }
        .argument("shape", self.shape)
    }

    fn likelihood(&self) -> Scale {
        Scale::EXPONENTIAL
    }

    fn support(&self) -> Support {
        Support::POSITIVE
    }

    #[inline(always)]
    fn statistic<T: Real>(&self, x: T) -> [T; 2] {
        [nonzero_with(exp(ln(x) * self.shape), x); 2]
    }

    #[inline(always)]
    fn carrier_of<T: Real>(&self, x: T) -> T {
        ln(x) * (1.0 - self.shape) - self.log_shape
    }

    fn order(&self) -> Order {
        Order::Rising
    }

    fn mean_of(&self, predictive: &Predictive<Scale>) -> Option<f64> {
        let (power, weight) = (self.shape.recip(), predictive.estimate.weight);
        let log_lift = match weight - power {
            _ if !predictive.strategy.is_exact() => {
                (predictive.flattening() * power * (power + 1.0)).ln_1p()
            }
            ..=0.0 => f64::INFINITY,
            // log(N^p·Γ(N − p)/Γ(N)).
            rest => {
                Ratio { excess: -power, ..Ratio::of(rest, weight) }.poisson_deviance()
                    + Stirling::at(rest).value
                    - Stirling::at(weight).value
            }
        };
        Some(
            (power * predictive.estimate.mean.value().ln() + libm::lgamma(power + 1.0) + log_lift)
                .exp(),
        )
    }

    fn named(&self, estimate: &Estimate<f64>) -> Parameters {
        numbers([("shape", self.shape), ("scale", estimate.mean.value().powf(self.shape.recip()))])
    }
}
