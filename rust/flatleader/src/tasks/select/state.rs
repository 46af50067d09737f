//! What a selector keeps for one series.

use serde::{Deserialize, Serialize};

use super::labels::LabelCounts;
use super::{Exclusion, Profile};
use crate::error::{Error, Result};
use crate::fit::{Cell, Censored, Sample, Sketch};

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
    pub(super) sketch: Sketch,
    pub(super) censored: Censored,
    /// Whether the sketch has missed some rows, as in state from version 0.1.
    pub(super) lacks_sketch: bool,
    /// Whether some rows had weights or were censored, so that the models have missed them.
    pub(super) is_weighted: bool,
}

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

    /// The numbers, if they are finite and have been sketched or tallied.
    pub(super) fn sample(&self) -> Option<Sample> {
        let Profile { min, max, ref tally, .. } = self.profile;
        (self.declared != Some(Declared::Labels) && f64::MIN < min && max < f64::MAX)
            .then_some(())?;
        let cells = match self.lacks_sketch {
            true => {
                tally.as_ref()?.iter().map(|&(x, count)| Cell::single(x, count as f64)).collect()
            }
            false => self.sketch.cells().collect(),
        };
        Sample::new(cells, self.censored.intervals().to_vec())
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
