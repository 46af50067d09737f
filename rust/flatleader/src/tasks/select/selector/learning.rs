//! How a selector takes in batches, and the parts of a stream that others have read.

use std::borrow::Cow;
use std::hash::Hash;

use super::Selector;
use crate::data::outputs::Outputs;
use crate::data::rows::{Input, Positions, Rows};
use crate::data::run::Run;
use crate::error::{Error, Result};
use crate::store::{By, Store};
use crate::tasks::select::series::Series;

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

    fn check_summary(&self) -> Result<()> {
        let message = "rows that have been scored cannot be part of a summary";
        if self.unscored == self.rows { Ok(()) } else { Err(Error::argument(message)) }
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
