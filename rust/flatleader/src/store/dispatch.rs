//! Feeds each group of a batch to its own state, with the groups spread over threads.

use std::ops::Range;

use hashbrown::HashMap;

use super::{Cell, shuffle};
use crate::data::buffer::zeros;
use crate::data::groups::Groups;
use crate::data::outputs::Outputs;
use crate::data::pages::Pages;
use crate::data::rows::{Buffers, Chunk, Rows};
use crate::data::run::{Run, each_in_parallel};
use crate::engine::{Forecaster, Pass, Workspace};
use crate::error::{Error, InvalidValue, Result};

/// A task takes whole groups up to about this many numbers, which stay in cache.
const TASK: usize = 1 << 15;
const LARGE_STATE: usize = 512;
/// The work, in rows times the bytes of a state, between two looks at [`Run::interrupted`].
const BETWEEN_CHECKS: usize = 1 << 16;

/// Grouped rows for a [`Bank`](super::Bank).
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    /// The rows, in their original order.
    pub rows: Rows<'a>,
    /// Which of them belong together.
    pub groups: &'a Groups,
    /// The series that each group continues, all different. By default group i is series i.
    pub series: Option<&'a [u32]>,
    /// How to use the machine.
    pub run: Run<'a>,
}

/// What the tasks share. Here the rows of a group are consecutive.
struct Job<'a, C> {
    forecaster: &'a dyn Forecaster<C>,
    groups: &'a Groups,
    /// Their width is 0 if the outcomes wait in the first output, for the results to overwrite.
    rows: Rows<'a>,
    is_scoring: bool,
}

/// Some consecutive groups.
struct Task<'a, C> {
    groups: Range<usize>,
    states: &'a mut [C],
    outputs: Outputs<'a>,
}

/// Feeds each group to its own one of `states`, which are of no use after an error.
pub(super) fn feed<C: Cell>(
    forecaster: &dyn Forecaster<C>,
    states: &mut [C],
    batch: Batch<'_>,
    outputs: Option<Outputs<'_>>,
) -> Result<()> {
    let Batch { rows, groups, run, .. } = batch;
    let (is_scoring, mut outputs) = (outputs.is_some(), outputs.unwrap_or_default());
    let job = Job { forecaster, groups, rows, is_scoring };
    let Some(places) = &groups.places else { return job.run(states, outputs, run) };

    let sort = |column, width| shuffle::sort(column, width, places, run);
    let inputs = rows.inputs().map(|(input, column, width)| Ok((input, sort(column, width)?)));
    let inputs = inputs.collect::<Result<Vec<_>>>()?;
    let (mut values, mut width) = (sort(rows.outcomes(), rows.width())?, rows.width());
    let mut results = Vec::new();
    for (name, _) in outputs.named() {
        results.push((
            name,
            if width == 1 { std::mem::take(&mut values) } else { zeros(places.len())? },
        ));
        width = values.len() / places.len();
    }
    let rows = rows.shaped(&values, width, places.len());
    let rows = inputs.iter().fold(rows, |rows, (input, column)| rows.with(*input, column));
    let sorted = results.iter_mut().map(|(name, result)| (*name, &mut result[..])).collect();
    Job { rows, ..job }.run(states, sorted, run)?;
    let mut pairs = results.iter().zip(outputs.columns());
    pairs.try_for_each(|((_, result), output)| shuffle::unsort(result, places, output, run))
}

impl<C: Cell> Job<'_, C> {
    fn run(&self, mut states: &mut [C], mut outputs: Outputs<'_>, run: Run<'_>) -> Result<()> {
        let state_len = self.forecaster.state_len();
        // A large state is dear to update, so its tasks are shorter.
        let numbers = if self.forecaster.state_bytes() > LARGE_STATE { TASK / 8 } else { TASK };
        let task_rows = (numbers / self.forecaster.description().width).max(1);
        // A group that would keep one thread busy while the others idle gets them all.
        let huge = (self.groups.rows() / (4 * run.workers(usize::MAX)))
            .max(4 * TASK / self.forecaster.description().width);

        let pages = Pages::of(outputs.columns(), run.workers(usize::MAX));
        let (mut shared, mut alone) = (Vec::new(), Vec::new());
        for (groups, rows) in self.groups.tasks(task_rows) {
            let own = states.split_off_mut(..groups.len() * state_len).unwrap_or_default();
            let task = Task { groups, states: own, outputs: outputs.take_front(rows) };
            if rows > huge { &mut alone } else { &mut shared }.push(task);
        }
        let single = Run { threads: 1, ..run };
        let mut invalid = each_in_parallel(run, shared.into_iter(), |task| {
            pages.clear();
            self.task(task, single)
        })?;
        for task in alone {
            invalid.push(self.task(task, run)?);
        }
        self.earliest(invalid.into_iter().flatten())
            .map_or(Ok(()), |first| Err(Error::Value(first.into())))
    }

    /// Among values that are named by their places, the first in the caller's order.
    fn earliest(&self, invalid: impl Iterator<Item = InvalidValue>) -> Option<InvalidValue> {
        let Some(places) = &self.groups.places else { return invalid.min_by_key(|one| one.row) };
        let mut at_place: HashMap<_, _> = invalid.map(|one| (one.row as u32, one)).collect();
        if at_place.is_empty() {
            return None;
        }
        let mut rows = places.iter().enumerate();
        rows.find_map(|(row, place)| Some(InvalidValue { row, ..at_place.remove(place)? }))
    }

    /// Returns the first value of each group that cannot be scored, named by its place.
    fn task(&self, task: Task<'_, C>, run: Run<'_>) -> Result<Vec<InvalidValue>> {
        let bounds = &self.groups.bounds;
        let Task { groups, states, mut outputs } = task;
        let (bytes, state_len) = (self.forecaster.state_bytes(), self.forecaster.state_len());
        let (first, end) = (bounds[groups.start], bounds[groups.end]);
        let (mut buffers, waiting, chunk);
        let all = if (end - first) * self.rows.width() > TASK {
            self.rows.window(first..end)
        } else {
            // Reading may be dear, so short groups are read together.
            buffers = Buffers::default();
            let read = self.rows.chunk(first..end, &mut buffers)?;
            let output = outputs.columns().next().filter(|_| self.rows.width() == 0);
            waiting = output.map(|outcomes| outcomes.to_vec());
            chunk = match &waiting {
                Some(outcomes) => Chunk { outcomes, width: 1, ..read },
                None => read,
            };
            chunk.rows()
        };

        let (mut invalid, workspace, mut work) = (Vec::new(), &mut Workspace::default(), 0);
        for (group, state) in groups.zip(states.chunks_exact_mut(state_len)) {
            let rows = bounds[group] - first..bounds[group + 1] - first;
            work += rows.len() * bytes;
            let interrupted = run.interrupted.filter(|_| work >= BETWEEN_CHECKS);
            work %= BETWEEN_CHECKS;
            let pass = Pass {
                rows: all.window(rows.clone()),
                outputs: self.is_scoring.then(|| outputs.rows(rows)),
                run: Run { interrupted, ..run },
                workspace,
            };
            match self.forecaster.feed(state, pass) {
                Err(Error::Value(one)) => {
                    invalid.push(InvalidValue { row: bounds[group] + one.row, ..*one });
                }
                Err(Error::Range(family)) if self.groups.len() > 1 => {
                    let row = self.groups.first_rows()[group];
                    return Err(Error::Range(format!("{family}, under the key of row {row},")));
                }
                other => other?,
            }
        }
        Ok(invalid)
    }
}
