//! What the store holds for one series: its first few rows as they came, or else its state.
//!
//! The state of a dozen models is far larger than a few rows, and most keys have only a few.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::state::State;
use crate::store::Cell;

/// The most rows that are kept as they came.
pub(super) const MOST_KEPT: usize = 24;

/// A row's position in the stream, and its finite value unless that is missing.
pub(super) type Row = (usize, Option<f64>);

/// Shared until it changes, so that a copy of a selector costs little.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Series {
    Short {
        rows: Arc<[Row]>,
        /// How many of the first rows were only summarised.
        unscored: u8,
    },
    Long(Arc<State>),
}

impl Cell for Series {}

impl Default for Series {
    fn default() -> Self {
        Self::Short { rows: Arc::default(), unscored: 0 }
    }
}

impl Series {
    /// Keeps `later` as they are, if there is room.
    pub(super) fn keep(&mut self, later: &[Row], is_scored: bool) -> bool {
        let Self::Short { rows, unscored } = self else { return false };
        let has_room = rows.len() + later.len() <= MOST_KEPT;
        if has_room {
            *rows = rows.iter().chain(later).copied().collect();
            *unscored = if is_scored { *unscored } else { rows.len() as u8 };
        }
        has_room
    }

    /// This series, had its stream begun `offset` rows earlier.
    pub(super) fn after(&self, offset: usize) -> Self {
        match self {
            Self::Long(state) => Self::Long(Arc::new(state.after(offset))),
            Self::Short { rows, unscored } => Self::Short {
                rows: rows.iter().map(|&(row, x)| (row.saturating_add(offset), x)).collect(),
                unscored: *unscored,
            },
        }
    }
}
