//! What a selector keeps for one series.

use serde::{Deserialize, Serialize};

use super::{Candidate, Exclusion, Profile};
use crate::engine::{Pass, Workspace};
use crate::error::{Error, Result};
use crate::model::Model;
use crate::outputs::Outputs;
use crate::run::Run;

/// The error that put a candidate out for good.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Failure {
    row: Option<usize>,
    message: String,
}

impl Failure {
    fn new(error: Error) -> Self {
        match error {
            Error::Value(invalid) => Self {
                row: Some(invalid.row),
                message: format!("{} {}", invalid.value, invalid.reason),
            },
            other => Self { row: None, message: other.to_string() },
        }
    }

    pub fn exclusion(&self) -> Exclusion {
        Exclusion::Failed(match self.row {
            Some(row) => format!("row {row}: {}", self.message),
            None => self.message.clone(),
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Series {
    pub profile: Profile,
    /// One for each candidate. It is empty until it is needed, since many fail at the first row.
    pub states: Vec<Result<Vec<f64>, Failure>>,
}

/// Some consecutive outcomes of one series.
pub(super) struct Stretch<'a> {
    pub values: &'a [f64],
    /// The row in the whole stream of each of these outcomes.
    pub row_of: &'a dyn Fn(usize) -> usize,
    /// If false, the outcomes are only summarised.
    pub is_scored: bool,
}

impl Series {
    pub fn new(candidates: usize) -> Self {
        Self { profile: Profile::default(), states: vec![Ok(Vec::new()); candidates] }
    }

    /// Fails only if it is interrupted, and is then of no use.
    pub fn feed(
        &mut self,
        candidates: &[Candidate],
        stretch: &Stretch<'_>,
        run: Run<'_>,
        workspace: &mut Workspace,
    ) -> Result<()> {
        let Stretch { values, row_of, is_scored } = *stretch;
        let profile = Profile::of(values, run.instructions);
        for (index, model, slot) in self.models(candidates) {
            let Ok(state) = slot else { continue };
            let fed = candidates[index].outcomes(values, &profile).and_then(|outcomes| {
                state.resize(model.coder.state_len(), 0.0);
                let outputs = is_scored.then(Outputs::default);
                model.coder.feed(state, Pass { column: &&*outcomes, outputs, run, workspace })
            });
            match fed {
                Ok(()) => {}
                Err(Error::Interrupted) => return Err(Error::Interrupted),
                Err(error) => *slot = Err(Failure::new(error.at_row(row_of))),
            }
        }
        self.profile.merge(&profile);
        Ok(())
    }

    /// Learns what `later` has learnt, from a stream that began at row `offset` of this one.
    pub fn merge(&mut self, candidates: &[Candidate], later: &Self, offset: usize) {
        self.profile.merge(&later.profile);
        self.combine(candidates, later, offset, |model, own, later| model.coder.merge(own, later));
    }

    /// Takes over from `later`, which began at this series' summary and scored what followed.
    pub fn append(&mut self, candidates: &[Candidate], later: &Self) {
        self.profile = later.profile.clone();
        self.combine(candidates, later, 0, |model, own, later| {
            model.coder.append(own, later);
            Ok(())
        });
    }

    fn combine(
        &mut self,
        candidates: &[Candidate],
        later: &Self,
        offset: usize,
        join: impl Fn(&Model, &mut [f64], &[f64]) -> Result<()>,
    ) {
        for (index, model, slot) in self.models(candidates) {
            let Ok(state) = slot else { continue };
            let joined = match &later.states[index] {
                Ok(later) if later.is_empty() => Ok(()),
                Ok(later) => {
                    state.resize(later.len(), 0.0);
                    join(model, state, later).map_err(Failure::new)
                }
                Err(Failure { row, message }) => {
                    Err(Failure { row: row.map(|row| row + offset), message: message.clone() })
                }
            };
            if let Err(failure) = joined {
                *slot = Err(failure);
            }
        }
    }

    /// Whether this, read from outside, can be the state of these candidates.
    pub fn is_valid(&self, candidates: &[Candidate]) -> bool {
        let suits = |(candidate, slot): (&Candidate, &Result<Vec<f64>, _>)| {
            let (Some(model), Ok(state)) = (candidate.model(), slot) else { return true };
            (state.is_empty() && self.profile.count == 0)
                || (state.len() == model.coder.state_len() && model.coder.is_state(state))
        };
        self.profile.is_valid()
            && self.states.len() == candidates.len()
            && candidates.iter().zip(&self.states).all(suits)
    }

    fn models<'a>(
        &'a mut self,
        candidates: &'a [Candidate],
    ) -> impl Iterator<Item = (usize, &'a Model, &'a mut Result<Vec<f64>, Failure>)> {
        let all = candidates.iter().zip(&mut self.states).enumerate();
        all.filter_map(|(index, (candidate, slot))| Some((index, candidate.model()?, slot)))
    }
}
