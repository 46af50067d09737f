//! A single family as a [`Forecaster`].

use std::sync::Arc;

use super::Leader;
use crate::data::score::{Parameters, Score};
use crate::engine::forecast::{Fitted, Laws};
use crate::engine::state::{self, COUNT, MISSING, TOTALS};
use crate::engine::{Forecaster, Hindsight, LogDensity, Merge, Pass, Predict, Watchable};
use crate::error::{Error, Result};
use crate::family::{Description, Family, NmlForm, Past, Settings};

impl<F: Family> Forecaster for Leader<F> {
    fn description(&self) -> &Description {
        &self.about
    }

    fn state_len(&self) -> usize {
        TOTALS + self.summary_len * if self.settings.decay.is_some() { 2 } else { 1 }
    }

    fn is_state(&self, state: &[f64]) -> bool {
        let is_summary = |summary: &[f64]| {
            (summary[0] > 0.0) == (state[COUNT] > 0.0) && self.family.is_summary(summary)
        };
        state::is_finite(state)
            && state::has_valid_counts(state)
            && state[TOTALS] == state[COUNT]
            && state[TOTALS..].chunks(self.summary_len).all(is_summary)
    }

    fn rows(&self, state: &[f64]) -> u64 {
        state::rows(state)
    }

    #[inline]
    fn is_ready(&self, state: &[f64]) -> bool {
        let past = self.settings.with_start(self.seen(state));
        state[COUNT] >= self.settings.warmup
            && past.weight() > 0.0
            && !self.family.is_degenerate(past)
    }

    fn step(&self, state: &mut [f64], x: &[f64]) -> Result<f64> {
        if let (true, &[x], Some(kernels)) = (self.is_plain, x, self.family.blocks())
            && state::sum(state) != 0.0
            && let Some(found) =
                kernels.step(&mut state[TOTALS..], self.settings.start.as_deref(), x)
        {
            state[COUNT] += 1.0;
            state::add(state, found.regret);
            return Ok(found.loss);
        }
        self.general_step(state, x)
    }

    fn feed(&self, state: &mut [f64], pass: Pass<'_>) -> Result<()> {
        super::blocks::feed(self, state, pass)
    }

    fn score(&self, state: &[f64]) -> Result<Score> {
        self.totals(state)
    }

    fn parameters(&self, state: &[f64]) -> Parameters {
        if state[COUNT] > 0.0 { self.family.parameters(self.seen(state)) } else { Vec::new() }
    }

    fn for_losses(&self) -> Option<Arc<dyn Forecaster>> {
        Some(self.under(Settings { skips_totals: true, ..self.settings.clone() }))
    }

    fn merging(&self) -> Option<&dyn Merge> {
        Some(self)
    }

    fn hindsight(&self) -> Option<&dyn Hindsight> {
        Some(self)
    }

    fn predicting(&self) -> Option<&dyn Predict> {
        Some(self)
    }

    fn watchable(&self) -> Option<&dyn Watchable> {
        self.about.is_ordered().then_some(self)
    }
}

impl<F: Family> Merge for Leader<F> {
    fn merge(&self, state: &mut [f64], later: &[f64]) -> Result<()> {
        let (seen, recent) = state[TOTALS..].split_at_mut(self.summary_len);
        let (later_seen, later_recent) = later[TOTALS..].split_at(self.summary_len);
        self.family.merge(seen, later_seen);
        if let Some(decay) = self.settings.decay {
            self.family.discount(recent, decay.powf(later[COUNT]));
            self.family.merge(recent, later_recent);
        }
        state[COUNT] += later[COUNT];
        state[MISSING] += later[MISSING];
        if state::is_finite(state) { Ok(()) } else { Err(Error::Range(self.about.name.into())) }
    }

    fn append(&self, state: &mut [f64], later: &[f64]) {
        state::append(state, later);
    }
}

impl<F: Family> Hindsight for Leader<F> {
    fn best_member<'a>(&'a self, state: &'a [f64]) -> Option<LogDensity<'a>> {
        let (family, past) = (&*self.family, Past::of(self.seen(state)));
        (past.weight() > 0.0 && !family.is_degenerate(past)).then_some(())?;
        let fit = family.fit(past, None)?;
        let loss = move |x: &[f64]| family.surprise(past, &fit, x).loss + family.carrier(x);
        Some(Box::new(move |x| if family.supports(x) { -loss(x) } else { f64::NEG_INFINITY }))
    }

    fn mean_bounds(&self, state: &[f64], slack: f64) -> Option<[f64; 2]> {
        self.family.mean_bounds(self.seen(state), slack)
    }

    fn nml(&self) -> Option<NmlForm> {
        self.family.nml()
    }
}

impl<F: Family> Predict for Leader<F> {
    fn laws<'a>(&'a self, state: &'a [f64]) -> Result<Laws<'a>> {
        let past = self.settings.past(&state[TOTALS..]);
        let fit =
            self.family.fit(past, None).ok_or_else(|| Error::Range(self.about.name.into()))?;
        Ok(vec![(
            0.0,
            Box::new(Fitted::new(&*self.family, &self.about, &self.settings, past, fit)),
        )])
    }

    fn supports(&self, x: &[f64]) -> bool {
        self.family.supports(x)
    }
}
