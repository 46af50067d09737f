use std::f64::consts::LN_2;

use super::normal::symmetric_mean;
use super::{Exponential, Scale};
use crate::error::finite;
use crate::family::univariate::prelude::*;

/// The Laplace family about a known centre. The statistic |x − loc| is exponential.
#[derive(Clone, Copy, Debug)]
pub struct Laplace {
    loc: f64,
}

impl Laplace {
    /// The family about `loc`.
    pub fn new(loc: f64) -> Result<Self> {
        Ok(Self { loc: finite("loc", loc)? })
    }
}

impl Univariate for Laplace {
    type Likelihood = Scale;
    const STATISTIC: Statistic = Statistic::Custom;

    fn description(&self) -> Description {
        Description {
            name: "laplace",
            support: "finite numbers".into(),
            ..Exponential.description()
        }
        .argument("loc", self.loc)
    }

    fn likelihood(&self) -> Scale {
        Scale::EXPONENTIAL
    }

    fn support(&self) -> Support {
        Support::REAL
    }

    #[inline(always)]
    fn statistic<T: Real>(&self, x: T) -> [T; 2] {
        [(x - self.loc).abs(); 2]
    }

    #[inline(always)]
    fn carrier_of<T: Real>(&self, x: T) -> T {
        x.splat(LN_2)
    }

    fn order(&self) -> Order {
        Order::Symmetric(self.loc)
    }

    fn mean_of(&self, predictive: &Predictive<Scale>) -> Option<f64> {
        Some(symmetric_mean(self.loc, predictive))
    }

    fn named(&self, estimate: &Estimate<f64>) -> Parameters {
        numbers([("loc", self.loc), ("scale", estimate.mean.value())])
    }
}
