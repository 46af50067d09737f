//! A predictor for each key.

use std::hash::Hash;

use super::{Bank, By, Predictor, Store};
use crate::data::column::Column;
use crate::data::groups::Groups;
use crate::data::outputs::Outputs;
use crate::data::rows::Rows;
use crate::data::run::Run;
use crate::engine::model::Model;
use crate::engine::watch::Watch;
use crate::error::Result;

/// One independent series for each key, whose rows may come in any interleaving.
///
/// Each series gets the very bits that a [`Predictor`] would, fed that key's rows of each batch.
/// Any error leaves every series as it was.
///
/// ```
/// use flatleader::{Keyed, Model, family::Poisson};
///
/// let mut shops = Keyed::new(Model::new(Poisson));
/// shops.extend(&["north", "south", "north"], &[3, 40, 5])?;
/// shops.update(&"south", 44.0)?;
/// assert_eq!(shops.keys(), ["north", "south"]);
/// assert_eq!(shops.get(&"north").unwrap().score()?, Model::new(Poisson).score(&[3, 5])?);
/// # Ok::<(), flatleader::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Keyed<K>(pub(crate) Store<K>);

impl<K> Keyed<K> {
    /// No key yet.
    pub fn new(model: Model) -> Self {
        Self(Store::new(model, true))
    }

    /// The keys, in order of first appearance.
    pub fn keys(&self) -> &[K] {
        self.0.keys().unwrap_or_default()
    }

    /// The series, in the order of the keys.
    pub fn bank(&self) -> &Bank {
        &self.0.bank
    }
}

impl<K: Hash + Eq + Clone + Sync> Keyed<K> {
    /// A copy of the series of `key`.
    pub fn get(&self, key: &K) -> Option<Predictor> {
        Some(self.0.bank.predictor(self.0.index.as_ref()?.get(key)? as usize))
    }

    /// A copy that holds only these keys.
    pub fn subset(&self, keys: &[K]) -> Result<Self> {
        self.0.subset(keys).map(Self)
    }

    /// Learns `x` in the series of `key`, and returns its loss, which is NaN in the warm-up.
    pub fn update(&mut self, key: &K, x: f64) -> Result<f64> {
        self.update_row(key, &[x])
    }

    /// As [`update`](Self::update), for a family whose outcomes are vectors.
    pub fn update_row(&mut self, key: &K, x: &[f64]) -> Result<f64> {
        if let Some(series) = self.0.index.as_ref().and_then(|index| index.get(key)) {
            let Bank { model, states } = &mut self.0.bank;
            let len = model.forecaster.state_len();
            return model.forecaster.step(&mut states[series as usize * len..][..len], x);
        }
        self.0.change(Some([key].into_iter()), |bank, series| {
            let mut state = bank.copies(Some(series), 1)?;
            let loss = bank.model.forecaster.step(&mut state, x)?;
            bank.commit(Some(series), state).map(|()| loss)
        })
    }

    /// Scores and learns a batch, given the key of each row.
    pub fn extend(&mut self, keys: &[K], values: &(impl Column + ?Sized)) -> Result<()> {
        self.feed_rows(keys, &values, Outputs::default())
    }

    /// Learns a batch and returns its losses, in the order of the rows.
    pub fn losses(&mut self, keys: &[K], values: &(impl Column + ?Sized)) -> Result<Vec<f64>> {
        let mut losses = vec![0.0; keys.len()];
        self.feed_rows(keys, &values, Outputs::losses(&mut losses))?;
        Ok(losses)
    }

    /// Learns a batch and returns, for each row, the regret of its series after it.
    pub fn regrets(&mut self, keys: &[K], values: &(impl Column + ?Sized)) -> Result<Vec<f64>> {
        let mut regrets = vec![0.0; keys.len()];
        self.feed_rows(keys, &values, Outputs::regrets(&mut regrets))?;
        Ok(regrets)
    }

    /// Scores and learns grouped rows, writing any per-row results to your own buffers.
    pub fn feed<'a>(
        &mut self,
        by: &By<'_, K>,
        rows: impl Into<Rows<'a>>,
        outputs: Outputs<'_>,
        run: Run<'_>,
    ) -> Result<()> {
        self.0.feed(Some(by), rows.into(), Some(outputs), run)
    }

    /// As [`feed`](Self::feed), with a choice of what is learnt.
    pub fn watch<'a>(
        &mut self,
        by: &By<'_, K>,
        rows: impl Into<Rows<'a>>,
        outputs: Outputs<'_>,
        how: Watch,
        run: Run<'_>,
    ) -> Result<()> {
        self.0.watch(Some(by), rows.into(), outputs, how, run)
    }

    fn feed_rows(&mut self, keys: &[K], column: &dyn Column, outputs: Outputs<'_>) -> Result<()> {
        let groups = Groups::of(keys, Run::default())?;
        self.feed(&By::rows(&groups, keys), column, outputs, Run::default())
    }
}
