//! The block scan. A forecast depends on the past only through its summary, so each block is
//! summarised alone, the summaries are merged in order, and each block is scored from the summary
//! before it. Blocks start at fixed rows, so the number of threads changes no bit of a result.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use super::ledger::{Entry, Ledger};
use super::state;
use super::turnstile::Turnstile;
use super::{Forecaster, Pass, Workspace};
use crate::data::outputs::Outputs;
use crate::data::pages::Pages;
use crate::data::rows::Rows;
use crate::data::run::{Run, in_parallel, next};
use crate::error::{Error, Result};

/// The numbers in a block: few enough to stay in cache between summarising and scoring.
const BLOCK: usize = 8192;
/// A thread pays for its start with about this many blocks.
const BLOCKS_PER_THREAD: usize = 4;

/// Summarises a block, [learns](Turn::learn) it and scores it, and leaves what that found in the
/// totals of `Workspace::before`. An error names a row of the block.
type ScoreBlock<'a> =
    &'a (dyn Fn(&Turn<'_, '_>, &mut Outputs<'_>, &mut Workspace) -> Result<()> + Sync);

/// One block, and its place in the order.
pub(super) struct Turn<'a, 'b> {
    pub rows: Rows<'a>,
    pub run: Run<'a>,
    pub is_scoring: bool,
    /// The numbers from this block to the next that the same thread is likely to take.
    pub stride: usize,
    ticket: usize,
    learnt: &'a Turnstile<&'b mut [f64]>,
}

impl Turn<'_, '_> {
    /// Waits for the earlier blocks, copies their state to `before`, and has `merge` add to it.
    pub fn learn<R>(
        &self,
        before: &mut Vec<f64>,
        merge: impl FnOnce(&mut [f64]) -> Result<R>,
    ) -> Result<R> {
        let merged = self.learnt.pass(self.ticket, |learnt| {
            before.clear();
            before.extend_from_slice(learnt);
            merge(learnt)
        });
        merged.unwrap_or(Err(Error::Interrupted))
    }
}

/// The shared parts of one pass.
struct Scan<'a> {
    score: ScoreBlock<'a>,
    rows: &'a Rows<'a>,
    run: Run<'a>,
    workers: usize,
    is_scoring: bool,
    /// What has been learnt from the blocks so far.
    learnt: Turnstile<&'a mut [f64]>,
    /// What scoring them has found.
    ledger: Mutex<Ledger<'a>>,
}

pub(super) fn feed(
    forecaster: &dyn Forecaster,
    state: &mut [f64],
    pass: Pass<'_>,
    score: ScoreBlock<'_>,
) -> Result<()> {
    let Pass { rows: ref all, outputs, run, workspace } = pass;
    let (rows, width) = (all.len(), all.width());
    // Merging costs as much as the state is long, so a long state gets long blocks.
    let block_rows = (BLOCK.max(2 * state.len()) / width).max(1);
    let blocks = rows.div_ceil(block_rows);

    let totals = std::array::from_fn(|index| state[index]);
    state::clear_totals(state);
    let workers = run.workers(blocks / BLOCKS_PER_THREAD);
    let scan = Scan {
        workers,
        score,
        rows: all,
        run,
        is_scoring: outputs.is_some(),
        learnt: Turnstile::new(state),
        ledger: Mutex::new(Ledger::new(forecaster.description().name, totals)),
    };
    let mut outputs = outputs.unwrap_or_default();
    if blocks == 1 {
        scan.block(0, 0..rows, outputs, workspace);
    } else {
        let pages = Pages::of(outputs.columns(), workers);
        let queue = Mutex::new((0..blocks).map(|ticket| {
            let range = ticket * block_rows..rows.min((ticket + 1) * block_rows);
            (ticket, outputs.take_front(range.len()), range)
        }));
        let spare = Mutex::new(Some(workspace));
        in_parallel(workers, || {
            pages.clear();
            let (mut own, _guard) = (Workspace::default(), CloseOnPanic(&scan));
            let workspace =
                spare.lock().unwrap_or_else(PoisonError::into_inner).take().unwrap_or(&mut own);
            while let Some((ticket, outputs, range)) = next(&queue) {
                if scan.block(ticket, range, outputs, workspace).is_none() {
                    break;
                }
            }
        });
    }
    let totals = scan.ledger.into_inner().unwrap_or_else(PoisonError::into_inner).totals?;
    state::add_totals(state, &totals);
    Ok(())
}

/// A user's family may panic. The other threads must not then wait for ever.
struct CloseOnPanic<'a, 'b>(&'a Scan<'b>);

impl Drop for CloseOnPanic<'_, '_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.learnt.close();
        }
    }
}

impl<'a> Scan<'a> {
    /// Scores a block, and enters what it found. `None` ends the pass.
    fn block(
        &self,
        ticket: usize,
        range: Range<usize>,
        mut outputs: Outputs<'a>,
        workspace: &mut Workspace,
    ) -> Option<()> {
        let first_row = range.start;
        let (rows, stride) = (self.rows.window(range), self.workers * BLOCK);
        let turn = Turn {
            rows,
            run: self.run,
            is_scoring: self.is_scoring,
            stride,
            ticket,
            learnt: &self.learnt,
        };
        let scored = self.run.check().and_then(|()| (self.score)(&turn, &mut outputs, workspace));
        let found = match scored {
            Ok(()) => Ok(std::array::from_fn(|index| workspace.before[index])),
            Err(error) => Err(error.at_row(|row| first_row + row)),
        };
        let (is_scored, regrets) = (found.is_ok(), outputs.regrets.unwrap_or_default());
        let mut ledger = self.ledger.lock().unwrap_or_else(PoisonError::into_inner);
        ledger.enter(Entry { ticket, found, regrets });
        if ledger.totals.is_err() {
            self.learnt.close();
            return None;
        }
        is_scored.then_some(())
    }
}
