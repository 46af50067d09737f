//! Selection on a stream, in memory that does not grow with its length.

mod learning;
mod results;

use std::fmt::{self, Debug};
use std::hash::Hash;
use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::candidates::Candidates;
use super::series::Series;
use super::{Candidate, Criterion, spec, version1};
use crate::engine::model::{Model, Spec};
use crate::engine::state::MOST_COUNTED;
use crate::error::{Error, Result};
use crate::method::options::Options;
use crate::store::document::{self, Contents, Kind, Saved};
use crate::store::{Bank, Store};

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
}

impl<K: Hash + Eq + Serialize + DeserializeOwned> Selector<K> {
    /// Takes on the saved state of a selector with the same candidates, which may be families of
    /// your own.
    pub fn restore(&mut self, text: &str) -> Result<()> {
        let model = &self.store.bank.model;
        let contents = version1::read(text, &self.candidates, model).unwrap_or_else(|| {
            let saved = Saved::parse(text, Kind::Selector)?;
            saved.is_of(model).then_some(()).ok_or_else(|| saved.of_another_model())?;
            saved.contents(model.clone())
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
