//! One change between two fixed rows: where it is, how sure that is, and what it saves.

use std::ops::{Range, RangeInclusive};

use super::cost::{Cost, segments};
use super::partition::Search;
use super::threads::map;
use crate::error::Result;

/// The rows that one step of zooming in compares, at most.
const GRID: usize = 16;
/// A row is plausible if its code is within this of the best. The 95% point of the limiting law of
/// the likelihood ratio for a change's place, whose cdf is (1 − e⁻ˣ)², is 3.68.
const PLAUSIBLE: f64 = 3.68;
/// The rows that are compared, at most, to find the plausible ones.
const FINE_GRID: usize = 2048;

/// A change, in the rows that have an outcome.
#[derive(Clone, Debug)]
pub(crate) struct Dated {
    pub row: usize,
    pub plausible: RangeInclusive<usize>,
    pub evidence: f64,
}

/// The rows of each segment.
pub(crate) fn spans(changes: &[Dated], rows: usize) -> impl Iterator<Item = Range<usize>> {
    let edges = || changes.iter().map(|change| change.row);
    [0].into_iter().chain(edges()).zip(edges().chain([rows])).map(|(start, end)| start..end)
}

/// From `low` to `high` in about `points` steps, which keep to the edges of the tree's blocks.
fn grid(low: usize, high: usize, points: usize) -> (Vec<usize>, usize) {
    let stride = (high - low).div_ceil(points).next_power_of_two();
    let inner = ((low + 1).next_multiple_of(stride)..high).step_by(stride);
    ([low].into_iter().chain(inner).chain((high > low).then_some(high)).collect(), stride)
}

fn least(cuts: &[usize], codes: &[f64]) -> (usize, f64) {
    let each = cuts.iter().copied().zip(codes.iter().copied());
    each.fold((cuts[0], f64::INFINITY), |best, next| if next.1 < best.1 { next } else { best })
}

impl<C: Cost> Search<'_, C> {
    /// The best row at which to cut these rows in two, if that pays for the second's parameters.
    pub fn best_split(&self, rows: Range<usize>) -> Option<usize> {
        if rows.len() < 2 * self.cost.shortest() {
            return None;
        }
        let (row, code) = self.best_cut(&rows, rows.start..=rows.end);
        (code < self.cost.code(&self.summary(rows))).then_some(row)
    }

    /// The best of some cuts of rows that are enough for two segments, and the code of the two.
    pub fn best_cut(&self, rows: &Range<usize>, cuts: RangeInclusive<usize>) -> (usize, f64) {
        let (cost, shortest) = (&self.cost, self.cost.shortest());
        let ends = [cuts.start(), cuts.end()]
            .map(|&end| end.clamp(rows.start + shortest, rows.end - shortest));
        self.zoom(rows, ends, |before, after, _| cost.code(before) + cost.code(after))
    }

    /// Settles the row of each change between its neighbours, and weighs it.
    pub fn date(&self, changes: &[usize]) -> Result<Vec<Dated>> {
        let between = |rows: &[usize], i: usize| {
            let start = i.checked_sub(1).map_or(0, |earlier| rows[earlier]);
            start..rows.get(i + 1).copied().unwrap_or(self.cost.rows())
        };
        // Every other change moves at once, so that no two cross.
        let mut rows = changes.to_vec();
        for first in [0, 1] {
            let index = |k: usize| first + 2 * k;
            let count = rows.len().saturating_sub(first).div_ceil(2);
            let moved = map(self.run, count, 128, |k| {
                self.settle(between(&rows, index(k)), rows[index(k)])
            })?;
            moved.into_iter().enumerate().for_each(|(k, row)| rows[index(k)] = row);
        }
        let dated = map(self.run, rows.len(), 128, |i| self.weigh(between(&rows, i), rows[i]))?;
        // Once its neighbours have moved, a change may no longer pay. It may again if one of them goes.
        let is_idle = |i: usize| dated[i].evidence < 0.0;
        let kept = (0..rows.len()).filter(|&i| !is_idle(i) || (i > 0 && is_idle(i - 1)));
        let kept: Vec<_> = kept.map(|i| rows[i]).collect();
        if kept.len() < rows.len() { self.date(&kept) } else { Ok(dated) }
    }

    fn joint_code(&self, rows: &Range<usize>, row: usize) -> f64 {
        self.cost.joint_code(&self.summary(rows.start..row), &self.summary(row..rows.end), row)
    }

    /// The best row, where the two segments may share a parameter.
    fn settle(&self, rows: Range<usize>, row: usize) -> usize {
        let shortest = self.cost.shortest();
        let code = |before: &_, after: &_, row| self.cost.joint_code(before, after, row);
        let (other, code) = self.zoom(&rows, [rows.start + shortest, rows.end - shortest], code);
        if code < self.joint_code(&rows, row) { other } else { row }
    }

    fn weigh(&self, rows: Range<usize>, row: usize) -> Dated {
        let (cost, own) = (&self.cost, self.joint_code(&rows, row));
        let evidence = cost.code(&self.summary(rows.clone())) - own - cost.penalty();
        let (first, last) = (rows.start + cost.shortest(), rows.end - cost.shortest());
        let mut reach = GRID / 2;
        loop {
            let (low, high) = (first.max(row.saturating_sub(reach)), last.min(row + reach));
            let (cuts, _) = grid(low, high, FINE_GRID);
            let codes = self.profile(&rows, &cuts, |a, b, row| cost.joint_code(a, b, row));
            // From three times as far up, the code all but never comes back.
            let is_far = |code: f64| code > own + 3.0 * PLAUSIBLE;
            if (low == first || is_far(codes[0])) && (high == last || is_far(codes[cuts.len() - 1]))
            {
                let near = cuts.iter().zip(&codes).filter(|(_, code)| **code <= own + PLAUSIBLE);
                let (low, high) =
                    near.fold((row, row), |(a, b), (&cut, _)| (a.min(cut), b.max(cut)));
                return Dated { row, plausible: low..=high, evidence };
            }
            reach *= 3;
        }
    }

    /// The cut with the least `code` from `low` to `high`, by ever finer grids, and that code.
    fn zoom(
        &self,
        rows: &Range<usize>,
        [mut low, mut high]: [usize; 2],
        code: impl Fn(&C::Summary, &C::Summary, usize) -> f64,
    ) -> (usize, f64) {
        loop {
            let (cuts, stride) = grid(low, high, GRID);
            let (row, code) = least(&cuts, &self.profile(rows, &cuts, &code));
            if stride == 1 {
                return (row, code);
            }
            (low, high) = (low.max((row + 1).saturating_sub(stride)), high.min(row + stride - 1));
        }
    }

    /// The `code` of the two parts of `rows` at each of some cuts, which are in order.
    fn profile(
        &self,
        rows: &Range<usize>,
        cuts: &[usize],
        code: impl Fn(&C::Summary, &C::Summary, usize) -> f64,
    ) -> Vec<f64> {
        let pieces = segments(cuts, rows.end).map(|to| to.start.max(rows.start)..to.end);
        let pieces: Vec<_> = pieces.map(|piece| self.summary(piece)).collect();
        let mut afters = pieces[1..].to_vec();
        for i in (1..afters.len()).rev() {
            let (earlier, later) = afters.split_at_mut(i);
            self.cost.merge(&mut earlier[i - 1], &later[0]);
        }
        let mut before = self.cost.summarise(0..0);
        let each = pieces.iter().zip(&afters).zip(cuts).map(|((piece, after), &row)| {
            self.cost.merge(&mut before, piece);
            code(&before, after, row)
        });
        each.collect()
    }
}
