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
mod watchable;

use std::sync::Arc;

use super::Forecaster;
use super::state::TOTALS;
use crate::error::Result;
use crate::family::{Description, Family, Memory, Settings};
use crate::method::options::Options;
use crate::method::strategy::Strategy;

pub(crate) struct Leader<F> {
    family: Arc<F>,
    about: Arc<Description>,
    settings: Settings,
    /// What calibrates its judge's tails. An explicit strategy has none, and keeps its own.
    memory: Option<Memory>,
    summary_len: usize,
    /// Whether it is the flattened strategy, with nothing forgotten.
    is_plain: bool,
    /// The least total loss before any outcome, if the first outcome is predicted.
    opening: f64,
}

impl<F: Family> Leader<F> {
    pub fn new(mut family: F, options: &Options) -> Result<Self> {
        family.prepare(options)?;
        let about = family.describe();
        let settings = Settings::new(&family, &about, options)?;
        Ok(Self::from_parts(family, about, settings, options))
    }

    pub fn with_defaults(family: F) -> Self {
        let about = family.describe();
        let settings = Settings::by_default(&family, &about, Strategy::default());
        Self::from_parts(family, about, settings, &Options::default())
    }

    /// This compiles the family's kernels. Rust shares a generic function between crates only if it
    /// is never inlined, so users' crates do not compile those of the built-in families again.
    #[inline(never)]
    pub fn into_forecaster(self) -> Arc<dyn Forecaster> {
        Arc::new(self)
    }

    fn from_parts(family: F, about: Description, settings: Settings, options: &Options) -> Self {
        let (summary_len, family) = (family.summary_len(), Arc::new(family));
        let start = options.start.as_ref().map_or(0.0, |start| start.n0);
        let memory = Memory { decay: settings.decay.unwrap_or(1.0), start };
        let memory = options.strategy.is_none().then_some(memory);
        let is_plain = settings.strategy == Strategy::Flattened && settings.decay.is_none();
        let about = Arc::new(about);
        let mut leader =
            Self { family, about, settings, memory, summary_len, is_plain, opening: 0.0 };
        let fresh = vec![0.0; leader.state_len()];
        if !leader.settings.sums_losses() && leader.is_ready(&fresh) {
            leader.opening = leader.least_pooled(&fresh);
        }
        leader
    }

    fn under(&self, settings: Settings) -> Arc<dyn Forecaster> {
        Arc::new(Self { family: self.family.clone(), about: self.about.clone(), settings, ..*self })
    }

    fn seen<'a>(&self, state: &'a [f64]) -> &'a [f64] {
        &state[TOTALS..TOTALS + self.summary_len]
    }
}
