//! A selector's state as text, to pass between the processes of one job.

use std::borrow::Cow;
use std::hash::Hash;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Selector;
use super::series::Series;
use crate::engine::state::MOST_COUNTED;
use crate::error::{Error, Result};
use crate::keyed::KeyIndex;

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Serialize, Deserialize)]
struct State<'a, K: Clone> {
    version: String,
    rows: usize,
    unscored: usize,
    keys: Option<Cow<'a, [K]>>,
    series: Vec<Cow<'a, Series>>,
}

impl<K: Hash + Eq + Clone + Serialize + DeserializeOwned> Selector<K> {
    /// All that it has seen, as JSON that only this version of the crate reads.
    pub fn state(&self) -> Result<String> {
        let series = self.series.iter().map(|series| Cow::Borrowed(&**series)).collect();
        let (rows, unscored, keys) = (self.rows, self.unscored, self.keys().map(Cow::Borrowed));
        serde_json::to_string(&State { version: VERSION.into(), rows, unscored, keys, series })
            .map_err(Error::argument)
    }

    /// Takes on the [`state`](Self::state) of a selector with the same candidates.
    pub fn restore(&mut self, state: &str) -> Result<()> {
        let State::<K> { version, rows, unscored, keys, series } =
            serde_json::from_str(state).map_err(|error| Error::State(error.to_string()))?;
        if version != VERSION {
            return Err(Error::State(format!(
                "it is from version {version}, and this is {VERSION}"
            )));
        }
        let index = keys.map(|keys| {
            let mut index = KeyIndex::default();
            for key in keys.into_owned() {
                index.insert(key);
            }
            index
        });
        let is_sound = unscored <= rows
            && rows as f64 <= MOST_COUNTED
            && series.len() == index.as_ref().map_or(1, |index| index.keys().len())
            && series.iter().all(|series| series.is_valid(&self.candidates));
        if !is_sound {
            return Err(Error::State("it is damaged, or is that of other candidates".into()));
        }
        (self.rows, self.unscored, self.index) = (rows, unscored, index);
        self.series = series.into_iter().map(|series| Arc::new(series.into_owned())).collect();
        Ok(())
    }
}
