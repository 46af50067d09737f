//! A single family as it judges how extreme an outcome is.

use std::sync::Arc;

use super::Leader;
use crate::engine::state::COUNT;
use crate::engine::{Forecaster, Watchable};
use crate::family::{Family, Past, Settings};
use crate::math::tails::Tails;
use crate::math::tails::calibrated::{LEAST_FLAT, after_ties};

impl<F: Family> Watchable for Leader<F> {
    fn is_calibrated(&self) -> bool {
        self.memory.is_some()
    }

    fn judge(&self, with_losses: bool) -> Arc<dyn Forecaster> {
        // A fixed member estimates nothing, so its own tails are exact.
        let calibration = self.memory.filter(|_| self.about.parameters > 0);
        let skips_losses = calibration.is_some() && !with_losses;
        self.under(Settings { calibration, skips_losses, ..self.settings.clone() })
    }

    fn warm_up_left(&self, state: &[f64]) -> u64 {
        match self.is_ready(state) {
            true => 0,
            false => (self.settings.warmup.max(LEAST_FLAT) - state[COUNT]) as u64,
        }
    }

    fn break_tails(&self, state: &[f64], x: f64) -> Option<Tails> {
        (!self.is_ready(state) && self.family.supports(&[x])).then_some(())?;
        let mut later = self.seen(state).to_vec();
        self.family.observe(&mut later, &[x]).then_some(())?;
        (!self.family.is_degenerate(Past::of(&later))).then_some(())?;
        let far = after_ties(state[COUNT]);
        Some(match self.family.lies_above(self.seen(state), &[x]) {
            Some(is_upper) => Tails::from_far(is_upper, far),
            None => Tails { lower: far, upper: far },
        })
    }
}
