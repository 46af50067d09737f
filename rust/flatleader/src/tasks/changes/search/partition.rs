//! The search for the partition with the shortest code, in time close to linear.
//!
//! Windows of every width propose rows, dynamic programming chooses among them, and the chosen
//! ones are then moved and added to for as long as the code shrinks.

use std::ops::Range;

use hashbrown::HashSet;

use super::cost::{Cost, segments};
use super::threads::map;
use super::tree::Tree;
use crate::data::run::Run;
use crate::error::Result;

/// Up to this many rows, every row is proposed and the search is exact.
const EXACT_ROWS: usize = 64;
/// The nats that a change must save in a window, before its row is paid for, to be proposed.
const PROMISING: f64 = 1.0;
/// The most segments that dynamic programming keeps open on a longer series.
const OPEN: usize = 24;
/// Each round shortens the code, and few series need a fourth.
const ROUNDS: usize = 8;

pub(crate) struct Search<'a, C: Cost> {
    pub cost: C,
    tree: Tree<C::Summary>,
    pub run: Run<'a>,
}

/// A segment that may yet be extended.
struct Open<S> {
    /// The index of the edge that it starts at.
    edge: usize,
    summary: S,
    /// The code of the rows before it.
    before: f64,
    /// The code of all rows so far, or infinity while the segment is too short to have one.
    total: f64,
}

impl<'a, C: Cost> Search<'a, C> {
    pub fn new(cost: C, run: Run<'a>) -> Result<Self> {
        Ok(Self { tree: Tree::new(&cost, run)?, cost, run })
    }

    pub fn summary(&self, rows: Range<usize>) -> C::Summary {
        self.tree.summary(&self.cost, rows)
    }

    /// The first row of each segment but the first.
    pub fn partition(&self) -> Result<Vec<usize>> {
        self.partition_from(&self.propose()?, &[])
    }

    /// The same, from rows that a similar model proposed, and the partition that it found.
    pub fn partition_from(&self, proposed: &[usize], known: &[usize]) -> Result<Vec<usize>> {
        let mut changes = self.choose([proposed, known].concat());
        if self.cost.rows() <= EXACT_ROWS || (changes == known && !known.is_empty()) {
            return Ok(changes);
        }
        let mut tried = HashSet::new();
        for _ in 0..ROUNDS {
            let better = self.choose(self.vary(&changes, &mut tried)?);
            if better == changes {
                break;
            }
            changes = better;
        }
        Ok(changes)
    }

    /// The rows where a change would pay for its parameters within some window.
    pub fn propose(&self) -> Result<Vec<usize>> {
        let cost = &self.cost;
        if cost.rows() <= EXACT_ROWS {
            return Ok((1..cost.rows()).collect());
        }
        let mut windows = Vec::new();
        for (width, nodes) in self.tree.levels().filter(|level| 2 * level.0 >= cost.shortest()) {
            let half = |i: usize| cost.merged(&nodes[i], &nodes[i + 1]);
            let halves = map(self.run, nodes.len().saturating_sub(1), 1, |i| cost.code(&half(i)))?;
            let gains = map(self.run, nodes.len().saturating_sub(3), 1, |i| {
                cost.code(&cost.merged(&half(i), &half(i + 2))) - halves[i] - halves[i + 2]
            })?;
            for (i, &gain) in gains.iter().enumerate() {
                let around = &gains[i.saturating_sub(1)..gains.len().min(i + 2)];
                if gain > PROMISING && around.iter().all(|&other| other <= gain) {
                    windows.push(i * width..(i + 4) * width);
                }
            }
        }
        map(self.run, windows.len(), 32, |i| {
            let (rows, quarter) = (&windows[i], windows[i].len() / 4);
            self.best_cut(rows, rows.start + quarter..=rows.end - quarter).0
        })
    }

    /// The changes, and the best row for one more in each segment, for moving each change, and
    /// for one change in place of two.
    fn vary(&self, changes: &[usize], tried: &mut HashSet<Range<usize>>) -> Result<Vec<usize>> {
        let segments: Vec<_> = segments(changes, self.cost.rows()).collect();
        let runs: Vec<_> = (1..=3)
            .flat_map(|length| segments.windows(length))
            .map(|run| (run[0].start..run[run.len() - 1].end, run.len()))
            .filter(|(rows, _)| tried.insert(rows.clone()))
            .collect();
        let found = map(self.run, runs.len(), 128, |i| {
            let (rows, length) = &runs[i];
            let row = self.best_split(rows.clone());
            // Two changes may pay together where neither does alone.
            let Some(cut) = row.filter(|_| *length == 1) else { return [row, None, None] };
            [row, self.best_split(rows.start..cut), self.best_split(cut..rows.end)]
        })?;
        Ok(found.into_iter().flatten().flatten().chain(changes.iter().copied()).collect())
    }

    /// The best partition that changes only at these rows: optimal partitioning, pruned as in
    /// PELT. Where nothing changes PELT prunes nothing, so only the best few segments stay open.
    fn choose(&self, mut edges: Vec<usize>) -> Vec<usize> {
        let (cost, penalty) = (&self.cost, self.cost.penalty());
        edges.extend([0, cost.rows()]);
        edges.sort_unstable();
        edges.dedup();
        let (mut open, mut best) = (Vec::<Open<_>>::new(), 0.0);
        let mut previous = vec![0; edges.len()];
        for edge in 1..edges.len() {
            if best < f64::INFINITY {
                let (summary, before) = (cost.summarise(0..0), best + penalty);
                open.push(Open { edge: edge - 1, summary, before, total: f64::INFINITY });
            }
            let piece = self.summary(edges[edge - 1]..edges[edge]);
            best = f64::INFINITY;
            for segment in &mut open {
                cost.merge(&mut segment.summary, &piece);
                if edges[edge] - edges[segment.edge] >= cost.shortest() {
                    segment.total = segment.before + cost.code(&segment.summary);
                    if segment.total < best {
                        (best, previous[edge]) = (segment.total, segment.edge);
                    }
                }
            }
            if cost.rows() > EXACT_ROWS {
                prune(&mut open, best + penalty + cost.dearest_parameters());
            }
        }
        let path = std::iter::successors(previous.last(), |&&edge| previous.get(edge));
        let mut changes: Vec<_> = path.take_while(|&&edge| edge > 0).map(|&e| edges[e]).collect();
        changes.reverse();
        changes
    }
}

/// Closes the segments whose code is past `limit`, and the worst one if too many remain.
fn prune<S>(open: &mut Vec<Open<S>>, limit: f64) {
    open.retain(|segment| segment.total <= limit || segment.total == f64::INFINITY);
    let judged = || open.iter().enumerate().filter(|(_, segment)| segment.total.is_finite());
    if open.len() > OPEN
        && let Some((worst, _)) = judged().max_by(|a, b| a.1.total.total_cmp(&b.1.total))
        && judged().count() > OPEN / 2
    {
        open.remove(worst);
    }
}
