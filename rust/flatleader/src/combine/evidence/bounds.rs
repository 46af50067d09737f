//! The ratio, inverted. The member with mean μ stays in while the forecasts are less than 1/α
//! times as likely as it is, that is, while n·D(μ̂ ‖ μ) < regret + log(1/α).

use crate::engine::model::Model;
use crate::error::{Error, Result};

pub(super) struct Bounds {
    /// log(1/α).
    threshold: f64,
}

impl Bounds {
    pub fn new(family: &Model, threshold: f64) -> Result<Self> {
        if family.spec().options.half_life.is_some() {
            return Err(Error::argument(
                "a confidence sequence bounds one fixed mean, so it takes no half_life",
            ));
        }
        let bounds = Self { threshold };
        bounds.at(family, &vec![0.0; family.forecaster.state_len()], 0.0)?;
        Ok(bounds)
    }

    /// A lucky forecast, or a wrong family, can make the regret negative and the set empty.
    /// A larger set is as valid, so such a regret counts as zero.
    pub fn at(&self, family: &Model, predicted: &[f64], regret: f64) -> Result<[f64; 2]> {
        family.hindsight()?.mean_bounds(predicted, regret.max(0.0) + self.threshold).ok_or_else(|| {
            Error::argument(format!(
                "a confidence sequence needs a univariate family with one unknown parameter, such \
                 as bernoulli or poisson, or the normal family, and not this {}; for other outcomes, \
                 state their bounds",
                family.description().name
            ))
        })
    }
}
