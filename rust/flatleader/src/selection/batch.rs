//! Feeds each group of a batch to its own series, with the groups spread over threads.

use std::sync::OnceLock;

use super::Candidate;
use super::series::{Series, Stretch};
use crate::column::Column;
use crate::engine::{Workspace, read_rows};
use crate::error::Result;
use crate::keyed::{Groups, shuffle};
use crate::run::{Run, each_in_parallel};

/// The numbers that are converted at once, and then shown to every candidate.
const CHUNK: usize = 1 << 20;
/// A task takes whole groups up to about this many rows.
const TASK: usize = 1 << 12;
/// A group of this many rows has enough blocks for the engine's own threads.
const HUGE: usize = 1 << 18;

pub(super) struct Batch<'a> {
    pub candidates: &'a [Candidate],
    pub groups: &'a Groups,
    /// The numbers in one outcome.
    pub width: usize,
    /// The rows of the stream before this batch.
    pub offset: usize,
    pub is_scored: bool,
}

impl Batch<'_> {
    /// `series` holds one for each group. After an error they are of no use.
    pub fn feed(&self, mut series: &mut [Series], column: &dyn Column, run: Run<'_>) -> Result<()> {
        let (bounds, places) = (&self.groups.bounds, self.groups.places.as_deref());
        let sorted =
            places.map(|places| shuffle::sort(column, self.width, places, run)).transpose()?;
        let column = sorted.as_ref().map_or(column, |sorted| sorted);
        let rows = OnceLock::new();
        let row_at = |place: usize| {
            let original = |places| rows.get_or_init(|| inverse(places))[place] as usize;
            self.offset + places.map_or(place, original)
        };

        let mut shared = Vec::new();
        for (groups, size) in self.groups.tasks(TASK) {
            let own = series.split_off_mut(..groups.len()).unwrap_or_default();
            let bounds = &bounds[groups.start..=groups.end];
            if size >= HUGE {
                self.task(own, bounds, column, &row_at, run)?;
            } else {
                shared.push((own, bounds));
            }
        }
        let alone =
            if shared.len() > 1 { Run { threads: 1, interrupted: None, ..run } } else { run };
        each_in_parallel(run, shared.into_iter(), |(own, bounds)| {
            self.task(own, bounds, column, &row_at, alone)
        })
        .map(drop)
    }

    /// Feeds consecutive groups, whose rows lie between `bounds` in `column`.
    fn task(
        &self,
        series: &mut [Series],
        bounds: &[usize],
        column: &dyn Column,
        row_at: &dyn Fn(usize) -> usize,
        run: Run<'_>,
    ) -> Result<()> {
        let Self { candidates, width, is_scored, .. } = *self;
        let (mut buffer, mut workspace) = (Vec::new(), Workspace::default());
        let (last, step) = (bounds[series.len()], CHUNK.div_ceil(width));
        for start in (bounds[0]..last).step_by(step) {
            let end = last.min(start + step);
            let chunk = read_rows(column, start..end, width, &mut buffer)?;
            for (series, own) in series.iter_mut().zip(bounds.windows(2)) {
                let [from, to] = [own[0], own[1]].map(|bound| bound.clamp(start, end));
                let values = &chunk[(from - start) * width..(to - start) * width];
                let stretch = Stretch { values, row_of: &|row| row_at(from + row), is_scored };
                series.feed(candidates, &stretch, run, &mut workspace)?;
            }
            run.check()?;
        }
        Ok(())
    }
}

/// The row at each place, from the place of each row.
fn inverse(places: &[u32]) -> Vec<u32> {
    let mut rows = vec![0; places.len()];
    (0..).zip(places).for_each(|(row, &place)| rows[place as usize] = row);
    rows
}
