//! Numbered series of one model, in one array.

use super::dispatch::{self, Batch};
use super::{Cell, Predictor};
use crate::data::outputs::Outputs;
use crate::data::run::{Run, each_in_parallel};
use crate::data::score::{Parameters, Score};
use crate::engine::model::Model;
use crate::error::{Error, Result};

/// The most bytes in the states of all series together: 4 GiB.
const MOST_BYTES: u64 = 1 << 32;

/// Independent series of one model, numbered from 0. It grows to hold any series that it is fed.
///
/// A call costs in proportion to its batch, however many series there are. Any error leaves the
/// bank as it was. The states of all series together are limited to 4 GiB.
#[derive(Clone, Debug, PartialEq)]
pub struct Bank<C: Cell = f64> {
    pub(crate) model: Model<C>,
    pub(crate) states: Vec<C>,
}

impl Bank {
    /// A copy of one series. One that the bank does not hold has seen nothing.
    pub fn predictor(&self, series: usize) -> Predictor {
        let copy = |state: &[f64]| Predictor { model: self.model.clone(), state: state.to_vec() };
        self.state(series).map_or_else(|| self.model.predictor(), copy)
    }
}

impl<C: Cell> Bank<C> {
    /// A bank of no series.
    pub fn new(model: Model<C>) -> Self {
        Self { model, states: Vec::new() }
    }

    /// The model that it forecasts with.
    pub fn model(&self) -> &Model<C> {
        self.model.plain()
    }

    /// The number of series.
    pub fn len(&self) -> usize {
        self.states.len() / self.model.forecaster.state_len()
    }

    /// Whether there is no series.
    pub fn is_empty(&self) -> bool {
        self.states.is_empty()
    }

    /// Scores and learns every group. An error names the earliest row that cannot be scored.
    pub fn feed(&mut self, batch: Batch<'_>, outputs: Outputs<'_>) -> Result<()> {
        self.feed_all(batch, Some(outputs), true)
    }

    /// The maximum-likelihood parameters of one series.
    pub fn parameters(&self, series: usize) -> Parameters {
        self.state(series).map(|state| self.model.forecaster.parameters(state)).unwrap_or_default()
    }

    /// The totals of every series.
    pub fn scores(&self, run: Run<'_>) -> Result<Vec<Score>> {
        let state_len = self.model.forecaster.state_len();
        let per_task = ((1 << 15) / state_len).max(1);
        let mut scores = vec![Score::default(); self.len()];
        let tasks = scores.chunks_mut(per_task).zip(self.states.chunks(per_task * state_len));
        each_in_parallel(run, tasks, |(scores, states)| {
            scores.iter_mut().zip(states.chunks_exact(state_len)).try_for_each(|(score, state)| {
                self.model.forecaster.score(state).map(|found| *score = found)
            })
        })?;
        Ok(scores)
    }

    pub(crate) fn state(&self, series: usize) -> Option<&[C]> {
        self.states.chunks_exact(self.model.forecaster.state_len()).nth(series)
    }

    /// These series with a second estimate for their tails, if they need one and have none.
    pub(super) fn widened(&self, robust: bool) -> Result<Option<Self>> {
        let watched = self.model.watching.is_none().then(|| C::watched(&self.model, robust));
        let Some(model) = watched.flatten() else { return Ok(None) };
        let (old_len, new_len) = (self.model.forecaster.state_len(), model.forecaster.state_len());
        let mut wide = Self::new(model);
        wide.states = wide.copies(None, self.len())?;
        for (old, new) in self.states.chunks_exact(old_len).zip(wide.states.chunks_mut(new_len)) {
            wide.model.forecaster.adopt(old, new);
        }
        Ok(Some(wide))
    }

    /// As [`feed`](Self::feed). With no outputs at all it only summarises.
    pub(super) fn feed_all(
        &mut self,
        batch: Batch<'_>,
        outputs: Option<Outputs<'_>>,
        robust: bool,
    ) -> Result<()> {
        if outputs.as_ref().is_some_and(Outputs::wants_tails) {
            if let Some(mut wide) = self.widened(robust)? {
                wide.feed_groups(batch, outputs)?;
                *self = wide;
                return Ok(());
            }
            self.model = C::watched(&self.model, robust).unwrap_or_else(|| self.model.clone());
        }
        self.feed_groups(batch, outputs)
    }

    fn feed_groups(&mut self, batch: Batch<'_>, mut outputs: Option<Outputs<'_>>) -> Result<()> {
        let batch = Batch { rows: self.model.check(batch.rows, outputs.as_mut())?, ..batch };
        let count = batch.groups.len();
        batch.groups.check_rows(batch.rows.len())?;
        if batch.series.is_some_and(|series| series.len() != count) {
            return Err(Error::argument(format!("each of the {count} groups needs one series")));
        }
        let mut later = self.copies(batch.series, count)?;
        dispatch::feed(&*self.model.forecaster, &mut later, batch, outputs)?;
        self.commit(batch.series, later)
    }

    /// The states of `count` series, end to end. Those not yet held are fresh.
    pub(super) fn copies(&self, series: Option<&[u32]>, count: usize) -> Result<Vec<C>> {
        let state_len = self.model.forecaster.state_len();
        self.cells_to_hold(series, count)?;
        let mut copies = C::defaults(count * state_len)?;
        for (index, copy) in copies.chunks_exact_mut(state_len).enumerate() {
            let start = series_of(series, index) * state_len;
            if let Some(state) = self.states.get(start..start + state_len) {
                copy.clone_from_slice(state);
            }
        }
        Ok(copies)
    }

    /// Puts back what [`copies`](Self::copies) gave, all of it or none.
    pub(super) fn commit(&mut self, series: Option<&[u32]>, states: Vec<C>) -> Result<()> {
        let state_len = self.model.forecaster.state_len();
        let len = self.cells_to_hold(series, states.len() / state_len)?.max(self.states.len());
        if len == states.len() && series.is_none_or(<[u32]>::is_sorted) {
            self.states = states;
            return Ok(());
        }
        let room = self.states.try_reserve(len - self.states.len());
        room.map_err(|_| Error::Memory(len * size_of::<C>()))?;
        self.states.resize(len, C::default());
        for (index, state) in states.chunks_exact(state_len).enumerate() {
            self.states[series_of(series, index) * state_len..][..state_len]
                .clone_from_slice(state);
        }
        Ok(())
    }

    pub(super) fn cells_to_hold(&self, series: Option<&[u32]>, count: usize) -> Result<usize> {
        let last = series.and_then(|series| series.iter().max());
        let count = last.map_or(count, |&last| count.max(last as usize + 1));
        let (name, state_len) = (self.model.description().name, self.model.forecaster.state_len());
        let most = (MOST_BYTES / self.model.forecaster.state_bytes().max(1) as u64) as usize;
        if count <= most {
            return Ok(count * state_len);
        }
        Err(Error::argument(format!(
            "{count} keys are too many: all states together are limited to 4 GiB, which is {most} keys of this {name} model"
        )))
    }
}

fn series_of(series: Option<&[u32]>, group: usize) -> usize {
    series.map_or(group, |series| series[group] as usize)
}
