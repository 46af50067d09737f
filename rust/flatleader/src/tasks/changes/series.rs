//! One series among the caller's rows.

use std::borrow::Cow;
use std::ops::Range;

use super::partition::{Change, Segment};
use super::search::Dated;
use crate::data::missing::is_missing;
use crate::data::rows::{Chunk, INPUTS};
use crate::data::score::Parameters;

/// The rows of a series that have an outcome, side by side.
pub(super) struct Series<'a> {
    /// The caller's row for each.
    pub rows: Vec<usize>,
    /// The place of each among the rows of its own series, missing ones included.
    pub places: Vec<f64>,
    outcomes: Cow<'a, [f64]>,
    inputs: [Option<Cow<'a, [f64]>>; INPUTS],
    width: usize,
}

impl<'a> Series<'a> {
    /// The series that has these of all the rows, which are in order.
    pub fn gather(all: &Chunk<'a>, own: impl Iterator<Item = usize>) -> Self {
        let width = all.width;
        let present =
            own.enumerate().filter(|(_, row)| !is_missing(&all.outcomes[row * width..][..width]));
        let (places, rows): (Vec<_>, Vec<_>) = present.map(|(at, row)| (at as f64, row)).unzip();
        let gather = |column: &'a [f64]| {
            let width = column.len() / all.len.max(1);
            match rows[..] {
                [first, .., last] if last - first + 1 == rows.len() => {
                    Cow::Borrowed(&column[first * width..(last + 1) * width])
                }
                _ => rows.iter().flat_map(|row| &column[row * width..][..width]).copied().collect(),
            }
        };
        let (outcomes, inputs) = (gather(all.outcomes), all.inputs.map(|input| input.map(gather)));
        Self { rows, places, outcomes, inputs, width }
    }

    pub fn chunk(&self) -> Chunk<'_> {
        let (inputs, len) = (self.inputs.each_ref().map(Option::as_deref), self.rows.len());
        Chunk { outcomes: &self.outcomes, inputs, labels: None, width: self.width, len }
    }

    /// The changes, in the caller's rows.
    pub fn changes(&self, dated: &[Dated]) -> Vec<Change> {
        let change = |Dated { row, plausible, evidence }: &Dated| Change {
            row: self.rows[*row],
            plausible: self.rows[*plausible.start()]..=self.rows[*plausible.end()],
            evidence: *evidence,
        };
        dated.iter().map(change).collect()
    }

    /// A segment, in the caller's rows.
    pub fn segment(&self, own: Range<usize>, parameters: Parameters) -> Segment {
        let rows = self.rows[own.start]..=self.rows[own.end - 1];
        Segment { rows, n: own.len(), parameters, line: None }
    }
}
