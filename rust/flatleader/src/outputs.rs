//! Where per-row results go.

use std::ops::Range;

use crate::error::{Error, Result};

/// The per-row results that a pass should write. Each needs one slot for every row, and gets NaN
/// at missing rows. The default asks for none, which is the fastest.
#[derive(Debug, Default)]
pub struct Outputs<'a> {
    /// Each outcome's loss under the forecast made from earlier outcomes. NaN in the warm-up.
    pub losses: Option<&'a mut [f64]>,
    /// The regret after each outcome.
    pub regrets: Option<&'a mut [f64]>,
    /// The loss of the best member of the family, after each outcome.
    pub hindsights: Option<&'a mut [f64]>,
    /// log P(X ≤ x) under each forecast. NaN in the warm-up. For a
    /// [confidence sequence](crate::Model::confidence_sequence), its lower bounds.
    pub lower_tails: Option<&'a mut [f64]>,
    /// log P(X ≥ x) under each forecast. NaN in the warm-up. For a confidence sequence, its upper
    /// bounds.
    pub upper_tails: Option<&'a mut [f64]>,
}

/// The number of fields of [`Outputs`].
pub(crate) const KINDS: usize = 5;

impl<'a> Outputs<'a> {
    /// Asks for the losses alone.
    pub fn losses(losses: &'a mut [f64]) -> Self {
        Self { losses: Some(losses), ..Self::default() }
    }

    /// Asks for the regrets alone.
    pub fn regrets(regrets: &'a mut [f64]) -> Self {
        Self { regrets: Some(regrets), ..Self::default() }
    }

    pub(crate) fn from_slots(slots: [Option<&'a mut [f64]>; KINDS]) -> Self {
        let [losses, regrets, hindsights, lower_tails, upper_tails] = slots;
        Self { losses, regrets, hindsights, lower_tails, upper_tails }
    }

    pub(crate) fn slots(&mut self) -> [&mut Option<&'a mut [f64]>; KINDS] {
        let Self { losses, regrets, hindsights, lower_tails, upper_tails } = self;
        [losses, regrets, hindsights, lower_tails, upper_tails]
    }

    /// The columns that were asked for.
    pub(crate) fn columns(&mut self) -> impl Iterator<Item = &mut [f64]> {
        self.slots().into_iter().filter_map(|slot| slot.as_deref_mut())
    }

    pub(crate) fn check_rows(&mut self, rows: usize) -> Result<()> {
        if self.columns().all(|output| output.len() == rows) {
            return Ok(());
        }
        Err(Error::argument(format!("each output needs {rows} slots, one for every row")))
    }

    pub(crate) fn is_empty(&self) -> bool {
        !(self.losses.is_some() || self.wants_totals() || self.wants_tails())
    }

    pub(crate) fn wants_tails(&self) -> bool {
        self.lower_tails.is_some() || self.upper_tails.is_some()
    }

    /// Whether anything is wanted that describes the series so far, not one forecast.
    pub(crate) fn wants_totals(&self) -> bool {
        self.regrets.is_some() || self.hindsights.is_some()
    }

    pub(crate) fn rows(&mut self, rows: Range<usize>) -> Outputs<'_> {
        Outputs::from_slots(self.slots().map(|slot| Some(&mut slot.as_mut()?[rows.clone()])))
    }

    /// Splits off the first `rows` rows.
    pub(crate) fn take_front(&mut self, rows: usize) -> Self {
        Self::from_slots(self.slots().map(|slot| slot.as_mut()?.split_off_mut(..rows)))
    }
}

/// Writes `value` to `row` of a column, if that column was asked for.
#[inline]
pub(crate) fn put(column: &mut Option<&mut [f64]>, row: usize, value: f64) {
    if let Some(column) = column {
        column[row] = value;
    }
}
