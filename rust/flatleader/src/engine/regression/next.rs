//! The forecast of a row that has not come yet, at any outcome.

use rand::RngCore;

use super::carriers::Carriers;
use super::estimate::{Estimate, Prediction};
use crate::engine::forecast::Law;
use crate::error::{Error, Result, show};
use crate::math::tails::Tails;

pub(super) struct Next<'a> {
    pub prediction: Prediction,
    /// The estimate and the grid of dispersions, if its tails are those for alerts.
    pub judged: Option<(Estimate, &'a [f64])>,
}

impl Law for Next<'_> {
    fn log_density(&self, x: &[f64]) -> f64 {
        if self.prediction.member.supports(x[0]) {
            (-self.prediction.loss(x[0], &mut Carriers::default())).max(f64::NEG_INFINITY)
        } else {
            f64::NEG_INFINITY
        }
    }

    fn range(&self) -> Option<[f64; 2]> {
        Some(self.prediction.member.range())
    }

    fn tails(&self, x: f64) -> Result<Tails> {
        if !self.prediction.member.supports(x) {
            return Ok(Tails::from_far(x > self.prediction.member.range()[0], f64::NEG_INFINITY));
        }
        let tails = self.judged.map_or_else(
            || self.prediction.tails_at(x),
            |(estimate, grid)| estimate.calibrated(grid, x),
        );
        if (tails.lower + tails.upper).is_nan() {
            return Err(Error::argument(format!(
                "64-bit floats cannot carry the tails at {}",
                show(x)
            )));
        }
        Ok(tails)
    }

    fn mean(&self) -> Option<Vec<f64>> {
        Some(vec![self.prediction.expected()])
    }

    fn may_lack_mean(&self) -> bool {
        false
    }

    fn sample(&self, _: &mut dyn RngCore) -> Option<Vec<f64>> {
        None
    }
}
