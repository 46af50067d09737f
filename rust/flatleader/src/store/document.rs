//! The JSON document, and the checks on one that is read.

use std::borrow::Cow;
use std::fmt::Display;
use std::hash::Hash;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use super::checksum::Checksum;
use super::{Bank, Cell, Store};
use crate::data::key_index::KeyIndex;
use crate::engine::model::{Model, Spec};
use crate::error::{Error, Result};

const FORMAT: &str = "flatleader";
const VERSION: u64 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Predictor,
    Summary,
    Continuation,
    Selector,
    Monitor,
}

/// What every version of the format has.
#[derive(Deserialize)]
struct Header {
    format: Option<String>,
    version: Option<u64>,
    kind: Option<String>,
}

/// `Keys` and `States` are borrowed for writing and owned for reading.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Document<'a, Keys, States> {
    format: Cow<'a, str>,
    version: u64,
    kind: Kind,
    model: Cow<'a, Spec>,
    #[serde(skip_serializing_if = "Option::is_none")]
    keys: Option<Keys>,
    #[serde(default, skip_serializing_if = "<[u64]>::is_empty")]
    origins: Cow<'a, [u64]>,
    /// Whether each state ends with the estimate that its tails come from.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    watched: bool,
    states: States,
    checksum: Option<u32>,
    /// Whatever the program that saved it wants to know again. It is not read here.
    #[serde(rename = "metadata", skip_serializing)]
    _metadata: Option<IgnoredAny>,
}

pub(crate) struct Contents<K, C: Cell> {
    pub series: Store<K, C>,
    pub origins: Vec<u64>,
}

impl<Keys, States> Document<'_, Keys, States> {
    fn checksum<K: Serialize, C: Cell>(&self) -> serde_json::Result<u32>
    where
        Keys: AsRef<[K]>,
        States: AsRef<[C]>,
    {
        let mut checksum = Checksum::default();
        checksum.add(&self.model)?;
        self.keys.iter().flat_map(Keys::as_ref).try_for_each(|key| checksum.add(key))?;
        self.origins.iter().try_for_each(|origin| checksum.add(origin))?;
        C::add_to(self.states.as_ref(), &mut checksum)?;
        Ok(checksum.finish())
    }
}

pub(crate) fn write<K: Serialize, C: Cell>(
    kind: Kind,
    series: &Store<K, C>,
    origins: &[u64],
) -> Result<String> {
    let mut document = Document {
        format: FORMAT.into(),
        version: VERSION,
        kind,
        model: Cow::Borrowed(series.bank.model.spec()),
        keys: series.keys(),
        origins: origins.into(),
        watched: series.bank.model.watching.is_some(),
        states: &series.bank.states[..],
        checksum: None,
        _metadata: None,
    };
    document.checksum = Some(document.checksum().map_err(Error::argument)?);
    serde_json::to_string(&document).map_err(Error::argument)
}

