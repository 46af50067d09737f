//! Selection on a stream, in memory that does not grow with its length.

use std::hash::Hash;
use std::sync::Arc;

use super::batch::Batch;
use super::series::Series;
use super::{Candidate, Criterion, Profile, Selection, ranking};
use crate::column::Column;
use crate::error::{Error, Result};
use crate::keyed::{By, Groups, KeyIndex, mixed_up};
use crate::run::{Run, each_in_parallel};

/// The series that one task ranks.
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
#[derive(Clone, Debug, PartialEq)]
pub struct Selector<K = ()> {
    pub(super) candidates: Arc<[Candidate]>,
    criterion: Criterion,
    width: usize,
    pub(super) rows: usize,
    /// How many of the first rows were only summarised.
    pub(super) unscored: usize,
    pub(super) index: Option<KeyIndex<K>>,
    /// Shared until they change, so that a copy of a selector costs little.
    pub(super) series: Vec<Arc<Series>>,
}

impl<K> Selector<K> {
    /// A selector that has seen nothing. Its first batch decides whether it has keys.
    pub fn new(
        candidates: impl IntoIterator<Item = Candidate>,
        criterion: Criterion,
    ) -> Result<Self> {
        let candidates: Arc<[Candidate]> = candidates.into_iter().collect();
        let width_of = |one: &Candidate| one.model().map_or(1, |model| model.description().width);
        let width = candidates.first().map_or(1, width_of);
        if let Some(other) = candidates.iter().map(width_of).find(|&other| other != width) {
            return Err(Error::argument(format!(
                "families with outcomes of {width} and of {other} numbers cannot be compared"
            )));
        }
        let series = vec![Arc::new(Series::new(candidates.len()))];
        Ok(Self { candidates, criterion, width, rows: 0, unscored: 0, index: None, series })
    }

    /// What it minimises.
    pub fn criterion(&self) -> Criterion {
        self.criterion
    }

    /// The keys in order of first appearance, if the rows have keys.
    pub fn keys(&self) -> Option<&[K]> {
        self.index.as_ref().map(KeyIndex::keys)
    }

    /// The facts about each series.
    pub fn profiles(&self) -> impl ExactSizeIterator<Item = &Profile> {
        self.series.iter().map(|series| &series.profile)
    }

    /// The standings so far, among the candidates at the positions that `is_entered` accepts.
    pub fn selection(
        &self,
        series: usize,
        is_entered: impl Fn(usize) -> bool,
    ) -> Result<Selection> {
        self.check_scored()?;
        Ok(Selection::of(self.get(series)?, &self.candidates, self.criterion, is_entered))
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
        let (candidates, criterion) = (&*self.candidates, self.criterion);
        let tasks = self.series.chunks(SERIES_PER_TASK).enumerate();
        let kept = each_in_parallel(run, tasks, |(task, all)| {
            let each = (task * SERIES_PER_TASK..).zip(all).map(|(number, series)| {
                keep(Selection::of(series, candidates, criterion, |one| is_entered(number, one)))
            });
            Ok(each.collect::<Vec<R>>())
        })?;
        Ok(kept.into_iter().flatten().collect())
    }

    /// The density or probability at each of `points` of a candidate's best member, if it has one
    /// such. With `on_integers` a density is renormalised there.
    pub fn fitted(
        &self,
        series: usize,
        candidate: usize,
        points: &[f64],
        on_integers: bool,
    ) -> Option<Vec<f64>> {
        let series = self.series.get(series).filter(|_| self.width == 1)?;
        let state = series.states.get(candidate)?.as_deref().ok()?;
        ranking::fitted(&self.candidates[candidate], state, &series.profile, points, on_integers)
    }

    /// One series alone, without its key.
    pub fn only(&self, series: usize) -> Result<Self> {
        Ok(self.with(None, vec![self.get(series)?.clone()]))
    }

    fn with(&self, index: Option<KeyIndex<K>>, series: Vec<Arc<Series>>) -> Self {
        Self { candidates: self.candidates.clone(), index, series, ..*self }
    }

    fn get(&self, series: usize) -> Result<&Arc<Series>> {
        self.series
            .get(series)
            .ok_or_else(|| Error::argument(format!("there is no series {series}")))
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

    fn check_same(&self, other: &Self) -> Result<()> {
        let is_same = self.candidates == other.candidates && self.criterion == other.criterion;
        if is_same { Ok(()) } else { Err(Error::argument("the candidates or criteria differ")) }
    }
}

impl<K: Hash + Eq + Clone> Selector<K> {
    /// The number of the series of `key`.
    pub fn find(&self, key: &K) -> Option<usize> {
        Some(self.index.as_ref()?.get(key)? as usize)
    }

