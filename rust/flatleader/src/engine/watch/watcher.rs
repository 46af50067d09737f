//! A model beside the estimate that its tails come from.

use std::sync::Arc;

use super::screen::Screen;
use crate::data::outputs::Outputs;
use crate::data::rows::{Chunk, Input};
use crate::data::score::{Parameters, Score};
use crate::engine::forecast::{Forecast, Laws};
use crate::engine::{Forecaster, Merge, Pass, Predict};
use crate::error::{Error, Result};
use crate::family::Description;

/// Its state is the model's own, which gives the losses and the totals, and then the [`Screen`]'s.
#[derive(Clone)]
pub(crate) struct Watcher {
    model: Arc<dyn Forecaster>,
    /// The length of the model's own state: 0 if only tails are wanted.
    scored: usize,
    screen: Screen,
}

impl Watcher {
    /// `None` for a model that has no tails, or sees to them itself.
    pub fn new(model: &Arc<dyn Forecaster>, with_losses: bool, is_robust: bool) -> Option<Self> {
        let screen = Screen::new(model.watchable()?.judge(false), is_robust);
        let scored = if with_losses { model.state_len() } else { 0 };
        Some(Self { model: model.clone(), scored, screen })
    }

    /// The same, for a state of the same layout.
    pub fn with(&self, is_robust: bool) -> Self {
        let mut other = self.clone();
        other.screen.is_robust = is_robust;
        other
    }

    /// The distribution that the tails are those of. There is none during the warm-up.
    pub fn forecast<'a>(
        &'a self,
        state: &'a [f64],
        given: &Chunk<'_>,
    ) -> Option<Result<Forecast<'a>>> {
        let (judge, judged) = self.judge(state);
        let laws = judge.predicting().filter(|_| judge.is_ready(judged))?.laws_at(judged, given);
        Some(laws.map(|laws| Forecast::new(self.description(), laws)))
    }

    fn judge<'a>(&'a self, state: &'a [f64]) -> (&'a dyn Forecaster, &'a [f64]) {
        (&*self.screen.judge, &state[self.scored..][..self.screen.judge.state_len()])
    }

    /// The model if its state is kept, and otherwise the judge.
    fn main<'a>(&'a self, state: &'a [f64]) -> (&'a dyn Forecaster, &'a [f64]) {
        if self.scored > 0 { (&*self.model, &state[..self.scored]) } else { self.judge(state) }
    }
}

impl Forecaster for Watcher {
    fn description(&self) -> &Description {
        self.model.description()
    }

    fn state_len(&self) -> usize {
        self.scored + self.screen.state_len()
    }

    fn is_state(&self, state: &[f64]) -> bool {
        let (own, screened) = state.split_at(self.scored);
        (own.is_empty() || self.model.is_state(own)) && self.screen.is_state(screened)
    }

    fn adopt(&self, unwatched: &[f64], state: &mut [f64]) {
        let (own, screened) = state.split_at_mut(self.scored);
        own.copy_from_slice(unwatched);
        if let Some(watchable) = self.model.watchable() {
            watchable.brief(own, &mut screened[..self.screen.judge.state_len()]);
        }
        self.screen.close(screened);
    }

    fn takes(&self, input: Input) -> bool {
        self.model.takes(input)
    }

    fn outputs(&self) -> &[&'static str] {
        if self.scored > 0 { self.model.outputs() } else { &["lower_tails", "upper_tails"] }
    }

    fn rows(&self, state: &[f64]) -> u64 {
        let (main, own) = self.main(state);
        main.rows(own)
    }

    fn is_ready(&self, state: &[f64]) -> bool {
        let (main, own) = self.main(state);
        main.is_ready(own)
    }

    fn feed(&self, state: &mut [f64], mut pass: Pass<'_>) -> Result<()> {
        let (own, screened) = state.split_at_mut(self.scored);
        let tails = pass.outputs.as_mut().map_or_else(Outputs::default, |all| Outputs {
            lower_tails: all.lower_tails.take(),
            upper_tails: all.upper_tails.take(),
            ..Outputs::default()
        });
        if !own.is_empty() {
            self.model.feed(own, pass.window(0..pass.rows.len()))?;
        }
        match tails.wants_tails() {
            true => self.screen.feed(screened, pass.writing(tails)),
            false => self.screen.learn(screened, pass),
        }
    }

    fn step(&self, state: &mut [f64], x: &[f64]) -> Result<f64> {
        let (own, screened) = state.split_at_mut(self.scored);
        if own.is_empty() {
            return Err(Error::argument("a model of tails alone has no losses"));
        }
        let loss = self.model.step(own, x)?;
        self.screen.step(screened, x).map(|()| loss)
    }

    fn score(&self, state: &[f64]) -> Result<Score> {
        let (main, own) = self.main(state);
        main.score(own)
    }

    fn parameters(&self, state: &[f64]) -> Parameters {
        let (main, own) = self.main(state);
        main.parameters(own)
    }

    fn merging(&self) -> Option<&dyn Merge> {
        self.model.merging().filter(|_| self.scored > 0).and(Some(self))
    }

    fn predicting(&self) -> Option<&dyn Predict> {
        self.model.predicting().filter(|_| self.scored > 0).and(Some(self))
    }
}

impl Merge for Watcher {
    /// A summary holds every outcome as it is.
    fn merge(&self, state: &mut [f64], later: &[f64]) -> Result<()> {
        let mut own = state[..self.scored].to_vec();
        self.model
            .merging()
            .map_or(Ok(()), |model| model.merge(&mut own, &later[..self.scored]))?;
        self.adopt(&own, state);
        Ok(())
    }

    fn append(&self, state: &mut [f64], later: &[f64]) {
        let (own, screened) = state.split_at_mut(self.scored);
        self.model.merging().inspect(|model| model.append(own, &later[..self.scored]));
        screened.copy_from_slice(&later[self.scored..]);
    }

    fn needs_totals(&self) -> bool {
        self.model.merging().is_some_and(Merge::needs_totals)
    }
}

impl Predict for Watcher {
    fn supports(&self, x: &[f64]) -> bool {
        self.model.predicting().is_some_and(|model| model.supports(x))
    }

    fn laws<'a>(&'a self, state: &'a [f64]) -> Result<Laws<'a>> {
        self.laws_at(state, &Chunk::NONE)
    }

    fn laws_at<'a>(&'a self, state: &'a [f64], given: &Chunk<'_>) -> Result<Laws<'a>> {
        let own = &state[..self.scored];
        self.model.predicting().map_or(Ok(Laws::new()), |model| model.laws_at(own, given))
    }
}
