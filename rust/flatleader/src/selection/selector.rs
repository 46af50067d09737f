//! Selection on a stream, in memory that does not grow with its length.

use std::sync::Arc;

use super::series::{Series, Stretch};
use super::{Criterion, Profile, Selection};
use crate::column::Column;
use crate::engine::Workspace;
use crate::error::{Error, Result};
use crate::family::Outcomes;
use crate::model::Model;
use crate::run::Run;

/// The numbers that are converted at once, and then shown to every candidate.
const CHUNK: usize = 1 << 20;

/// Something that can win a selection.
#[derive(Clone, Debug, PartialEq)]
pub enum Candidate {
    /// A model, which forecasts each outcome.
    Model(Model),
    /// The categorical family on the distinct values, if the [`Profile`] has tallied them. It pays
    /// for stating them if they are whole numbers.
    Categorical,
    /// The binomial family with up to 20 trials, whose number counts as a second parameter.
    Binomial,
}

impl Candidate {
    pub(super) fn model(&self) -> Option<&Model> {
        match self {
            Self::Model(model) => Some(model),
            _ => None,
        }
    }

    pub(super) fn is_density(&self) -> bool {
        self.model().is_some_and(Model::is_density)
    }
}

impl Model {
    pub(super) fn is_density(&self) -> bool {
        self.description().outcomes == Outcomes::Continuous
    }
}

/// Runs every candidate over a stream. Any split into chunks gives the same selection.
#[derive(Clone, Debug, PartialEq)]
pub struct Selector {
    candidates: Arc<[Candidate]>,
    criterion: Criterion,
    width: usize,
    rows: usize,
    series: Vec<Arc<Series>>,
}

impl Selector {
    /// A selector that has seen nothing.
    pub fn new(
        candidates: impl IntoIterator<Item = Candidate>,
        criterion: Criterion,
    ) -> Result<Self> {
        let candidates: Arc<[Candidate]> = candidates.into_iter().collect();
        let width_of = |one: &Candidate| one.model().map_or(1, |model| model.description().width);
        let width = candidates.first().map_or(1, width_of);
        if let Some(other) = candidates.iter().map(width_of).find(|&other| other != width) {
            return Err(Error::argument(format!(
                "families with outcomes of {width} and of {other} numbers cannot be compared"
            )));
        }
        let series = vec![Arc::new(Series::new(candidates.len()))];
        Ok(Self { candidates, criterion, width, rows: 0, series })
    }

    /// Scores a chunk. A candidate that cannot is out for good. An error changes nothing.
    pub fn feed(&mut self, column: &dyn Column, run: Run<'_>) -> Result<()> {
        let (mut series, width) = (Series::clone(&self.series[0]), self.width);
        let rows = column.size() / width;
        let (mut buffer, mut workspace) = (Vec::new(), Workspace::default());
        for first in (0..rows).step_by(CHUNK.div_ceil(width)) {
            let end = rows.min(first + CHUNK.div_ceil(width));
            let values = column.read(first * width..end * width, &mut buffer);
            let values = values.map_err(|error| error.at_row(|position| position / width))?;
            let stretch =
                Stretch { values, row_of: &|row| self.rows + first + row, is_scored: true };
            series.feed(&self.candidates, &stretch, run, &mut workspace)?;
        }
        self.series[0] = Arc::new(series);
        self.rows += rows;
        Ok(())
    }

    /// The facts about a series.
    pub fn profile(&self, series: usize) -> &Profile {
        &self.series[series].profile
    }

    /// The standings so far, among the candidates at the positions that `is_entered` accepts.
    pub fn selection(&self, series: usize, is_entered: impl Fn(usize) -> bool) -> Selection {
        Selection::of(&self.series[series], &self.candidates, self.criterion, is_entered)
    }
}
