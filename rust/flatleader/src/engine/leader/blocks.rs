//! A single family in the block scan: the vector kernels where they can, and steps elsewhere.

use std::mem::take;

use crate::data::missing;
use crate::data::outputs::Outputs;
use crate::engine::scan::{self, Turn};
use crate::engine::state::{self, COUNT, MISSING, TOTALS, WARMUP};
use crate::engine::{Forecaster, Merge, Pass, Workspace};
use crate::error::{Error, Result};
use crate::family::{Block, Blocks, Scratch, Settings};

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

    /// Counts what a state has learnt as its warm-up, and charges for that. `None` if it goes on.
    fn close_warm_up(&self, state: &mut [f64]) -> Option<()>;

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

pub(super) fn feed(forecaster: &dyn Stepwise, state: &mut [f64], pass: Pass<'_>) -> Result<()> {
    scan::feed(forecaster, state, pass, &|turn, outputs, workspace| {
        Scoring { forecaster, turn }.score(outputs, workspace)
    })
}

struct Scoring<'a, 'b> {
    forecaster: &'a dyn Stepwise,
    turn: &'a Turn<'a, 'b>,
}

impl Scoring<'_, '_> {
    /// Summarises, merges and scores a block, and leaves its findings in `workspace.before`.
    pub fn score(&self, outputs: &mut Outputs<'_>, workspace: &mut Workspace) -> Result<()> {
        let Workspace { converted, present, summary, before, scratch, expects_missing, .. } =
            workspace;
        let width = self.forecaster.description().width;
        let len = self.turn.rows.len();
        let all = self.turn.rows.read(0..len, converted)?;

        scratch.keeps_carriers = self.turn.is_scoring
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
        (summary[COUNT], summary[MISSING]) = (count as f64, (len - count) as f64);
        *expects_missing = count < len;

        let ends_ready = self.turn.learn(before, |learnt| {
            // Only a block that has no forecast in it needs to know.
            let was_ready = self.turn.is_scoring && self.forecaster.is_ready(learnt);
            self.forecaster.merge(learnt, summary)?;
            Ok(was_ready || (self.turn.is_scoring && self.forecaster.is_ready(learnt)))
        })?;

        let mut results = outputs.rows(0..count);
        if ends_ready || results.wants_totals() {
            self.score_present(before, rows, kernels, scratch, &mut results).map_err(in_block)?;
        } else if self.turn.is_scoring {
            before[WARMUP] = count as f64;
            results.blank(0..count);
        }
        if count < len {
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
            stride: self.turn.stride,
            address: self.turn.rows.address().unwrap_or(rows.as_ptr().addr()),
            settings: self.forecaster.settings(),
            instructions: self.turn.run.instructions,
        }
    }

    /// Learns the whole warm-up of a fresh series at once, and returns its length. That matters to
    /// short series. `None` leaves the state fresh.
    fn warm_up(
        &self,
        state: &mut [f64],
        rows: &[f64],
        kernels: &dyn Blocks,
        scratch: &mut Scratch,
        outputs: &mut Outputs<'_>,
    ) -> Option<usize> {
        let (settings, width) = (self.forecaster.settings(), self.forecaster.description().width);
        let len = settings.warmup as usize;
        let is_plain = width == 1 && !settings.sums_losses() && !outputs.wants_totals();
        (is_plain && state[COUNT] == 0.0 && len >= LEAST_FOR_VECTORS).then_some(())?;
        // The scratch is the block's, so its first rows are written as they were, or not at all.
        let (block, keeps) =
            (self.describe(rows.get(..len)?, 0), take(&mut scratch.keeps_carriers));
        let is_learnt = kernels.summarise(block, scratch, &mut state[TOTALS..]);
        (scratch.keeps_carriers, state[COUNT]) = (keeps, len as f64);
        if !is_learnt || self.forecaster.close_warm_up(state).is_none() {
            state[COUNT] = 0.0;
            state[WARMUP..].fill(0.0);
            return None;
        }
        outputs.blank(0..len);
        Some(len)
    }

    fn score_present(
        &self,
        state: &mut [f64],
        rows: &[f64],
        kernels: Option<&dyn Blocks>,
        scratch: &mut Scratch,
        outputs: &mut Outputs<'_>,
    ) -> Result<()> {
        let first = match kernels.and_then(|own| self.warm_up(state, rows, own, scratch, outputs)) {
            Some(first) => first,
            None => self.forecaster.score_rows(state, rows, outputs, kernels.is_some())?,
        };
        self.turn.run.count_stepped(first);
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
                self.turn
                    .run
                    .count_stepped(scored.map_err(|error| error.at_row(|row| first + row))?);
            }
        }
        Ok(())
    }
}
