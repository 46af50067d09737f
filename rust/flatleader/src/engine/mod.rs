//! The engine: it carries the state of one series through a column.
//!
//! The state of a series is a flat run of floats, all zero at the start. So a table of series is
//! one array, a mixture's state is its components' states end to end, and a checkpoint is a list.

mod grid;
mod leader;
pub(crate) mod missing;
mod mixture;
mod scan;
mod settings;
pub(crate) mod state;
mod turnstile;

pub(crate) use grid::Grid;
pub(crate) use leader::Leader;
pub(crate) use mixture::Mixture;
pub(crate) use scan::Workspace;
pub(crate) use settings::{FLOOR, Settings};
pub(crate) use state::TOTALS;

use std::ops::Range;

use crate::column::Column;
use crate::error::Result;
use crate::family::Description;
use crate::forecast::Laws;
use crate::outputs::Outputs;
use crate::run::Run;
use crate::score::{Parameters, Score};

/// A pass over a column.
pub(crate) struct Pass<'a> {
    pub column: &'a dyn Column,
    /// `None` only summarises: the outcomes are learnt, and none is scored.
    pub outputs: Option<Outputs<'a>>,
    pub run: Run<'a>,
    pub workspace: &'a mut Workspace,
}

/// These rows of a column whose rows hold `width` numbers. An error names the row.
pub(crate) fn read_rows<'a>(
    column: &'a dyn Column,
    rows: Range<usize>,
    width: usize,
    buffer: &'a mut Vec<f64>,
) -> Result<&'a [f64]> {
    let values = column.read(rows.start * width..rows.end * width, buffer);
    values.map_err(|error| error.at_row(|position| position / width))
}

/// It is −∞ outside the support.
pub(crate) type LogDensity<'a> = Box<dyn Fn(&[f64]) -> f64 + 'a>;

/// A family under one strategy, or a mixture of such.
pub(crate) trait Coder: Send + Sync {
    fn description(&self) -> &Description;

    fn state_len(&self) -> usize;

    /// Whether these floats, read from outside, can be a state.
    fn is_state(&self, state: &[f64]) -> bool;

    /// The number of rows that have been learnt, missing ones included.
    fn rows(&self, state: &[f64]) -> u64;

    /// Whether a forecast depends on how the past scored, and not only on its summary.
    fn is_mixture(&self) -> bool {
        false
    }

    /// Whether the warm-up is over, so that the next outcome is predicted.
    fn is_ready(&self, state: &[f64]) -> bool;

    /// Scores and learns one outcome, and returns its loss. An error leaves the state as it was.
    fn step(&self, state: &mut [f64], x: &[f64]) -> Result<f64> {
        if x.len() != self.description().width {
            return Err(self.description().wrong_width(x.len()));
        }
        let (mut later, mut loss) = (state.to_vec(), [0.0]);
        let (outputs, run) = (Some(Outputs::losses(&mut loss)), Run::on_threads(1));
        self.feed(
            &mut later,
            Pass { column: &x, outputs, run, workspace: &mut Workspace::default() },
        )?;
        state.copy_from_slice(&later);
        Ok(loss[0])
    }

    /// Scores and learns a column. After an error the state is of no use.
    fn feed(&self, state: &mut [f64], pass: Pass<'_>) -> Result<()>;

    /// Learns the outcomes that `later` has learnt, without scoring them.
    fn merge(&self, state: &mut [f64], later: &[f64]) -> Result<()>;

    /// Takes over from `later`, which began at this state's summary and scored what followed.
    fn append(&self, state: &mut [f64], later: &[f64]);

    /// The forecast of the next outcome, once the warm-up is over.
    fn laws<'a>(&'a self, state: &'a [f64]) -> Result<Laws<'a>>;

    /// Whether `x`, which holds no NaN, is a possible outcome.
    fn supports(&self, x: &[f64]) -> bool;

    /// The log density of the member that is best in hindsight, if there is one such member.
    fn best_member<'a>(&'a self, state: &'a [f64]) -> Option<LogDensity<'a>>;

    fn score(&self, state: &[f64]) -> Result<Score>;

    fn parameters(&self, state: &[f64]) -> Parameters;

    /// As [`Family::likely_means`](crate::Family::likely_means), for the outcomes so far.
    fn likely_means(&self, _state: &[f64], _slack: f64) -> Option<[f64; 2]> {
        None
    }
}
