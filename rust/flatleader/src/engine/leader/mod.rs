//! One family under one strategy, an outcome at a time. This is the reference that the vector
//! kernels must agree with, and the path for whatever they leave.
//!
//! `step` forecasts, scores and learns one outcome. `totals` turns the running sum into a score. `forecaster`
//! and `rows` offer both to the rest of the engine.

mod blocks;
mod forecaster;
mod rows;
mod step;
mod totals;

use super::Forecaster;
use super::state::TOTALS;
use crate::error::Result;
use crate::family::{Description, Family, Settings};
use crate::method::options::Options;
use crate::method::strategy::Strategy;

pub(crate) struct Leader<F> {
    family: F,
    about: Description,
    settings: Settings,
    summary_len: usize,
    /// The least total loss before any outcome, if the first outcome is predicted.
    opening: f64,
}

impl<F: Family> Leader<F> {
    pub fn new(mut family: F, options: &Options) -> Result<Self> {
        family.prepare(options)?;
        let about = family.describe();
        let settings = Settings::new(&family, &about, options)?;
        Ok(Self::from_parts(family, about, settings))
    }

    pub fn with_defaults(family: F) -> Self {
        let about = family.describe();
        let settings = Settings::by_default(&family, &about, Strategy::default());
        Self::from_parts(family, about, settings)
    }

    /// This compiles the family's kernels. Rust shares a generic function between crates only if it
    /// is never inlined, so users' crates do not compile those of the built-in families again.
    #[inline(never)]
    pub fn into_forecaster(self) -> std::sync::Arc<dyn Forecaster> {
        std::sync::Arc::new(self)
    }

    fn from_parts(family: F, about: Description, settings: Settings) -> Self {
        let summary_len = family.summary_len();
        let mut leader = Self { family, about, settings, summary_len, opening: 0.0 };
        let fresh = vec![0.0; leader.state_len()];
        if !leader.settings.sums_losses() && leader.is_ready(&fresh) {
            leader.opening = leader.least_pooled(&fresh);
        }
        leader
    }

    fn seen<'a>(&self, state: &'a [f64]) -> &'a [f64] {
        &state[TOTALS..TOTALS + self.summary_len]
    }
}
