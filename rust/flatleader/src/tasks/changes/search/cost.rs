//! What the search asks of a model of segments.

use std::ops::Range;

/// The codelength of a run of rows, from a summary that merges.
pub(crate) trait Cost: Sync {
    /// All that the code needs to know of some rows.
    type Summary: Clone + Send + Sync;

    /// The number of rows in the series.
    fn rows(&self) -> usize;

    /// The fewest rows that make a segment.
    fn shortest(&self) -> usize;

    /// The rows, a power of two, that are worth keeping a summary for.
    fn block(&self) -> usize {
        8
    }

    /// The summary of some rows, or of none.
    fn summarise(&self, rows: Range<usize>) -> Self::Summary;

    /// Adds the rows of `other`.
    fn merge(&self, summary: &mut Self::Summary, other: &Self::Summary);

    /// The nats that describe a segment's parameters and then its rows. Never NaN.
    fn code(&self, summary: &Self::Summary) -> f64;

    /// The nats for two segments that meet at `row`, which may share a parameter.
    fn joint_code(&self, before: &Self::Summary, after: &Self::Summary, _row: usize) -> f64 {
        self.code(before) + self.code(after)
    }

    /// The nats that say where a change is.
    fn penalty(&self) -> f64 {
        penalty(self.rows(), 0)
    }

    /// The most that the parameters of one more segment can add, near enough to prune by.
    fn dearest_parameters(&self) -> f64 {
        2.0 * (self.rows() as f64).ln()
    }

    /// The summary of the rows of both.
    fn merged(&self, first: &Self::Summary, second: &Self::Summary) -> Self::Summary {
        let mut both = first.clone();
        self.merge(&mut both, second);
        both
    }
}

/// The nats for the row of one more change, once there are this many.
///
/// log(n/(1 + k)) adds up to the logarithm of the number of partitions. A search that credits its
/// own finds in full goes on to find too many, so here they count for a third.
pub(crate) fn penalty(rows: usize, changes: usize) -> f64 {
    (rows as f64 / (1.0 + changes as f64 / 3.0)).ln()
}

/// The nats for k parameters fitted to n rows: the usual (k/2)·log n, in a form that still covers
/// the k/2 which chance alone gains when k is near n.
#[inline]
pub(crate) fn parameter_price(k: f64, n: f64) -> f64 {
    0.5 * k * (1.0 + (1.0 + n / k).ln())
}

/// The rows of each segment, given the first rows of all but the first.
pub(crate) fn segments(changes: &[usize], rows: usize) -> impl Iterator<Item = Range<usize>> {
    let edge = move |index| changes.get(index).copied().unwrap_or(rows);
    (0..=changes.len()).map(move |index| index.checked_sub(1).map_or(0, edge)..edge(index))
}
