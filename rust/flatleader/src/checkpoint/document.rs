//! The JSON document, and the checks on one that is read.

use std::borrow::Cow;
use std::fmt::Display;
use std::hash::Hash;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::checksum::Checksum;
use crate::error::{Error, Result};
use crate::keyed::{Bank, KeyIndex, MAX_BANK_LEN, Series};
use crate::model::{Model, Spec};

const FORMAT: &str = "flatleader";
const VERSION: u64 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Kind {
    Predictor,
    Summary,
    Continuation,
}

/// What every version of the format has.
#[derive(Deserialize)]
struct Header {
    format: Option<String>,
    version: Option<u64>,
    kind: Option<String>,
}

/// `Keys` is borrowed for writing and owned for reading.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Document<'a, Keys> {
    format: Cow<'a, str>,
    version: u64,
    kind: Kind,
    model: Cow<'a, Spec>,
    #[serde(skip_serializing_if = "Option::is_none")]
    keys: Option<Keys>,
    #[serde(default, skip_serializing_if = "<[u64]>::is_empty")]
    origins: Cow<'a, [u64]>,
    states: Cow<'a, [f64]>,
    checksum: Option<u32>,
}

pub(super) struct Contents<K> {
    pub series: Series<K>,
    pub origins: Vec<u64>,
}

impl<Keys> Document<'_, Keys> {
    fn checksum<K: Serialize>(&self) -> serde_json::Result<u32>
    where
        Keys: AsRef<[K]>,
    {
        let mut checksum = Checksum::default();
        checksum.add(&self.model)?;
        self.keys.iter().flat_map(Keys::as_ref).try_for_each(|key| checksum.add(key))?;
        self.origins.iter().try_for_each(|origin| checksum.add(origin))?;
        checksum.add_floats(&self.states);
        Ok(checksum.finish())
    }
}

pub(super) fn write<K: Serialize>(
    kind: Kind,
    series: &Series<K>,
    origins: &[u64],
) -> Result<String> {
    let mut document = Document {
        format: FORMAT.into(),
        version: VERSION,
        kind,
        model: Cow::Borrowed(series.bank.model.spec()),
        keys: series.keys(),
        origins: origins.into(),
        states: Cow::Borrowed(&series.bank.states),
        checksum: None,
    };
    document.checksum = Some(document.checksum().map_err(Error::argument)?);
    serde_json::to_string(&document).map_err(Error::argument)
}

pub(super) fn read<K: Hash + Eq + Serialize + DeserializeOwned>(
    text: &str,
    kind: Kind,
    model: Option<&Model>,
) -> Result<Contents<K>> {
    let parsed = serde_json::from_str::<Document<'_, Vec<K>>>(text);
    let document = match parsed {
        Ok(it) if it.format == FORMAT && it.version == VERSION && it.kind == kind => it,
        other => return Err(diagnose(text, kind, other.err())),
    };
    if document.checksum.is_some_and(|saved| document.checksum().ok() != Some(saved)) {
        return Err(damaged("its checksum does not match"));
    }
    let Document { model: spec, keys, origins, states, .. } = document;
    let built = || Model::from_spec(spec.clone().into_owned());
    let model = match model {
        None => built().map_err(|error| state(brief(error)))?,
        Some(given) if *given.spec() == *spec || built().as_ref() == Ok(given) => given.clone(),
        Some(_) => {
            return Err(state(format!(
                "it is of another model, {}",
                brief(serde_json::json!(spec))
            )));
        }
    };

    let (count, state_len) = (keys.as_ref().map_or(1, Vec::len), model.coder.state_len());
    if count.checked_mul(state_len) != Some(states.len()) || states.len() > MAX_BANK_LEN {
        let found = states.len();
        return Err(damaged(format!("it has {found} numbers for {count} series of {state_len}")));
    }
    if let Some(bad) = states.chunks(state_len).position(|state| !model.coder.is_state(state)) {
        let name = model.description().name;
        return Err(damaged(format!("series {bad} is not a state that {name} can reach")));
    }
    if origins.len() > if kind == Kind::Continuation { count } else { 0 } {
        return Err(damaged("it has too many origins"));
    }
    let index = keys.map(index).transpose()?;
    let mut states = states.into_owned();
    states.shrink_to_fit();
    let series = Series { index, bank: Bank { model, states } };
    Ok(Contents { series, origins: origins.into_owned() })
}

fn index<K: Hash + Eq>(keys: Vec<K>) -> Result<KeyIndex<K>> {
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

fn damaged(cause: impl Display) -> Error {
    state(format!("it is damaged: {cause}"))
}
