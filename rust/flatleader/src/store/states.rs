//! One series, or one for each key: what every stream, summary and checkpoint holds.

use std::hash::Hash;

use super::{Bank, Batch, Cell, Predictor};
use crate::data::groups::Groups;
use crate::data::key_index::KeyIndex;
use crate::data::outputs::Outputs;
use crate::data::rows::Rows;
use crate::data::run::Run;
use crate::engine::model::Model;
use crate::engine::watch::Watch;
use crate::error::{Error, Result};

/// The keys of a batch of rows.
#[derive(Debug)]
pub struct By<'a, K> {
    pub(crate) groups: &'a Groups,
    pub(crate) keys: Vec<&'a K>,
}

impl<'a, K> By<'a, K> {
    /// From the key of each group. No two may be equal.
    pub fn distinct(groups: &'a Groups, keys: &'a [K]) -> Self {
        Self { groups, keys: keys.iter().collect() }
    }

    /// From the key of each row, and the [`Groups::of`] those keys.
    pub fn rows(groups: &'a Groups, keys: &'a [K]) -> Self {
        Self { groups, keys: groups.first_rows().iter().filter_map(|&row| keys.get(row)).collect() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Store<K, C: Cell = f64> {
    /// Without an index, the bank holds exactly one series.
    pub index: Option<KeyIndex<K>>,
    pub bank: Bank<C>,
}

impl<K> From<Predictor> for Store<K> {
    fn from(Predictor { model, state }: Predictor) -> Self {
        Self { index: None, bank: Bank { model, states: state } }
    }
}

impl<K, C: Cell> Store<K, C> {
    pub fn new(model: Model<C>, is_keyed: bool) -> Self {
        if !is_keyed {
            let states = vec![C::default(); model.forecaster.state_len()];
            return Self { index: None, bank: Bank { model, states } };
        }
        Self { index: Some(KeyIndex::default()), bank: Bank::new(model) }
    }

    pub fn keys(&self) -> Option<&[K]> {
        self.index.as_ref().map(KeyIndex::keys)
    }

    pub fn states(&self) -> impl Iterator<Item = &[C]> {
        self.bank.states.chunks_exact(self.bank.model.forecaster.state_len())
    }
}

impl<K: Hash + Eq + Clone, C: Cell> Store<K, C> {
    /// With no outputs at all this only summarises.
    pub fn feed(
        &mut self,
        by: Option<&By<'_, K>>,
        rows: Rows<'_>,
        outputs: Option<Outputs<'_>>,
        run: Run<'_>,
    ) -> Result<()> {
        self.learn(by, rows, outputs, true, run)
    }

    fn learn(
        &mut self,
        by: Option<&By<'_, K>>,
        rows: Rows<'_>,
        outputs: Option<Outputs<'_>>,
        robust: bool,
        run: Run<'_>,
    ) -> Result<()> {
        let whole = Groups::of_sizes([self.bank.model.rows(rows.outcomes().size())?]);
        let groups = by.map_or(&whole, |by| by.groups);
        self.change(by.map(|by| by.keys.iter().copied()), |bank, series| {
            bank.feed_all(Batch { rows, groups, series: Some(series), run }, outputs, robust)
        })
    }

    /// Joins each series of `later` to the one here of the same key, or to a fresh one. `join`
    /// is also told the number that the series has in `later`.
    pub fn join(
        &mut self,
        later: &Self,
        mut join: impl FnMut(&mut [C], &[C], usize) -> Result<()>,
    ) -> Result<()> {
        let (own, other) = (&self.bank.model, &later.bank.model);
        if own != other {
            return Err(Error::argument(format!(
                "the models differ: {} and {}",
                serde_json::json!(own.spec()),
                serde_json::json!(other.spec())
            )));
        }
        self.change(later.keys().map(<[K]>::iter), |bank, series| {
            let mut states = bank.copies(Some(series), series.len())?;
            let pairs =
                states.chunks_exact_mut(bank.model.forecaster.state_len()).zip(later.states());
            pairs.enumerate().try_for_each(|(number, (own, later))| join(own, later, number))?;
            bank.commit(Some(series), states)
        })
    }

    /// The series of those of `keys` that are here.
    pub fn subset<'a>(&self, keys: impl IntoIterator<Item = &'a K>) -> Result<Self>
    where
        K: 'a,
    {
        let (kept, series) = self.index.as_ref().ok_or_else(mixed_up)?.subset(keys);
        let states = self.bank.copies(Some(&series), series.len())?;
        Ok(Self { index: Some(kept), bank: Bank { model: self.bank.model.clone(), states } })
    }

    /// Runs `change` on the series of these keys. If it fails, the new keys are forgotten.
    pub fn change<'a, R>(
        &mut self,
        keys: Option<impl Iterator<Item = &'a K>>,
        change: impl FnOnce(&mut Bank<C>, &[u32]) -> Result<R>,
    ) -> Result<R>
    where
        K: 'a,
    {
        match (&mut self.index, keys) {
            (None, None) => change(&mut self.bank, &[0]),
            (Some(index), Some(keys)) => {
                index.reserve(keys.size_hint().0);
                let number = |key: &K| index.get(key).unwrap_or_else(|| index.insert(key.clone()));
                let series: Vec<u32> = keys.map(number).collect();
                let result = change(&mut self.bank, &series);
                index.truncate(self.bank.len());
                result
            }
            _ => Err(mixed_up()),
        }
    }
}

impl<K: Hash + Eq + Clone> Store<K> {
    pub fn watch(
        &mut self,
        by: Option<&By<'_, K>>,
        rows: Rows<'_>,
        outputs: Outputs<'_>,
        how: Watch,
        run: Run<'_>,
    ) -> Result<()> {
        if how.learn {
            return self.learn(by, rows, Some(outputs), how.robust, run);
        }
        let mut copy = match by {
            Some(by) => self.subset(by.keys.iter().copied())?,
            None => self.clone(),
        };
        copy.bank = copy.bank.widened(how.robust)?.unwrap_or(copy.bank);
        copy.bank.model = copy.bank.model.frozen();
        copy.feed(by, rows, Some(outputs), run)
    }
}

fn mixed_up() -> Error {
    Error::argument("series with keys and without cannot be mixed: give keys every time, or never")
}
