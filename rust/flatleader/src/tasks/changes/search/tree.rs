//! The summary of any run of rows, in a logarithmic number of merges.
//!
//! Differences of running totals would be quicker, but they cancel, and only sums have them.

use std::ops::Range;

use super::cost::Cost;
use super::threads::map;
use crate::data::run::Run;
use crate::error::Result;

/// The summaries of whole blocks of rows, then of pairs of blocks, and so on.
pub(super) struct Tree<S> {
    block: usize,
    levels: Vec<Vec<S>>,
}

impl<S: Clone + Send> Tree<S> {
    pub fn new<C: Cost<Summary = S>>(cost: &C, run: Run<'_>) -> Result<Self> {
        let block = cost.block();
        let leaves =
            map(run, cost.rows() / block, 1, |i| cost.summarise(i * block..(i + 1) * block))?;
        let levels = std::iter::successors(Some(leaves), |level: &Vec<S>| {
            let pairs = level.chunks_exact(2).map(|pair| cost.merged(&pair[0], &pair[1]));
            (level.len() > 1).then(|| pairs.collect())
        });
        Ok(Self { block, levels: levels.collect() })
    }

    /// Each level's summaries, with the number of rows in one.
    pub fn levels(&self) -> impl Iterator<Item = (usize, &[S])> {
        self.levels.iter().enumerate().map(|(level, nodes)| (self.block << level, &nodes[..]))
    }

    pub fn summary<C: Cost<Summary = S>>(&self, cost: &C, rows: Range<usize>) -> S {
        let (mut first, mut last) = (rows.start.div_ceil(self.block), rows.end / self.block);
        if first >= last {
            return cost.summarise(rows);
        }
        let mut summary = cost.summarise(rows.start..first * self.block);
        if last * self.block < rows.end {
            cost.merge(&mut summary, &cost.summarise(last * self.block..rows.end));
        }
        for level in &self.levels {
            if first >= last {
                break;
            }
            if first % 2 == 1 {
                cost.merge(&mut summary, &level[first]);
            }
            if last % 2 == 1 {
                cost.merge(&mut summary, &level[last - 1]);
            }
            (first, last) = (first.div_ceil(2), last / 2);
        }
        summary
    }
}
