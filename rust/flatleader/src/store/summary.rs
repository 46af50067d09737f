//! Scoring one series in parts, on as many machines as you like.

use std::hash::Hash;

use super::{By, Keyed, Predictor, Store};
use crate::data::column::Column;
use crate::data::outputs::Outputs;
use crate::data::rows::Rows;
use crate::data::run::Run;
use crate::engine::model::Model;
use crate::engine::watch::Watch;
use crate::error::{Error, Result};

/// All that a forecast needs to know of some consecutive rows, with keys of type `K` or none.
///
/// Summarise each part, merge the summaries in order, score each part in a [`Continuation`] of
/// the summary before it, and append the continuations in order. Adding up the scores of parts
/// that each start afresh gives a different, wrong number.
///
/// ```
/// use flatleader::{Model, family::Poisson};
///
/// let (model, counts) = (Model::new(Poisson), [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8]);
/// let (mut before, mut total) = (model.summarise(&[0; 0])?, model.predictor());
/// for part in counts.chunks(5) {
///     let mut later = before.continuation();
///     later.extend(part)?;
///     total.append(&later)?;
///     before.merge(&model.summarise(part)?)?;
/// }
/// assert!((total.score()?.regret - model.score(&counts)?.regret).abs() < 1e-12);
/// # Ok::<(), flatleader::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Summary<K = ()>(pub(crate) Store<K>);

/// A predictor that has learnt a [`Summary`] and scores only what follows. It has no totals: those
/// come from appending it to the predictor of the earlier rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Continuation<K = ()> {
    pub(crate) series: Store<K>,
    /// The rows that each series had learnt before scoring began. Later keys had none.
    pub(crate) origins: Vec<u64>,
}

impl Model {
    /// The summary of a stretch of one series.
    pub fn summarise(&self, values: &(impl Column + ?Sized)) -> Result<Summary> {
        Summary::new(self.clone(), None, &values, Run::default())
    }
}

impl<K: Hash + Eq + Clone> Summary<K> {
    /// Checks and learns a column, without scoring it.
    pub fn new<'a>(
        model: Model,
        by: Option<&By<'_, K>>,
        rows: impl Into<Rows<'a>>,
        run: Run<'_>,
    ) -> Result<Self> {
        let mut series = Store::new(model, by.is_some());
        series.feed(by, rows.into(), None, run)?;
        Ok(Self(series))
    }

    /// The model that it is a summary for.
    pub fn model(&self) -> &Model {
        self.0.bank.model()
    }

    /// The keys in order of first appearance, if the rows had keys.
    pub fn keys(&self) -> Option<&[K]> {
        self.0.keys()
    }

    /// The number of rows, missing ones included.
    pub fn rows(&self) -> u64 {
        self.0
            .states()
            .map(|state| self.model().forecaster.rows(state))
            .fold(0, u64::saturating_add)
    }

    /// Adds the summary of the rows that come next. An error changes nothing.
    pub fn merge(&mut self, later: &Self) -> Result<()> {
        self.0.join(&later.0, |own, other, _| later.model().merging()?.merge(own, other))
    }

    /// The summary of these keys alone, which is all that a part with these keys needs.
    pub fn subset(&self, keys: &[K]) -> Result<Self> {
        self.0.subset(keys).map(Self)
    }

    /// A predictor for the rows that come next.
    pub fn continuation(&self) -> Continuation<K> {
        let origins = self.0.states().map(|state| self.model().forecaster.rows(state)).collect();
        Continuation { series: self.0.clone(), origins }
    }
}

impl<K: Hash + Eq + Clone> Continuation<K> {
    /// The model that it forecasts with.
    pub fn model(&self) -> &Model {
        self.series.bank.model()
    }

    /// The keys in order of first appearance, if the rows have keys.
    pub fn keys(&self) -> Option<&[K]> {
        self.series.keys()
    }

    /// Scores and learns a chunk of a series that has no keys.
    pub fn extend(&mut self, values: &(impl Column + ?Sized)) -> Result<()> {
        self.feed(None, &values, Outputs::default(), Run::default())
    }

    /// Scores and learns a chunk, writing any per-row results to your own buffers.
    ///
    /// Regrets, and all per-row results of a mixture, depend on how the earlier rows scored, so
    /// they are refused. Get them from a copy of the predictor that those rows were appended to.
    pub fn feed<'a>(
        &mut self,
        by: Option<&By<'_, K>>,
        rows: impl Into<Rows<'a>>,
        outputs: Outputs<'_>,
        run: Run<'_>,
    ) -> Result<()> {
        self.watch(by, rows, outputs, Watch::default(), run)
    }

    /// As [`feed`](Self::feed), with a choice of what is learnt.
    pub fn watch<'a>(
        &mut self,
        by: Option<&By<'_, K>>,
        rows: impl Into<Rows<'a>>,
        outputs: Outputs<'_>,
        how: Watch,
        run: Run<'_>,
    ) -> Result<()> {
        let is_mixed = self.model().is_mixture() && !outputs.is_empty();
        if is_mixed || outputs.regrets.is_some() {
            return Err(Error::argument(format!(
                "{} depend on how the earlier rows scored, which a summary does not hold: append those rows to a predictor, and continue from a copy of it",
                if is_mixed { "a mixture's forecasts" } else { "regrets" }
            )));
        }
        self.series.watch(by, rows.into(), outputs, how, run)
    }

    fn append_to(&self, earlier: &mut Store<K>) -> Result<()> {
        // If either has been watched, both need the second estimate.
        let widened = |own: &Store<K>, other: &Store<K>| {
            let bank = other.bank.model.watching.as_ref().map(|_| own.bank.widened(true));
            Ok::<_, Error>(
                bank.transpose()?.flatten().map(|bank| Store { index: own.index.clone(), bank }),
            )
        };
        if let Some(mut wide) = widened(earlier, &self.series)? {
            self.join_to(&self.series, &mut wide)?;
            *earlier = wide;
            return Ok(());
        }
        self.join_to(widened(&self.series, earlier)?.as_ref().unwrap_or(&self.series), earlier)
    }

    fn join_to(&self, series: &Store<K>, earlier: &mut Store<K>) -> Result<()> {
        let model @ Model { forecaster, .. } = &series.bank.model;
        earlier.join(series, |own, later, number| {
            let (rows, origin) = (forecaster.rows(own), self.origins.get(number).map_or(0, |&rows| rows));
            if rows != origin {
                return Err(Error::argument(format!(
                    "the later part follows {origin} rows of a series, but this predictor has seen {rows}: append every part once, in order"
                )));
            }
            model.merging()?.append(own, later);
            let is_sound = forecaster.is_state(own);
            is_sound.then_some(()).ok_or_else(|| Error::Range(forecaster.description().name.into()))
        })
    }
}

impl Predictor {
    /// Adds the findings of `later`, which began at the summary of the rows seen here.
    pub fn append<K: Hash + Eq + Clone>(&mut self, later: &Continuation<K>) -> Result<()> {
        let mut series = Store::from(self.clone());
        later.append_to(&mut series)?;
        (self.model, self.state) = (series.bank.model, series.bank.states);
        Ok(())
    }
}

impl<K: Hash + Eq + Clone> Keyed<K> {
    /// Adds the findings of `later`, whose keys began at the summary of the rows seen here.
    pub fn append(&mut self, later: &Continuation<K>) -> Result<()> {
        later.append_to(&mut self.0)
    }
}