/// A document of the right kind whose checksum matches, and whose model is yet to be built.
pub(crate) struct Saved<K, C>(Document<'static, Vec<K>, Vec<C>>);

/// Reads state of the `model` that is given, or else of the one that `build` makes of its spec.
pub(crate) fn read<K: Hash + Eq + Serialize + DeserializeOwned, C: Cell>(
    text: &str,
    kind: Kind,
    model: Option<&Model<C>>,
    build: impl Fn(Spec) -> Result<Model<C>>,
) -> Result<Contents<K, C>> {
    let saved = Saved::parse(text, kind)?;
    let model = match model {
        None => saved.build(build)?,
        Some(given) if saved.is_of(given) || saved.build(build).as_ref() == Ok(given) => {
            given.clone()
        }
        Some(_) => return Err(saved.of_another_model()),
    };
    saved.contents(model)
}

impl<K: Hash + Eq + Serialize + DeserializeOwned, C: Cell> Saved<K, C> {
    pub fn parse(text: &str, kind: Kind) -> Result<Self> {
        let document = match serde_json::from_str::<Document<'_, Vec<K>, Vec<C>>>(text) {
            Ok(it)
                if it.format == FORMAT
                    && (1..=VERSION).contains(&it.version)
                    && it.kind == kind =>
            {
                it
            }
            other => return Err(diagnose(text, kind, other.err())),
        };
        if document.checksum.is_some_and(|saved| document.checksum().ok() != Some(saved)) {
            return Err(damaged("its checksum does not match"));
        }
        Ok(Self(document))
    }

    /// What `build` makes of the spec that was saved.
    pub fn build<T>(&self, build: impl FnOnce(Spec) -> Result<T>) -> Result<T> {
        build(self.0.model.clone().into_owned()).map_err(|error| state(brief(error)))
    }

    pub fn is_of(&self, model: &Model<C>) -> bool {
        *model.spec() == *self.0.model
    }

    pub fn of_another_model(&self) -> Error {
        state(format!("it is of another model, {}", brief(serde_json::json!(self.0.model))))
    }

    /// The states, once they are found to be those of `model`.
    pub fn contents(self, model: Model<C>) -> Result<Contents<K, C>> {
        let Document { kind, version, keys, origins, watched, mut states, .. } = self.0;
        let may_be_watched = version > 1 && kind != Kind::Summary;
        let model = match watched.then(|| C::watched(&model, true).filter(|_| may_be_watched)) {
            Some(watched) => watched.ok_or_else(|| damaged("it cannot have been watched"))?,
            None => model,
        };

        let (count, state_len) = (keys.as_ref().map_or(1, Vec::len), model.forecaster.state_len());
        let (found, mut bank) = (states.len(), Bank::new(model.clone()));
        let wrong_size =
            || damaged(format!("it has {found} numbers for {count} series of {state_len}"));
        let len = bank.cells_to_hold(None, count).map_err(|_| wrong_size())?;
        if version == 1 {
            let (mut saved, mut migrated) = (&states[..], C::defaults(len)?);
            let mut each = migrated.chunks_mut(state_len);
            let read = each.try_for_each(|state| model.forecaster.migrate(&mut saved, state));
            states =
                read.filter(|()| saved.is_empty()).map(|()| migrated).ok_or_else(wrong_size)?;
        }
        if states.len() != len {
            return Err(wrong_size());
        }
        if let Some(bad) =
            states.chunks(state_len).position(|state| !model.forecaster.is_state(state))
        {
            let name = model.description().name;
            return Err(damaged(format!("series {bad} is not a state that {name} can reach")));
        }
        let most_origins = match kind {
            Kind::Continuation => count,
            Kind::Selector | Kind::Monitor => 2,
            _ => 0,
        };
        if origins.len() > most_origins {
            return Err(damaged("it has too many origins"));
        }
        states.shrink_to_fit();
        bank.states = states;
        let series = Store { index: keys.map(index).transpose()?, bank };
        Ok(Contents { series, origins: origins.into_owned() })
    }
}

pub(crate) fn index<K: Hash + Eq>(keys: Vec<K>) -> Result<KeyIndex<K>> {
    let mut index = KeyIndex::default();
    index.reserve(keys.len());
    match keys.into_iter().zip(0..).position(|(key, number)| index.insert(key) != number) {
        Some(repeat) => Err(damaged(format!("key {repeat} repeats an earlier one"))),
        None => Ok(index),
    }
}

/// Why `text` is not a document of this version and kind. A newer one may have any other fields.
fn diagnose(text: &str, kind: Kind, error: Option<serde_json::Error>) -> Error {
    let header = match serde_json::from_str::<Header>(text) {
        Ok(header) => header,
        Err(_) if text.trim().is_empty() => return state("it is empty"),
        Err(own) if own.is_eof() || error.as_ref().is_some_and(serde_json::Error::is_eof) => {
            return state("it is cut short");
        }
        Err(error) => {
            return state(format!("it is damaged or not flatleader's ({})", brief(error)));
        }
    };
    let wanted = format!("{kind:?}").to_lowercase();
    match header {
        Header { format, .. } if format.as_deref() != Some(FORMAT) => {
            state("it was not saved by flatleader")
        }
        Header { version: Some(version), .. } if version > VERSION => state(format!(
            "it has format version {version}, which is newer than {VERSION}; upgrade flatleader"
        )),
        Header { kind: Some(found), .. } if found != wanted => {
            state(format!("its kind is {:?}, not {wanted:?}", brief(found)))
        }
        _ => damaged(error.map_or_else(|| "there is no format version 0".into(), brief)),
    }
}

/// Errors quote the document, which may be huge or hold control characters.
fn brief(text: impl Display) -> String {
    text.to_string().chars().take(200).map(|c| if c.is_control() { '�' } else { c }).collect()
}

fn state(cause: impl Display) -> Error {
    Error::State(cause.to_string())
}

pub(crate) fn damaged(cause: impl Display) -> Error {
    state(format!("it is damaged: {cause}"))
}
