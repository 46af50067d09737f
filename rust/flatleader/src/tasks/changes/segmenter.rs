//! The entry point: checks the rows, and hands each series to its model.

use super::partition::Partition;
use super::series::Series;
use super::timing::Timing;
use super::{automatic, members};
use crate::data::calendar::Season;
use crate::data::groups::Groups;
use crate::data::rows::{Buffers, Chunk, Input, Rows};
use crate::data::run::{Run, each_in_parallel};
use crate::engine::model::Model;
use crate::error::{Error, Result};

/// A task takes whole series up to about this many rows. A longer series gets every thread.
const TASK: usize = 1 << 14;

/// Finds the changes in a series.
///
/// The default finds changes of level, trend and spread, and treats counts as counts. Outliers and
/// autocorrelation are no changes to it, and units do not matter. Given an [`Input::Time`], it draws
/// its lines against that, and takes out any cycle of the day, the week or the year. Given an
/// [`Input::Exposure`] or [`Input::Trials`], it looks at the rate.
#[derive(Clone, Debug, Default)]
pub struct Segmenter {
    family: Option<Model>,
    seasons: Option<Vec<Season>>,
}

impl Segmenter {
    /// Finds changes in any parameter of a family, whose outcomes are taken to be independent.
    /// The rows may have the [`Input`]s that the family takes.
    pub fn within(family: Model) -> Result<Self> {
        family.hindsight()?;
        family.merging()?;
        if family.description().parameters == 0 {
            let name = family.description().name;
            return Err(Error::argument(format!("this {name} has no free parameter to change")));
        }
        Ok(Self { family: Some(family), seasons: None })
    }

    /// Allows for these seasons, in this order, and no others. With a family, each place in them
    /// has a member of its own.
    #[must_use]
    pub fn with_seasons(self, seasons: impl Into<Vec<Season>>) -> Self {
        Self { seasons: Some(seasons.into()), ..self }
    }

    /// The partition of one series. Missing outcomes are skipped.
    pub fn partition<'a>(&self, rows: impl Into<Rows<'a>>, run: Run<'_>) -> Result<Partition> {
        let (rows, mut buffers) = (self.check(rows.into())?, Buffers::default());
        let all = rows.chunk(0..rows.len(), &mut buffers)?;
        self.series(&all.masked(&mut Vec::new()), 0..rows.len(), run)
    }

    /// The partition of each group's series.
    pub fn partitions<'a>(
        &self,
        rows: impl Into<Rows<'a>>,
        groups: &Groups,
        run: Run<'_>,
    ) -> Result<Vec<Partition>> {
        let (rows, mut buffers) = (self.check(rows.into())?, Buffers::default());
        groups.check_rows(rows.len())?;
        let (all, mut masked) = (rows.chunk(0..rows.len(), &mut buffers)?, Vec::new());
        let (all, sorted) = (all.masked(&mut masked), groups.sorted_rows());
        let tasks: Vec<_> = groups.tasks(TASK).collect();
        // With few series, the threads serve better within each.
        let is_few = tasks.len() < run.workers(usize::MAX);
        let (single, many) = (Run { threads: 1, ..run }, run);
        let (outer, inner) = if is_few { (single, many) } else { (many, single) };
        let found = each_in_parallel(outer, tasks.into_iter(), |(task, _)| {
            let own = |group: usize| &sorted[groups.bounds[group]..groups.bounds[group + 1]];
            let each = task.map(|group| self.series(&all, own(group).iter().copied(), inner));
            each.collect::<Result<Vec<_>>>()
        })?;
        Ok(found.into_iter().flatten().collect())
    }

    fn check<'a>(&self, rows: Rows<'a>) -> Result<Rows<'a>> {
        let untimed = rows.without(Input::Time).without(Input::UtcOffset);
        let inputs: Vec<_> = untimed.inputs().map(|(input, ..)| input).collect();
        let count = match (&self.family, &inputs[..]) {
            (Some(family), _) => family.check(untimed, None)?.len(),
            (None, [] | [Input::Exposure | Input::Trials]) => rows.len(),
            (None, _) => {
                return Err(Error::argument("changes take exposure or trials, and no other input"));
            }
        };
        self.seasons.iter().flatten().try_for_each(|season| season.check())?;
        let has_time = rows.inputs().any(|(input, ..)| input == Input::Time);
        if let Some(season) =
            self.seasons.iter().flatten().find(|own| own.needs_time() && !has_time)
        {
            return Err(Error::argument(format!(
                "the season '{season}' needs the time of each row"
            )));
        }
        let width = self.family.as_ref().map_or(1, |family| family.description().width);
        let rows = rows.shaped(rows.outcomes(), width, count);
        rows.check_inputs().map(|()| rows)
    }

    fn series(
        &self,
        all: &Chunk<'_>,
        own: impl Iterator<Item = usize>,
        run: Run<'_>,
    ) -> Result<Partition> {
        let series = Series::gather(all, own);
        if series.rows.is_empty() {
            return Ok(Partition::default());
        }
        let found = Timing::of(&series).and_then(|timing| match &self.family {
            Some(family) => {
                let seasons = self.seasons.as_deref().unwrap_or_default();
                members::partition(family, &series, &timing, seasons, run)
            }
            None => {
                let seasons = self.seasons.as_deref().unwrap_or(&Season::CLOCK);
                automatic::partition(&series, &timing, seasons, run)
            }
        });
        found.map_err(|error| error.at_row(|row| series.rows[row]))
    }
}
