//! Selection on a stream, in memory that does not grow with its length.

use std::borrow::Cow;
use std::fmt::{self, Debug};
use std::hash::Hash;
use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::candidates::Candidates;
use super::series::Series;
use super::state::State;
use super::{Candidate, Criterion, Profile, Selection, spec, version1};
use crate::data::key::Key;
use crate::data::outputs::Outputs;
use crate::data::rows::{Input, Positions, Rows};
use crate::data::run::{Run, each_in_parallel};
use crate::engine::model::{Model, Spec};
use crate::engine::state::MOST_COUNTED;
use crate::error::{Error, Result};
use crate::method::options::Options;
use crate::store::document::{self, Contents, Kind};
use crate::store::{Bank, By, Predictor, Store};

/// The most series that one task ranks.
const SERIES_PER_TASK: usize = 128;

/// Runs every candidate over one series, or over one for each key of type `K`.
///
/// Any split into batches gives the same selection, and any error leaves the selector as it was.
/// Series are numbered in order of first appearance; without keys there is only series 0.
///
/// To share a stream among machines, [`summarise`](Self::summarise) each part in a selector of its
/// own and [`merge`](Self::merge) those in order. Then [`feed`](Self::feed) each part to a copy of
/// the summary before it, and [`append`](Self::append) the copies in order to a fresh selector.
///
/// ```
/// use flatleader::family::{Geometric, Poisson};
/// use flatleader::selection::Candidate;
/// use flatleader::{Criterion, Model, Run, Selector};
///
/// let models = [Model::new(Poisson), Model::new(Geometric)];
/// let mut selector: Selector = Selector::new(models.map(Candidate::Model), Criterion::Mdl)?;
/// selector.feed(None, &[0, 9, 1, 0, 14], Run::default())?;
/// selector.feed(None, &[2, 0, 6, 1, 23], Run::default())?;
/// assert_eq!(selector.selection(0, |_| true)?.best(), Some(1));
/// # Ok::<(), flatleader::Error>(())
/// ```
#[derive(Clone)]
pub struct Selector<K = ()> {
    candidates: Arc<Candidates>,
    pub(crate) store: Store<K, Series>,
    pub(crate) rows: usize,
    /// How many of the first rows were only summarised.
    pub(crate) unscored: usize,
}

impl<K> Selector<K> {
    /// A selector that has seen nothing. Its first batch decides whether it has keys.
    pub fn new(
        candidates: impl IntoIterator<Item = Candidate>,
        criterion: Criterion,
    ) -> Result<Self> {
        spec::from_candidates(candidates.into_iter().collect(), criterion).map(Self::of)
    }

    pub(crate) fn of(candidates: Candidates) -> Self {
        let candidates = Arc::new(candidates);
        let store = Store::new(Model::of(candidates.clone(), Options::default()), false);
        Self { candidates, store, rows: 0, unscored: 0 }
    }

    /// A selector with the same candidates that has seen nothing.
    pub fn fresh(&self) -> Self {
        let store = Store::new(self.store.bank.model.clone(), false);
        Self { rows: 0, unscored: 0, ..self.with(store) }
    }

    /// Its candidates and criterion as data.
    pub fn spec(&self) -> &Spec {
        self.store.bank.model.spec()
    }

    /// What it minimises.
    pub fn criterion(&self) -> Criterion {
        self.candidates.criterion
    }

    /// The numbers in one outcome.
    pub fn width(&self) -> usize {
        self.candidates.about.width
    }

    /// The keys in order of first appearance, if the rows have keys.
    pub fn keys(&self) -> Option<&[K]> {
        self.store.keys()
    }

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

    /// One series alone, without its key.
    pub fn only(&self, series: usize) -> Result<Self> {
        self.get(series).map(|_| self.part(series..series + 1))
    }

    /// Some consecutive series without their keys, to be ranked.
    pub fn part(&self, series: Range<usize>) -> Self {
        let all = self.store.bank.states.iter().take(series.end).skip(series.start);
        let (model, states) = (self.store.bank.model.clone(), all.cloned().collect());
        self.with(Store { index: None, bank: Bank { model, states } })
    }

    /// This selector with state that has been read.
    pub(crate) fn holding(
        &self,
        Contents { series, origins }: Contents<K, Series>,
    ) -> Result<Self> {
        match origins[..] {
            [unscored, rows] if unscored <= rows && rows as f64 <= MOST_COUNTED => {
                Ok(Self { rows: rows as usize, unscored: unscored as usize, ..self.with(series) })
            }
            _ => Err(document::damaged("its counts of rows are wrong")),
        }
    }

    fn with(&self, store: Store<K, Series>) -> Self {
        Self { candidates: self.candidates.clone(), store, ..*self }
    }

    fn get(&self, series: usize) -> Result<&Series> {
        self.store
            .bank
            .states
            .get(series)
            .ok_or_else(|| Error::argument(format!("there is no series {series}")))
    }

    fn state(&self, series: usize) -> Result<Arc<State>> {
        self.get(series).map(|series| self.candidates.state(series))
    }

    fn check_scored(&self) -> Result<()> {
        let message =
            "the first rows were only summarised: append this to the selector that scored them";
        if self.unscored == 0 { Ok(()) } else { Err(Error::argument(message)) }
    }

