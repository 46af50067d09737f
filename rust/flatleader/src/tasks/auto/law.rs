//! A mixture as the [`Law`] of a predictor's next outcome.

use rand::RngCore;

use super::mixture::Mixture;
use crate::engine::forecast::Law;
use crate::error::Result;
use crate::math::tails::Tails;

impl Law for Mixture {
    fn log_density(&self, x: &[f64]) -> f64 {
        if x[0].is_finite() {
            -self.loss(x[0], self.likelihoods(x[0]).total)
        } else {
            f64::NEG_INFINITY
        }
    }

    fn range(&self) -> Option<[f64; 2]> {
        Some(self.range())
    }

    fn is_whole(&self) -> bool {
        self.support.is_whole
    }

    fn tails(&self, x: f64) -> Result<Tails> {
        let [least, greatest] = self.range();
        if x < least || x > greatest || x.is_infinite() || (x == least && !self.support.has_atom())
        {
            return Ok(Tails::from_far(x > least, f64::NEG_INFINITY));
        }
        let [lower, upper] = self.tails(x);
        // Near 1, the digits of a probability are in the other tail.
        let beyond = if self.support.is_whole && x < greatest {
            self.tails(x + 1.0)[1]
        } else if x == least {
            1.0 - lower
        } else if x < greatest {
            upper
        } else {
            0.0
        };
        Ok(Tails {
            lower: if beyond < 1e-3 { (-beyond).ln_1p() } else { lower.ln() },
            upper: upper.ln(),
        })
    }

    fn mean(&self) -> Option<Vec<f64>> {
        Some(vec![self.mean])
    }

    fn may_lack_mean(&self) -> bool {
        false
    }

    fn sample(&self, _: &mut dyn RngCore) -> Option<Vec<f64>> {
        None
    }
}
