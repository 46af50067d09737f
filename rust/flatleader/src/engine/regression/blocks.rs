//! Rates in the block scan: summarise a block by the kernels, merge, and score it.

use super::kernels::{Block, Judge, Score, Summarise};
use super::learner::Work;
use super::rate::{LEN, Rate, Totals};
use super::steps::Regression;
use crate::data::missing;
use crate::data::outputs::Outputs;
use crate::data::rows::{Chunk, Input};
use crate::engine::scan::Turn;
use crate::engine::state::{self, COUNT, MISSING, TOTALS};
use crate::engine::{Merge, Workspace};
use crate::error::Result;

impl Regression {
    /// Leaves the block's findings in `workspace.before`.
    pub fn score_block(
        &self,
        (rate, merge): (Rate, &dyn Merge),
        turn: &Turn<'_, '_>,
        outputs: &mut Outputs<'_>,
        workspace: &mut Workspace,
    ) -> Result<()> {
        let Workspace {
            buffers: [read, kept], converted, present: carriers, summary, before, ..
        } = workspace;
        let mut all = turn.rows.chunk(0..turn.rows.len(), read)?;
        let (mut rows, mut is_summarised) =
            (all, self.summarise(rate, &all, turn, carriers, summary));
        if !is_summarised {
            all = all.masked(converted);
            rows = all.present(kept);
            is_summarised = self.summarise(rate, &rows, turn, carriers, summary);
        }
        let in_block = |error: crate::error::Error| {
            error.at_row(|row| missing::original_row(all.outcomes, 1, row))
        };
        let work = &mut Work::default();
        if !is_summarised {
            self.step_through(summary, &rows, (0, false), None, work).map_err(in_block)?;
        }
        (summary[COUNT], summary[MISSING]) = (rows.len as f64, (all.len - rows.len) as f64);
        turn.learn(before, |learnt| merge.merge(learnt, summary))?;
        if !turn.is_scoring {
            return Ok(());
        }

        let results = &mut outputs.rows(0..rows.len);
        let is_fast = is_summarised
            && !self.strategy.is_exact()
            && !results.wants_totals()
            && (self.is_judge || !results.wants_tails());
        let first = self
            .step_through(before, &rows, (0, is_fast), Some(results), work)
            .map_err(in_block)?;
        if first < rows.len {
            let (block, start) =
                (self.block(rate, &rows, first), Totals::load(self.recent(before)));
            let (decay, instructions, mut total) = (self.decay, turn.run.instructions, 0.0);
            let mut rest = results.rows(first..rows.len);
            if !self.skips_losses {
                let (is_flattened, carriers) =
                    (self.strategy == Default::default(), &carriers[first..]);
                let sizes = turn
                    .rows
                    .input_address(Input::Exposure)
                    .or(turn.rows.input_address(Input::Trials));
                let ahead = |address: Option<usize>, read: &[f64]| {
                    address.unwrap_or(read.as_ptr().addr()).wrapping_add(8 * turn.stride)
                };
                total = instructions.run(Score {
                    next_block: [
                        ahead(turn.rows.address(), block.counts),
                        ahead(sizes, block.sizes),
                    ],
                    stride: turn.stride,
                    block,
                    start,
                    decay,
                    is_flattened,
                    carriers,
                    losses: rest.losses.take(),
                });
            }
            let has_tails = !rest.wants_tails()
                || instructions.run(Judge {
                    block,
                    start,
                    decay,
                    tails: [rest.lower_tails, rest.upper_tails],
                });
            if total.is_finite() && has_tails {
                state::add(before, total);
            } else {
                self.step_through(before, &rows, (first, false), Some(results), work)
                    .map_err(in_block)?;
            }
        }
        if rows.len < all.len {
            outputs.columns().for_each(|column| missing::spread(column, rows.len, all.outcomes, 1));
        }
        Ok(())
    }

    fn block<'a>(&self, rate: Rate, rows: &Chunk<'a>, first: usize) -> Block<'a> {
        let sizes = self.reader.sizes(rows).unwrap_or_default();
        Block { family: rate.0, counts: &rows.outcomes[first..], sizes: &sizes[first..] }
    }

    /// Writes the state of these rows alone, or leaves a fresh one and returns false.
    fn summarise(
        &self,
        rate: Rate,
        rows: &Chunk<'_>,
        turn: &Turn<'_, '_>,
        carriers: &mut Vec<f64>,
        summary: &mut Vec<f64>,
    ) -> bool {
        summary.clear();
        summary.resize(TOTALS + LEN * (1 + usize::from(self.decay.is_some())), 0.0);
        carriers.resize(rows.len, 0.0);
        let (block, table) = (self.block(rate, rows, 0), self.learner.carriers());
        let kernel = Summarise { block, table, carriers, skips_hindsight: self.skips_hindsight };
        let Some((totals, least)) = turn.run.instructions.run(kernel) else {
            return false;
        };
        summary[TOTALS..][..LEN].copy_from_slice(&totals.summary(rows.len as f64, least));
        if let Some(decay) = self.decay {
            let recent = discounted(rate, block, decay).summary(rows.len as f64, 0.0);
            summary[TOTALS + LEN..].copy_from_slice(&recent);
        }
        true
    }
}

/// The totals of a block in which each row discounts the earlier ones.
fn discounted(rate: Rate, block: Block<'_>, decay: f64) -> Totals {
    // After this many rows a weight is below 10⁻⁶⁰.
    let first = block.counts.len().saturating_sub((200.0 / -decay.log2()).abs() as usize);
    let rows = block.counts[first..].iter().zip(&block.sizes[first..]);
    rows.fold(Totals::default(), |all, (count, &size)| Totals {
        hits: all.hits * decay + count,
        size: all.size * decay + size,
        squares: all.squares * decay + rate.square(size),
    })
}
