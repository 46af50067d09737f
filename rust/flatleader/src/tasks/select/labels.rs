//! Labels in a selection: counted, and turned into the codes of a candidate that knows them.

use serde::{Deserialize, Serialize};

use crate::data::key::Key;
use crate::data::key_index::KeyIndex;
use crate::data::rows::Chunk;
use crate::engine::model::Model;
use crate::error::{Error, Result};
use crate::family::Outcomes;

/// A series with more distinct labels than this holds identifiers, and is no longer counted.
pub(super) const MOST_LABELS: usize = 100_000;

/// How often each label occurs, in order of first appearance. `None` stands for too many.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct LabelCounts(pub Option<Vec<(Key, u64)>>);

impl Default for LabelCounts {
    fn default() -> Self {
        Self(Some(Vec::new()))
    }
}

impl LabelCounts {
    /// From each row's code and whole weight.
    pub fn of(rows: impl Iterator<Item = (f64, f64)>, labels: &[Key]) -> Result<Self> {
        let (mut seen, mut counts) = (KeyIndex::default(), Vec::<(Key, u64)>::new());
        for (row, (code, weight)) in rows.enumerate().filter(|(_, (code, _))| !code.is_nan()) {
            let place = seen.insert(code.to_bits()) as usize;
            if place == counts.len() {
                let label = labels.get(code as usize).filter(|_| code as usize as f64 == code);
                let unknown = || Error::value(&[code], "is not the code of a label".into(), false);
                counts.push((label.ok_or_else(|| unknown().at_row(|_| row))?.clone(), 0));
            }
            counts[place].1 = counts[place].1.saturating_add(weight as u64);
        }
        Ok(Self(Some(counts)))
    }

    pub fn merge(&mut self, later: &Self) {
        let (Some(own), Some(later)) = (&mut self.0, &later.0) else { return self.0 = None };
        let mut index = KeyIndex::default();
        let merged = own.drain(..).chain(later.iter().cloned()).fold(
            Vec::new(),
            |mut all: Vec<(Key, u64)>, (label, count)| {
                match all.get_mut(index.insert(label.clone()) as usize) {
                    Some((_, total)) => *total = total.saturating_add(count),
                    None => all.push((label, count)),
                }
                all
            },
        );
        self.0 = (merged.len() <= MOST_LABELS).then_some(merged);
    }
}

/// The labels that are a model's outcomes, numbered by their codes.
pub(super) struct Alphabet(KeyIndex<Key>);

/// True and false are also the numbers 1 and 0.
fn plain(label: Key) -> Key {
    if let Key::Bool(flag) = label { Key::Integer(flag.into()) } else { label }
}

impl Alphabet {
    pub fn of(model: &Model) -> Option<Self> {
        let about = model.description();
        let labels =
            about.arguments.get("categories").filter(|_| about.outcomes == Outcomes::Symbols);
        let mut index = KeyIndex::default();
        for label in labels?.as_array()? {
            index.insert(plain(Key::from_json(label)?));
        }
        Some(Self(index))
    }

    /// The model's code for each outcome of a chunk.
    pub fn codes(&self, chunk: &Chunk<'_>) -> Result<Vec<f64>> {
        let code = |(row, &x): (usize, &f64)| {
            if x.is_nan() {
                return Ok(x);
            }
            let label = chunk
                .labels
                .and_then(|all| all.get(x as usize))
                .map_or_else(|| x.into(), Key::clone);
            self.0.get(&plain(label.clone())).map(f64::from).ok_or_else(|| {
                let reason = "is not among the categories";
                match label {
                    _ if chunk.labels.is_none() => {
                        Error::value(&[x], reason.into(), false).at_row(|_| row)
                    }
                    Key::Text(text) => Error::argument(format!(
                        "'{:.40}' {reason}",
                        text.escape_debug().to_string()
                    )),
                    other => Error::argument(format!("{} {reason}", serde_json::json!(other))),
                }
            })
        };
        chunk.outcomes.iter().enumerate().map(code).collect()
    }
}
