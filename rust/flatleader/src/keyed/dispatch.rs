//! Feeds each group of a batch to its own state, with the groups spread over threads.

use std::ops::Range;

use hashbrown::HashMap;

use super::bank::{Batch, Failures};
use super::shuffle;
use crate::column::{Column, Window};
use crate::engine::{Coder, Pass, Workspace};
use crate::error::{Error, Result};
use crate::outputs::{KINDS, Outputs};
use crate::run::{Run, each_in_parallel};

/// A task takes whole groups up to about this many numbers, which stay in cache.
const TASK: usize = 1 << 15;
/// The work, in numbers times the length of a state, between two looks at [`Run::interrupted`].
const BETWEEN_CHECKS: usize = 1 << 13;

/// What the tasks share. Here the rows of a group are consecutive.
struct Job<'a> {
    coder: &'a dyn Coder,
    bounds: &'a [usize],
    chosen: Option<&'a [bool]>,
    /// `None` if the values wait in the first output, for the results to overwrite them.
    column: Option<&'a dyn Column>,
    is_scoring: bool,
}

/// Some consecutive groups.
struct Task<'a> {
    groups: Range<usize>,
    states: &'a mut [f64],
    outputs: Outputs<'a>,
}

/// Feeds the chosen groups to `states`, which holds one state for each group. The state of a
/// group that fails is of no use afterwards. Groups that fail or are not chosen get NaN results.
pub(super) fn feed(
    coder: &dyn Coder,
    states: &mut [f64],
    batch: Batch<'_>,
    chosen: Option<&[bool]>,
    outputs: Option<Outputs<'_>>,
) -> Result<Failures> {
    let Batch { column, groups, run, .. } = batch;
    let (is_scoring, mut outputs) = (outputs.is_some(), outputs.unwrap_or_default());
    let job = Job { coder, bounds: &groups.bounds, chosen, column: Some(column), is_scoring };
    let Some(places) = &groups.places else { return job.run(states, outputs, run) };

    let width = coder.description().width;
    let mut values = Some(shuffle::sort(column, width, places, run)?);
    let mut results: [Vec<f64>; KINDS] = Default::default();
    for (result, _) in results.iter_mut().zip(outputs.slots()).filter(|(_, slot)| slot.is_some()) {
        *result =
            values.take_if(|_| width == 1).map_or_else(|| shuffle::zeros(places.len()), Ok)?;
    }
    let sorted = results.each_mut().map(|result| (!result.is_empty()).then_some(&mut result[..]));
    let job = Job { column: values.as_ref().map(|values| values as _), ..job };
    let failures = job.run(states, Outputs::from_slots(sorted), run)?;
    for (result, slot) in results.iter().zip(outputs.slots()) {
        slot.iter_mut().try_for_each(|output| shuffle::unsort(result, places, output, run))?;
    }
    Ok(in_input_order(failures, places))
}

/// Renumbers the rows that errors name, from places to the caller's rows.
fn in_input_order(mut failures: Failures, places: &[u32]) -> Failures {
    let mut at_place = HashMap::new();
    for (_, error) in &mut failures {
        if let Error::Value(invalid) = error {
            at_place.insert(invalid.row as u32, &mut invalid.row);
        }
    }
    for (row, place) in places.iter().enumerate() {
        if at_place.is_empty() {
            break;
        }
        if let Some(named) = at_place.remove(place) {
            *named = row;
        }
    }
    drop(at_place);
    failures
}

impl Job<'_> {
    fn run(&self, mut states: &mut [f64], mut outputs: Outputs<'_>, run: Run) -> Result<Failures> {
        let (bounds, state_len) = (self.bounds, self.coder.state_len());
        let count = bounds.len() - 1;
        let task_rows = (TASK / self.coder.description().width).max(1);
        // A group that would keep one thread busy while the others idle gets them all.
        let huge = (bounds[count] / (4 * run.workers(usize::MAX))).max(4 * task_rows);

        let (mut shared, mut alone, mut first) = (Vec::new(), Vec::new(), 0);
        while first < count {
            let fitting =
                bounds[first + 1..].partition_point(|&end| end - bounds[first] <= task_rows);
            let groups = first..first + fitting.max(1);
            let rows = bounds[groups.end] - bounds[first];
            first = groups.end;
            let own = states.split_off_mut(..groups.len() * state_len).unwrap_or_default();
            let task = Task { groups, states: own, outputs: outputs.take_front(rows) };
            if rows > huge { &mut alone } else { &mut shared }.push(task);
        }
        let single = Run { threads: 1, ..run };
        let mut failures =
            each_in_parallel(run, shared.into_iter(), |task| self.task(task, single))?;
        for task in alone {
            failures.push(self.task(task, run)?);
        }
        let mut failures: Failures = failures.into_iter().flatten().collect();
        failures.sort_by_key(|&(group, _)| group);
        Ok(failures)
    }

    fn task(&self, task: Task<'_>, run: Run<'_>) -> Result<Failures> {
        let Task { groups, states, mut outputs } = task;
        let (width, state_len) = (self.coder.description().width, self.coder.state_len());
        let first = self.bounds[groups.start];
        let range = first * width..self.bounds[groups.end] * width;
        let (mut buffer, window, values);
        let column: &dyn Column = match self.column {
            Some(column) if range.len() > TASK => {
                window = Window { column, range };
                &window
            }
            // Reading may be dear, so short groups are read together.
            Some(column) => {
                buffer = Vec::new();
                let read = column.read(range, &mut buffer);
                values = read.map_err(|error| error.at_row(|position| position / width))?;
                &values
            }
            None => {
                buffer = outputs.columns().next().map(|first| first.to_vec()).unwrap_or_default();
                &buffer
            }
        };

        let (mut failures, workspace, mut work) = (Vec::new(), &mut Workspace::default(), 0);
        for (group, state) in groups.zip(states.chunks_exact_mut(state_len)) {
            let rows = self.bounds[group] - first..self.bounds[group + 1] - first;
            if self.chosen.is_none_or(|chosen| chosen[group]) {
                work += rows.len() * state_len;
                let interrupted = run.interrupted.filter(|_| work >= BETWEEN_CHECKS);
                work %= BETWEEN_CHECKS;
                let pass = Pass {
                    column: &Window { column, range: rows.start * width..rows.end * width },
                    outputs: self.is_scoring.then(|| outputs.rows(rows.clone())),
                    run: Run { interrupted, ..run },
                    workspace,
                };
                match self.coder.feed(state, pass) {
                    Ok(()) => continue,
                    Err(error @ (Error::Value(_) | Error::Range(_))) => {
                        failures.push((group, error.at_row(|row| self.bounds[group] + row)));
                    }
                    Err(error) => return Err(error),
                }
            }
            outputs.columns().for_each(|column| column[rows.clone()].fill(f64::NAN));
        }
        Ok(failures)
    }
}
