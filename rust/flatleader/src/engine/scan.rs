//! The block scan. A forecast depends on the past only through its summary, so each block is
//! summarised alone, the summaries are merged in order, and each block is scored from the summary
//! before it. Blocks start at fixed rows, so the number of threads changes no bit of a result.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use super::state::{self, COUNT, MISSING, TOTALS, WARMUP};
use super::turnstile::Turnstile;
use super::{Forecaster, Merge, Pass, Workspace};
use crate::data::missing;
use crate::data::outputs::Outputs;
use crate::data::rows::Rows;
use crate::data::run::{Run, each_in_parallel, in_parallel};
use crate::error::{Error, Result};
use crate::family::{Block, Blocks, Scratch, Settings};

/// The numbers in a block: few enough to stay in cache between summarising and scoring.
const BLOCK: usize = 8192;
/// A thread pays for its start with about this many blocks.
const BLOCKS_PER_THREAD: usize = 4;
/// Fewer rows than this are scored faster one at a time.
const LEAST_FOR_VECTORS: usize = 4;

/// What the scan needs from a single family. Rows hold no missing value.
pub(super) trait Stepwise: Forecaster + Merge {
    fn settings(&self) -> &Settings;

    /// The constant that the regret subtracts from the running sum.
    fn opening(&self) -> f64;

    fn blocks(&self) -> Option<&dyn Blocks>;

    /// Checks and learns rows.
    fn learn_rows(&self, state: &mut [f64], rows: &[f64]) -> Result<()>;

    /// Scores and learns checked rows, and returns how many. With `until_settled` it stops once
    /// the warm-up is over and an outcome has been seen.
    fn score_rows(
        &self,
        state: &mut [f64],
        rows: &[f64],
        outputs: &mut Outputs<'_>,
        until_settled: bool,
    ) -> Result<usize>;
}

/// The shared parts of one pass.
struct Scan<'a> {
    forecaster: &'a dyn Stepwise,
    rows: Rows<'a>,
    run: Run<'a>,
    workers: usize,
    is_scoring: bool,
    /// What has been learnt from the blocks so far.
    learnt: Turnstile<&'a mut [f64]>,
    /// What scoring them has found, or the first error.
    totals: Turnstile<&'a mut Result<[f64; TOTALS]>>,
}

pub(super) fn feed(forecaster: &dyn Stepwise, state: &mut [f64], pass: Pass<'_>) -> Result<()> {
    let Pass { rows: all, outputs, run, workspace } = pass;
    let (rows, width) = (all.len(), all.width());
    // Merging costs as much as the state is long, so a long state gets long blocks.
    let block_rows = (BLOCK.max(2 * state.len()) / width).max(1);
    let blocks = rows.div_ceil(block_rows);

    let mut totals = Ok(std::array::from_fn(|index| state[index]));
    state::clear_totals(state);
    let workers = run.workers(blocks / BLOCKS_PER_THREAD);
    let scan = Scan {
        workers,
        forecaster,
        rows: all,
        run,
        is_scoring: outputs.is_some(),
        learnt: Turnstile::new(state),
        totals: Turnstile::new(&mut totals),
    };
    let mut outputs = outputs.unwrap_or_default();
    if workers > 1 {
        outputs.columns().try_for_each(|column| map_pages(column, run))?;
    }
    let queue = Mutex::new((0..blocks).map(|ticket| {
        let range = ticket * block_rows..rows.min((ticket + 1) * block_rows);
        (ticket, outputs.take_front(range.len()), range)
    }));
    let spare = Mutex::new(Some(workspace));
    in_parallel(workers, || {
        let (mut own, _guard) = (Workspace::default(), CloseOnPanic(&scan));
        let workspace =
            spare.lock().unwrap_or_else(PoisonError::into_inner).take().unwrap_or(&mut own);
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        while let Some((ticket, outputs, range)) = next() {
            if scan.block(ticket, range, outputs, workspace).is_none() {
                break;
            }
        }
    });
    state::add_totals(state, &totals?);
    Ok(())
}

/// Has each thread fault in its own pages of a fresh output. In the scan the threads write side by
/// side, so all of them would wait while the system clears each huge page.
fn map_pages(output: &mut [f64], run: Run<'_>) -> Result<()> {
    const PAGE: usize = 512;
    const SHARE: usize = 1 << 20;
    if output.len() < 2 * SHARE {
        return Ok(());
    }
    let touch = |share: &mut [f64]| {
        share.iter_mut().step_by(PAGE).for_each(|slot| *slot = 0.0);
        Ok(())
    };
    each_in_parallel(run, output.chunks_mut(SHARE), touch).map(drop)
}

/// A user's family may panic. The other threads must not then wait for ever.
struct CloseOnPanic<'a, 'b>(&'a Scan<'b>);

impl Drop for CloseOnPanic<'_, '_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.close();
        }
    }
}

