//! What a selector has found so far.

use std::sync::Arc;

use super::Selector;
use crate::data::key::Key;
use crate::data::run::{Run, each_in_parallel};
use crate::error::{Error, Result};
use crate::store::Predictor;
use crate::tasks::select::series::Series;
use crate::tasks::select::state::State;
use crate::tasks::select::{Profile, Selection};

/// The most series that one task ranks.
const SERIES_PER_TASK: usize = 128;

impl<K> Selector<K> {
    /// The facts about each series.
    pub fn profiles(&self) -> impl ExactSizeIterator<Item = Profile> {
        self.store.bank.states.iter().map(|series| self.candidates.state(series).profile.clone())
    }

    /// How often each label of a series occurs, in order of first appearance, unless there are too
    /// many.
    pub fn labels(&self, series: usize) -> Option<&[(Key, u64)]> {
        match self.get(series).ok()? {
            Series::Long(state) => state.labels.0.as_deref(),
            Series::Short { .. } => Some(&[]),
        }
    }

    /// The standings so far, among the candidates at the positions that `is_entered` accepts.
    pub fn selection(
        &self,
        series: usize,
        is_entered: impl Fn(usize) -> bool,
    ) -> Result<Selection> {
        self.selection_on(series, is_entered, Run::default())
    }

    /// As [`selection`](Self::selection), with the fits spread over the threads of `run`.
    pub fn selection_on(
        &self,
        series: usize,
        is_entered: impl Fn(usize) -> bool,
        run: Run<'_>,
    ) -> Result<Selection> {
        self.check_scored()?;
        self.candidates.rank(&*self.state(series)?, is_entered, run)
    }

    /// What `keep` makes of each series' selection. `is_entered` is asked of a series and a
    /// candidate.
    pub fn selections<R: Send>(
        &self,
        is_entered: impl Fn(usize, usize) -> bool + Sync,
        keep: impl Fn(Selection) -> R + Sync,
        run: Run<'_>,
    ) -> Result<Vec<R>> {
        self.check_scored()?;
        let candidates = &*self.candidates;
        let all = &self.store.bank.states;
        let per_task = (all.len() / 64).clamp(1, SERIES_PER_TASK);
        let alone = if all.len() > 1 { Run { threads: 1, ..run } } else { run };
        let kept = each_in_parallel(run, all.chunks(per_task).enumerate(), |(task, all)| {
            let each = (task * per_task..).zip(all).map(|(number, series)| {
                let is_entered = |one| is_entered(number, one);
                candidates.rank(&candidates.state(series), is_entered, alone).map(&keep)
            });
            each.collect::<Result<Vec<R>>>()
        })?;
        Ok(kept.into_iter().flatten().collect())
    }

    /// A candidate's model as it stands after a series, if it is a model and has scored every row.
    pub fn predictor(&self, series: usize, candidate: usize) -> Option<Predictor> {
        let state = self.state(series).ok().filter(|state| !state.is_weighted)?;
        let (model, own) = self.candidates.model(candidate, &state)?;
        Some(Predictor { model: model.clone(), state: own.ok()?.to_vec() })
    }

    /// Whether a candidate's model has met a row of the series that it cannot score.
    pub fn has_dropped_out(&self, series: usize, candidate: usize) -> bool {
        let Ok(state) = self.state(series) else { return false };
        let Profile { min, max, .. } = state.profile;
        self.candidates.model(candidate, &state).is_some_and(|(model, own)| {
            let supports = |x| model.predicting().is_ok_and(|own| own.supports(&[x]));
            // With weights the models see no rows, so the extremes must tell.
            if state.is_weighted { !(supports(min) && supports(max)) } else { own.is_err() }
        })
    }

    fn state(&self, series: usize) -> Result<Arc<State>> {
        self.get(series).map(|series| self.candidates.state(series))
    }

    fn check_scored(&self) -> Result<()> {
        let message =
            "the first rows were only summarised: append this to the selector that scored them";
        if self.unscored == 0 { Ok(()) } else { Err(Error::argument(message)) }
    }
}
