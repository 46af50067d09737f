//! The default candidates, and which of them suit what kind of column.

use serde::Serialize;

use super::Candidate;
use super::state::{Declared, State};
use crate::family::Space;

/// In a tie the earlier family wins, so the simpler ones come first.
pub(super) const DEFAULTS: [&str; 12] = [
    "bernoulli",
    "poisson",
    "geometric",
    "negative_binomial",
    "exponential",
    "normal",
    "lognormal",
    "gamma",
    "inverse_gaussian",
    "beta",
    "binomial",
    "categorical",
];

/// Ratings and small counts lie in this range. A bell curve over them would be a coincidence.
const SCALE: [f64; 2] = [-3.0, 10.0];
/// Fractions are levels, such as half stars, if they are few and recur this often on average.
const LEAST_REPEATS: u64 = 5;

/// What a column holds, as far as the choice of candidates goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ColumnKind {
    /// No value.
    Empty,
    /// One number, again and again.
    Constant,
    /// Labels.
    Labels,
    /// The labels false and true, in that order.
    Booleans,
    /// 0 and 1.
    Binary,
    /// Whole numbers from 0 to 10.
    Scale,
    /// Whole numbers from −3 to 10, of which some are negative.
    SignedScale,
    /// Any other whole numbers.
    Whole,
    /// A few repeated fractions.
    Levels,
    /// Any other numbers.
    Real,
}

impl ColumnKind {
    pub(super) fn of(State { profile, declared, .. }: &State) -> Self {
        let distinct = profile.tally.as_ref().map(|tally| tally.len() as u64);
        match declared {
            _ if profile.count == 0 => Self::Empty,
            Some(Declared::Labels) => Self::Labels,
            Some(Declared::Booleans) => Self::Booleans,
            _ if distinct == Some(1) => Self::Constant,
            _ if !profile.is_whole => match distinct {
                Some(distinct) if profile.count >= LEAST_REPEATS * distinct => Self::Levels,
                _ => Self::Real,
            },
            _ if profile.min < SCALE[0] || profile.max > SCALE[1] => Self::Whole,
            _ if profile.min < 0.0 => Self::SignedScale,
            _ if profile.max == 1.0 => Self::Binary,
            _ => Self::Scale,
        }
    }

    /// Why a default candidate sits out. The rest enter, and may yet meet a value outside their
    /// support.
    pub(super) fn bars(self, candidate: &Candidate) -> Option<&'static str> {
        let (model, is_density) = (candidate.model(), candidate.is_density());
        let supports = |x| {
            model.and_then(|model| model.predicting().ok()).is_some_and(|own| own.supports(&[x]))
        };
        Some(match (self, candidate) {
            (_, Candidate::Refused(..)) => return None,
            (Self::Constant, _) => "the column is constant",
            (Self::Booleans, _)
                if model.is_none_or(|model| model.description().space != Space::Binary) =>
            {
                "the values are booleans"
            }
            (Self::Binary | Self::Scale | Self::SignedScale, _) if is_density => {
                "a few small whole numbers are not a continuous law"
            }
            (Self::Binary, _) if model.is_none() => "on 0 and 1, bernoulli stands for it",
            (Self::SignedScale | Self::Whole, Candidate::Binomial) => {
                "its trials are fitted only to counts from 0 to 10"
            }
            (Self::Whole, _) if is_density && supports(0.0) && !supports(-1.0) => {
                "on whole numbers, geometric stands for it"
            }
            (Self::Levels, _) if *candidate != Candidate::Categorical => {
                "the values are a few repeated fractions"
            }
            (Self::Real, _) if !is_density => "the values are not whole numbers",
            _ => return None,
        })
    }
}
