//! What can go wrong.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. A predictor is left as it was before that call.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An outcome cannot be scored.
    #[error(transparent)]
    Value(Box<InvalidValue>),
    /// An argument or option makes no sense.
    #[error("{0}")]
    Argument(String),
    /// A total over many outcomes does not fit in an `f64`.
    #[error("the data are too large or too small for {0} in 64-bit floats; rescale them")]
    Range(String),
    /// Saved state cannot be read.
    #[error("cannot read the saved state: {0}")]
    State(String),
    /// A buffer of this many bytes could not be had.
    #[error("out of memory: {0} bytes are needed at once")]
    Memory(usize),
    /// The caller asked to stop.
    #[error("interrupted")]
    Interrupted,
}

/// An outcome that cannot be scored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("row {row}: {value} {reason}")]
pub struct InvalidValue {
    /// Its position within the call, from 0.
    pub row: usize,
    /// The value as text.
    pub value: String,
    /// What is wrong with it, naming the family.
    pub reason: String,
    /// True if the family gives it no probability; false if `f64` cannot carry it.
    pub outside_support: bool,
}

impl Error {
    /// An [`Error::Argument`].
    pub fn argument(message: impl fmt::Display) -> Self {
        Self::Argument(message.to_string())
    }

    /// Renumbers the row that the error names, if it names one.
    #[must_use]
    pub fn at_row(mut self, renumber: impl FnOnce(usize) -> usize) -> Self {
        if let Self::Value(invalid) = &mut self {
            invalid.row = renumber(invalid.row);
        }
        self
    }

    /// Whether this is an outcome that the family gives no probability.
    pub(crate) fn is_outside_support(&self) -> bool {
        matches!(self, Self::Value(invalid) if invalid.outside_support)
    }

    #[cold]
    pub(crate) fn value(x: &[f64], reason: String, outside_support: bool) -> Self {
        let value = match x {
            [x] => show(*x),
            _ => {
                let shown: Vec<String> = x.iter().take(8).map(|&x| show(x)).collect();
                format!("[{}{}]", shown.join(", "), if x.len() > 8 { ", …" } else { "" })
            }
        };
        Self::Value(Box::new(InvalidValue { row: 0, value, reason, outside_support }))
    }
}

/// A number as people write it: `3`, `2.5`, `1e300`.
pub(crate) fn show(x: f64) -> String {
    let text = format!("{x:?}");
    text.strip_suffix(".0").map_or_else(|| text.clone(), str::to_owned)
}

/// `value`, if it is finite and above zero.
pub(crate) fn positive(name: &str, value: f64) -> Result<f64> {
    if value > 0.0 && value.is_finite() {
        return Ok(value);
    }
    Err(Error::argument(format!("{name} must be positive and finite, not {}", show(value))))
}

/// `value`, if it is finite.
pub(crate) fn finite(name: &str, value: f64) -> Result<f64> {
    if value.is_finite() {
        return Ok(value);
    }
    Err(Error::argument(format!("{name} must be finite, not {value}")))
}

/// `count`, if it is from `least` to `most`.
pub(crate) fn between(name: &str, count: usize, least: usize, most: usize) -> Result<usize> {
    if (least..=most).contains(&count) {
        return Ok(count);
    }
    Err(Error::argument(format!("{name} must be from {least} to {most}, not {count}")))
}
