//! What a selector keeps for one series.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::labels::LabelCounts;
use super::{Exclusion, Profile};
use crate::error::{Error, Result};
use crate::store::Cell;

/// The type that a column declares, beyond what its values show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Declared {
    Numbers,
    Booleans,
    Labels,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct State {
    /// For labels, that of their codes.
    pub(super) profile: Profile,
    /// `None` until there is a value.
    pub(super) declared: Option<Declared>,
    pub(super) labels: LabelCounts,
    /// The state of the ensemble of the candidates' models. It is empty before the first row.
    pub(super) models: Vec<f64>,
    /// Each member of that ensemble that has dropped out, and why.
    pub(super) exits: Vec<(usize, Exclusion)>,
    /// Likewise the state of the ensemble of their tests, if p-values are wanted.
    pub(super) tests: Vec<f64>,
}

/// Shared until it changes, so that a copy of a selector costs little.
impl Cell for Arc<State> {}

impl State {
    /// Adds what a later stretch holds, as far as that needs no model.
    pub(super) fn add(
        &mut self,
        profile: &Profile,
        declared: Option<Declared>,
        labels: &LabelCounts,
    ) -> Result<()> {
        self.declared = match (self.declared, declared) {
            (Some(own), Some(other)) if own != other => {
                if [own, other].contains(&Declared::Labels) {
                    let message =
                        "some batches hold labels and others numbers: give them all one type";
                    return Err(Error::argument(message));
                }
                Some(Declared::Numbers)
            }
            (own, other) => own.or(other),
        };
        self.profile.merge(profile);
        if declared == Some(Declared::Labels) {
            self.labels.merge(labels);
        }
        Ok(())
    }

    pub(super) fn exit(&self, member: usize) -> Option<&Exclusion> {
        self.exits.iter().find(|(own, _)| *own == member).map(|(_, exclusion)| exclusion)
    }

    /// Notes why a member dropped out, unless it had done so before.
    pub(super) fn note_exit(&mut self, member: usize, exclusion: Exclusion) {
        if let Err(place) = self.exits.binary_search_by_key(&member, |(own, _)| *own) {
            self.exits.insert(place, (member, exclusion));
        }
    }

    /// This state, had its stream begun `rows` rows earlier.
    pub(super) fn after(&self, rows: usize) -> Self {
        let mut moved = self.clone();
        for (_, exclusion) in &mut moved.exits {
            if let Exclusion::Invalid(invalid) = exclusion {
                invalid.row = invalid.row.saturating_add(rows);
            }
        }
        moved
    }
}
