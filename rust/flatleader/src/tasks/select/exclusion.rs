//! Why a candidate has no standing.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::error::{Error, InvalidValue};
use crate::fit::Failure;

/// Why a candidate has no standing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Exclusion {
    /// The caller left it out.
    #[error("it was not entered")]
    NotEntered,
    /// The series is empty.
    #[error("there are no values")]
    Empty,
    /// The series is constant, and the candidate is a density.
    #[error("the column is constant, which no density describes")]
    Constant,
    /// The hindsight loss is −∞.
    #[error("its fitted density is infinite on these data")]
    Unbounded,
    /// A probability mass is in the running, and this density has no counterpart that is one.
    #[error("its density cannot be ranked against a probability mass on these data")]
    Incomparable,
    /// There are too many distinct values for the categorical family, or an infinite one.
    #[error("there are too many distinct values")]
    TooVaried,
    /// It does not suit this kind of column, for this reason.
    #[error("{0}")]
    Unsuited(Cow<'static, str>),
    /// It cannot score this outcome, whose row counts from the start of the stream.
    #[error(transparent)]
    Invalid(Box<InvalidValue>),
    /// It cannot take the options, or scoring failed, with this message.
    #[error("{0}")]
    Failed(String),
}

impl From<Error> for Exclusion {
    fn from(error: Error) -> Self {
        match error {
            Error::Value(invalid) => Self::Invalid(invalid),
            other => Self::Failed(other.to_string()),
        }
    }
}

impl From<Failure> for Exclusion {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure.to_string())
    }
}
