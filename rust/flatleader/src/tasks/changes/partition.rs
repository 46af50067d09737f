//! What the search reports. Rows are positions among all those that were given, from 0.

use std::ops::RangeInclusive;

use crate::data::calendar::Season;
use crate::data::score::Parameters;

/// A series as segments.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Partition {
    /// The changes, in order. Change `i` lies between segments `i` and `i + 1`.
    pub changes: Vec<Change>,
    /// The segments, in order. A series with no outcome has none.
    pub segments: Vec<Segment>,
    /// The rows that were set aside as outliers. With a family there are none.
    pub outliers: Vec<usize>,
    /// The seasons whose profiles were taken out.
    pub seasons: Vec<Season>,
    /// Whether the series wanders like a random walk, so that its changes are only the main turns.
    pub wanders: bool,
}

impl Partition {
    /// The first row of each new segment.
    pub fn rows(&self) -> Vec<usize> {
        self.changes.iter().map(|change| change.row).collect()
    }
}

/// Where one segment gives way to the next.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Change {
    /// The first row of the new segment.
    pub row: usize,
    /// The rows that it might as well be: a likelihood interval at 95%.
    pub plausible: RangeInclusive<usize>,
    /// The nats by which the code would be longer without this change, all its costs included.
    pub evidence: f64,
}

/// A stretch with no change.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Segment {
    /// Its first and last rows that have an outcome.
    pub rows: RangeInclusive<usize>,
    /// The number of its outcomes.
    pub n: usize,
    /// The family's fitted parameters. With no family they are the `mean`, the `slope` for each
    /// step, which is 0 for a level, and the `sd` about that line, without outliers or seasons.
    pub parameters: Parameters,
    /// With no family, the heights of its line at its first and last rows.
    pub line: Option<[f64; 2]>,
}
