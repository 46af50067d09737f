//! Feeds each group of a batch to its own state, with the groups spread over threads.

use std::ops::Range;

use hashbrown::HashMap;

use super::{Batch, Groups, shuffle};
use crate::column::{Column, Window};
use crate::engine::{Coder, Pass, Workspace, read_rows};
use crate::error::{Error, InvalidValue, Result};
use crate::outputs::{KINDS, Outputs};
use crate::run::{Run, each_in_parallel};

/// A task takes whole groups up to about this many numbers, which stay in cache.
const TASK: usize = 1 << 15;
/// The work, in numbers times the length of a state, between two looks at [`Run::interrupted`].
const BETWEEN_CHECKS: usize = 1 << 13;

/// What the tasks share. Here the rows of a group are consecutive.
struct Job<'a> {
    coder: &'a dyn Coder,
    groups: &'a Groups,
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

/// Feeds each group to its own one of `states`, which are of no use after an error.
pub(super) fn feed(
    coder: &dyn Coder,
    states: &mut [f64],
    batch: Batch<'_>,
    outputs: Option<Outputs<'_>>,
) -> Result<()> {
    let Batch { column, groups, run, .. } = batch;
    let (is_scoring, mut outputs) = (outputs.is_some(), outputs.unwrap_or_default());
    let job = Job { coder, groups, column: Some(column), is_scoring };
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
    job.run(states, Outputs::from_slots(sorted), run)?;
    for (result, slot) in results.iter().zip(outputs.slots()) {
        slot.iter_mut().try_for_each(|output| shuffle::unsort(result, places, output, run))?;
    }
    Ok(())
}

impl Job<'_> {
    fn run(&self, mut states: &mut [f64], mut outputs: Outputs<'_>, run: Run<'_>) -> Result<()> {
        let state_len = self.coder.state_len();
        let task_rows = (TASK / self.coder.description().width).max(1);
        // A group that would keep one thread busy while the others idle gets them all.
        let huge = (self.groups.rows() / (4 * run.workers(usize::MAX))).max(4 * task_rows);

        let (mut shared, mut alone) = (Vec::new(), Vec::new());
        for (groups, rows) in self.groups.tasks(task_rows) {
            let own = states.split_off_mut(..groups.len() * state_len).unwrap_or_default();
            let task = Task { groups, states: own, outputs: outputs.take_front(rows) };
            if rows > huge { &mut alone } else { &mut shared }.push(task);
        }
        let single = Run { threads: 1, ..run };
        let mut invalid =
            each_in_parallel(run, shared.into_iter(), |task| self.task(task, single))?;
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
    fn task(&self, task: Task<'_>, run: Run<'_>) -> Result<Vec<InvalidValue>> {
        let bounds = &self.groups.bounds;
        let Task { groups, states, mut outputs } = task;
        let (width, state_len) = (self.coder.description().width, self.coder.state_len());
        let (first, end) = (bounds[groups.start], bounds[groups.end]);
        let range = first * width..end * width;
        let (mut buffer, window, values);
        let column: &dyn Column = match self.column {
            Some(column) if range.len() > TASK => {
                window = Window { column, range };
                &window
            }
            // Reading may be dear, so short groups are read together.
            Some(column) => {
                buffer = Vec::new();
                values = read_rows(column, first..end, width, &mut buffer)?;
                &values
            }
            None => {
                buffer = outputs.columns().next().map(|first| first.to_vec()).unwrap_or_default();
                &buffer
            }
        };

        let (mut invalid, workspace, mut work) = (Vec::new(), &mut Workspace::default(), 0);
        for (group, state) in groups.zip(states.chunks_exact_mut(state_len)) {
            let rows = bounds[group] - first..bounds[group + 1] - first;
            work += rows.len() * state_len;
            let interrupted = run.interrupted.filter(|_| work >= BETWEEN_CHECKS);
            work %= BETWEEN_CHECKS;
            let pass = Pass {
                column: &Window { column, range: rows.start * width..rows.end * width },
                outputs: self.is_scoring.then(|| outputs.rows(rows)),
                run: Run { interrupted, ..run },
                workspace,
            };
            match self.coder.feed(state, pass) {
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