    fn check_summary(&self) -> Result<()> {
        let message = "rows that have been scored cannot be part of a summary";
        if self.unscored == self.rows { Ok(()) } else { Err(Error::argument(message)) }
    }
}

impl<K: Hash + Eq + Clone> Selector<K> {
    /// The number of the series of `key`.
    pub fn find(&self, key: &K) -> Option<usize> {
        Some(self.store.index.as_ref()?.get(key)? as usize)
    }

    /// Scores a batch. A candidate that cannot score a series is out of that one for good.
    pub fn feed<'a>(
        &mut self,
        by: Option<&By<'_, K>>,
        rows: impl Into<Rows<'a>>,
        run: Run<'_>,
    ) -> Result<()> {
        self.learn(by, rows.into(), Some(Outputs::default()), run)
    }

    /// Learns a batch without scoring it.
    pub fn summarise<'a>(
        &mut self,
        by: Option<&By<'_, K>>,
        rows: impl Into<Rows<'a>>,
        run: Run<'_>,
    ) -> Result<()> {
        self.check_summary()?;
        self.learn(by, rows.into(), None, run)?;
        self.unscored = self.rows;
        Ok(())
    }

    /// Adds the summary of the rows that come next.
    pub fn merge(&mut self, later: &Self) -> Result<()> {
        self.check_summary().and(later.check_summary())?;
        let (merge, offset) = (later.store.bank.model.merging()?, self.rows);
        self.join(later, |own, other| merge.merge(own, &[other[0].after(offset)]))?;
        self.rows += later.rows;
        self.unscored = self.rows;
        Ok(())
    }

    /// Adds the findings of `later`, which began at the summary of the rows seen here.
    pub fn append(&mut self, later: &Self) -> Result<()> {
        let (model, why) = (
            self.store.bank.model.clone(),
            "p-values read a series in order, so parts cannot be appended",
        );
        let merge = model.merging().map_err(|error| {
            if self.candidates.tests.len() > 0 { Error::argument(why) } else { error }
        })?;
        if later.unscored != self.rows {
            return Err(Error::argument(format!(
                "the later part follows {} rows, but this selector has seen {}: append every part once, in order",
                later.unscored, self.rows
            )));
        }
        self.join(later, |own, other| {
            merge.append(own, other);
            Ok(())
        })?;
        self.rows = later.rows;
        Ok(())
    }

    /// Those of `keys` that are here, which is all that a part with these keys needs of a summary.
    pub fn subset(&self, keys: &[K]) -> Self {
        self.store.subset(keys).map_or_else(|_| self.clone(), |store| self.with(store))
    }

    fn learn(
        &mut self,
        by: Option<&By<'_, K>>,
        rows: Rows<'_>,
        outputs: Option<Outputs<'_>>,
        run: Run<'_>,
    ) -> Result<()> {
        let end = self.rows + self.store.bank.model.rows(rows.outcomes().size())?;
        let positions = Positions(self.rows..end);
        let rows = rows.with(Input::Position, &positions);
        self.change(by.is_some(), |store| store.feed(by, rows, outputs, run))?;
        self.rows = end;
        Ok(())
    }

    fn join(
        &mut self,
        later: &Self,
        join: impl Fn(&mut [Series], &[Series]) -> Result<()>,
    ) -> Result<()> {
        let (model, mut later) = (&self.store.bank.model, Cow::Borrowed(later));
        if *model != later.store.bank.model {
            if !self.candidates.shares_state_with(&later.candidates) {
                return Err(Error::argument("the candidates or criteria differ"));
            }
            later.to_mut().store.bank.model = model.clone();
        }
        if later.rows == 0 && later.keys().is_none() {
            return Ok(());
        }
        self.change(later.keys().is_some(), |store| {
            store.join(&later.store, |own, other, _| join(own, other))
        })
    }

    /// The first change that succeeds decides whether there are keys.
    fn change(
        &mut self,
        is_keyed: bool,
        change: impl FnOnce(&mut Store<K, Series>) -> Result<()>,
    ) -> Result<()> {
        if !(is_keyed && self.rows == 0 && self.keys().is_none()) {
            return change(&mut self.store);
        }
        let mut keyed = Store::new(self.store.bank.model.clone(), true);
        change(&mut keyed).map(|()| self.store = keyed)
    }
}

impl<K: Hash + Eq + Serialize + DeserializeOwned> Selector<K> {
    /// Takes on the saved state of a selector with the same candidates, which may be families of
    /// your own.
    pub fn restore(&mut self, text: &str) -> Result<()> {
        let model = &self.store.bank.model;
        let contents = version1::read(text, &self.candidates, model).unwrap_or_else(|| {
            document::read(text, Kind::Selector, Some(model), |_| Err(Error::Interrupted))
        });
        *self = self.holding(contents?)?;
        Ok(())
    }
}

impl<K: PartialEq> PartialEq for Selector<K> {
    fn eq(&self, other: &Self) -> bool {
        (&self.store, self.rows, self.unscored) == (&other.store, other.rows, other.unscored)
    }
}

impl<K: Debug> Debug for Selector<K> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Selector").field(&self.store).finish()
    }
}
