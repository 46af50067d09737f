//! The ratio, inverted. The member with mean μ stays in while the forecasts are less than 1/α
//! times as likely as it is, that is, while n·D(μ̂ ‖ μ) < regret + log(1/α).

use crate::engine::model::Model;
use crate::error::{Error, Result, show};

pub(super) struct Bounds {
    /// log(1/α).
    threshold: f64,
}

impl Bounds {
    pub fn new(family: &Model, level: f64) -> Result<Self> {
        if !(level > 0.0 && level < 1.0) {
            let level = show(level);
            return Err(Error::argument(format!("level must lie between 0 and 1, not {level}")));
        }
        if family.spec().options.half_life.is_some() {
            return Err(Error::argument(
                "a confidence sequence bounds one fixed mean, so it takes no half_life",
            ));
        }
        let bounds = Self { threshold: -(-level).ln_1p() };
        bounds.at(family, &vec![0.0; family.forecaster.state_len()], 0.0)?;
        Ok(bounds)
    }

    /// A lucky forecast, or a wrong family, can make the regret negative and the set empty.
    /// A larger set is as valid, so such a regret counts as zero.
    pub fn at(&self, family: &Model, predicted: &[f64], regret: f64) -> Result<[f64; 2]> {
        family.hindsight()?.mean_bounds(predicted, regret.max(0.0) + self.threshold).ok_or_else(|| {
            Error::argument(format!(
                "a confidence sequence needs a univariate family with one unknown parameter, such \
                 as bernoulli, poisson or a normal with a known sd, and not this {}",
                family.description().name
            ))
        })
    }
}