    /// Scores a batch. A candidate that cannot score a series is out of that one for good.
    pub fn feed(
        &mut self,
        by: Option<&By<'_, K>>,
        column: &dyn Column,
        run: Run<'_>,
    ) -> Result<()> {
        self.learn(by, column, true, run)
    }

    /// Learns a batch without scoring it.
    pub fn summarise(
        &mut self,
        by: Option<&By<'_, K>>,
        column: &dyn Column,
        run: Run<'_>,
    ) -> Result<()> {
        self.check_summary()?;
        self.learn(by, column, false, run)?;
        self.unscored = self.rows;
        Ok(())
    }

    /// Adds the summary of the rows that come next.
    pub fn merge(&mut self, later: &Self) -> Result<()> {
        self.check_summary().and(later.check_summary())?;
        let offset = self.rows;
        self.join(later, |own, other| own.merge(&later.candidates, other, offset))?;
        self.rows += later.rows;
        self.unscored = self.rows;
        Ok(())
    }

    /// Adds the findings of `later`, which began at the summary of the rows seen here.
    pub fn append(&mut self, later: &Self) -> Result<()> {
        if later.unscored != self.rows {
            return Err(Error::argument(format!(
                "the later part follows {} rows, but this selector has seen {}: append every part once, in order",
                later.unscored, self.rows
            )));
        }
        self.join(later, |own, other| own.append(&later.candidates, other))?;
        self.rows = later.rows;
        Ok(())
    }

    /// Those of `keys` that are here, which is all that a part with these keys needs of a summary.
    pub fn subset(&self, keys: &[K]) -> Self {
        let Some(index) = &self.index else { return self.clone() };
        let (kept, numbers) = index.subset(keys);
        let series = numbers.iter().map(|&number| self.series[number as usize].clone());
        self.with(Some(kept), series.collect())
    }

    fn learn(
        &mut self,
        by: Option<&By<'_, K>>,
        column: &dyn Column,
        is_scored: bool,
        run: Run<'_>,
    ) -> Result<()> {
        let model = self.candidates.iter().find_map(Candidate::model);
        let rows = model.map_or(Ok(column.size()), |model| model.rows(column.size()))?;
        let whole = Groups::of_sizes([rows]);
        let (groups, keys) = by.map_or((&whole, None), |by| (by.groups, Some(&by.keys[..])));
        groups.check_rows(rows)?;
        let mut series = self.copies(keys)?;
        if series.len() != groups.len() {
            return Err(Error::argument(format!(
                "expected a key for each of {} groups",
                groups.len()
            )));
        }
        let (candidates, width, offset) = (&*self.candidates, self.width, self.rows);
        Batch { candidates, groups, width, offset, is_scored }.feed(&mut series, column, run)?;
        self.commit(keys, series);
        self.rows += rows;
        Ok(())
    }

    fn join(&mut self, later: &Self, join: impl Fn(&mut Series, &Series)) -> Result<()> {
        self.check_same(later)?;
        if later.rows == 0 && later.index.is_none() {
            return Ok(());
        }
        let keys: Option<Vec<&K>> = later.keys().map(|keys| keys.iter().collect());
        let mut series = self.copies(keys.as_deref())?;
        series.iter_mut().zip(&later.series).for_each(|(own, other)| join(own, other));
        self.commit(keys.as_deref(), series);
        Ok(())
    }

    /// The series of these keys, or the only one. Those not yet held are fresh.
    fn copies(&self, keys: Option<&[&K]>) -> Result<Vec<Series>> {
        let copy = |number: usize| Series::clone(&self.series[number]);
        let fresh = || Series::new(self.candidates.len());
        match (keys, &self.index) {
            (None, None) => Ok(vec![copy(0)]),
            (Some(keys), index) if index.is_some() || self.rows == 0 => {
                Ok(keys.iter().map(|key| self.find(key).map_or_else(fresh, copy)).collect())
            }
            _ => Err(mixed_up()),
        }
    }

    /// Puts back what [`copies`](Self::copies) gave.
    fn commit(&mut self, keys: Option<&[&K]>, series: Vec<Series>) {
        let series = series.into_iter().map(Arc::new);
        let Some(keys) = keys else { return self.series = series.collect() };
        let index = self.index.get_or_insert_default();
        self.series.truncate(index.keys().len());
        for (&key, series) in keys.iter().zip(series) {
            match self.series.get_mut(index.insert(key.clone()) as usize) {
                Some(own) => *own = series,
                None => self.series.push(series),
            }
        }
    }
}