impl Scan<'_> {
    fn close(&self) {
        self.learnt.close();
        self.totals.close();
    }

    /// Takes a block through both turnstiles. `None` ends the pass.
    fn block(
        &self,
        ticket: usize,
        range: Range<usize>,
        mut outputs: Outputs<'_>,
        workspace: &mut Workspace,
    ) -> Option<()> {
        let first_row = range.start;
        let scored =
            self.run.check().and_then(|()| self.score(ticket, range, &mut outputs, workspace));
        // Errors wait their turn too, so the one reported is always that of the earliest block.
        let earlier = self.totals.pass(ticket, |found| {
            let totals = found.as_mut().ok()?;
            let earlier = state::sum(totals);
            if let Err(error) = scored {
                **found = Err(error.at_row(|row| first_row + row));
                self.close();
                return None;
            }
            state::add_totals(totals, &workspace.before);
            if !state::is_finite(totals) {
                **found = Err(Error::Range(self.forecaster.description().name.into()));
                self.close();
                return None;
            }
            Some(earlier)
        })??;
        outputs.regrets.into_iter().flatten().for_each(|regret| *regret += earlier);
        Some(())
    }

    /// Summarises, merges and scores a block, and leaves its findings in `workspace.before`.
    fn score(
        &self,
        ticket: usize,
        range: Range<usize>,
        outputs: &mut Outputs<'_>,
        workspace: &mut Workspace,
    ) -> Result<()> {
        let Workspace { converted, present, summary, before, scratch, expects_missing } = workspace;
        let width = self.forecaster.description().width;
        let all = self.rows.read(range.clone(), converted);
        let all = all.map_err(|error| error.at_row(|row| row - range.start))?;

        scratch.keeps_carriers = self.is_scoring
            && (outputs.losses.is_some()
                || outputs.hindsights.is_some()
                || self.forecaster.settings().sums_losses());
        let mut rows = all;
        let mut kernels =
            if *expects_missing { None } else { self.summarise(rows, summary, scratch) };
        if kernels.is_none() {
            rows = missing::squeeze(all, width, present);
            kernels = self.summarise(rows, summary, scratch);
        }
        let in_block = |error: Error| error.at_row(|row| missing::original_row(all, width, row));
        if kernels.is_none() {
            self.forecaster.learn_rows(summary, rows).map_err(in_block)?;
        }
        let count = rows.len() / width;
        (summary[COUNT], summary[MISSING]) = (count as f64, (range.len() - count) as f64);
        *expects_missing = count < range.len();

        let merged = self.learnt.pass(ticket, |learnt| {
            before.clear();
            before.extend_from_slice(learnt);
            self.forecaster.merge(learnt, summary)?;
            // Only a block that has no forecast in it needs to know.
            Ok(self.is_scoring
                && (self.forecaster.is_ready(before) || self.forecaster.is_ready(learnt)))
        });
        let ends_ready = merged.unwrap_or(Err(Error::Interrupted))?;

        let mut results = outputs.rows(0..count);
        if ends_ready || results.wants_totals() {
            self.score_present(before, rows, kernels, scratch, &mut results).map_err(in_block)?;
        } else if self.is_scoring {
            before[WARMUP] = count as f64;
            results.columns().for_each(|column| column.fill(f64::NAN));
        }
        if count < range.len() {
            outputs.columns().for_each(|column| missing::spread(column, count, all, width));
        }
        Ok(())
    }

    /// Summarises by the vector kernels, and returns them. Otherwise leaves an empty summary.
    fn summarise(
        &self,
        rows: &[f64],
        summary: &mut Vec<f64>,
        scratch: &mut Scratch,
    ) -> Option<&dyn Blocks> {
        summary.clear();
        summary.resize(self.forecaster.state_len(), 0.0);
        let kernels = self.forecaster.blocks().filter(|_| rows.len() >= LEAST_FOR_VECTORS)?;
        kernels
            .summarise(self.describe(rows, 0), scratch, &mut summary[TOTALS..])
            .then_some(kernels)
    }

    fn describe<'a>(&'a self, rows: &'a [f64], first: usize) -> Block<'a> {
        Block {
            rows,
            first,
            stride: self.workers * BLOCK,
            settings: self.forecaster.settings(),
            instructions: self.run.instructions,
        }
    }

    fn score_present(
        &self,
        state: &mut [f64],
        rows: &[f64],
        kernels: Option<&dyn Blocks>,
        scratch: &mut Scratch,
        outputs: &mut Outputs<'_>,
    ) -> Result<()> {
        let first = self.forecaster.score_rows(state, rows, outputs, kernels.is_some())?;
        self.run.count_stepped(first);
        let width = self.forecaster.description().width;
        let Some(kernels) = kernels.filter(|_| first * width < rows.len()) else { return Ok(()) };
        let mut outputs = outputs.rows(first..rows.len() / width);
        let sum = state::sum(state) - self.forecaster.opening();
        match kernels.score(
            self.describe(rows, first),
            scratch,
            &state[TOTALS..],
            sum,
            &mut outputs,
        ) {
            Some(entries) => state::add(state, entries),
            None => {
                let scored =
                    self.forecaster.score_rows(state, &rows[first * width..], &mut outputs, false);
                self.run.count_stepped(scored.map_err(|error| error.at_row(|row| first + row))?);
            }
        }
        Ok(())
    }
}
