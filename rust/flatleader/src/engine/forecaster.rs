//! What every model is, and what only some can do.

use std::sync::Arc;

use super::forecast::Laws;
use super::{Pass, Workspace};
use crate::data::outputs::Outputs;
use crate::data::rows::{Chunk, Input, Rows};
use crate::data::run::Run;
use crate::data::score::{Parameters, Score};
use crate::error::Result;
use crate::family::{Description, NmlForm};
use crate::math::tails::Tails;

/// Scores and learns the rows of one series. Keys, threads and checkpoints need no more than this.
///
/// The state of a series is a fixed number of cells, each its default at the start. Nearly always
/// they are floats, so a table of series is one array, an ensemble's state is its members' states
/// end to end, and a checkpoint is a list of numbers. A state that must grow is one larger cell.
pub(crate) trait Forecaster<Cell: Clone = f64>: Send + Sync {
    fn description(&self) -> &Description;

    /// The number of cells in a state.
    fn state_len(&self) -> usize;

    /// The memory that a state takes, to which the number of keys is limited.
    fn state_bytes(&self) -> usize {
        self.state_len() * size_of::<Cell>()
    }

    /// Whether these cells, read from outside, can be a state.
    fn is_state(&self, state: &[Cell]) -> bool;

    /// Takes a state of format 1 off the front of `saved`, and writes it to a fresh `state`.
    fn migrate(&self, saved: &mut &[Cell], state: &mut [Cell]) -> Option<()> {
        saved.split_off(..state.len()).map(|own| state.clone_from_slice(own))
    }

    /// Writes to a fresh `state` that of a series which has not been [watched](super::watch).
    fn adopt(&self, unwatched: &[Cell], state: &mut [Cell]) {
        state.clone_from_slice(unwatched);
    }

    /// Writes to a fresh `state` that of this model with fewer covariates, which lie at `places`
    /// among its own. The others have been zero so far. False if it cannot.
    fn widen(&self, _narrow: &[Cell], _places: &[usize], _state: &mut [Cell]) -> bool {
        false
    }

    /// Whether it reads this input. Rows that have any other are refused.
    fn takes(&self, _: Input) -> bool {
        false
    }

    /// The names of the per-row results that it can write.
    fn outputs(&self) -> &[&'static str] {
        &Outputs::STANDARD
    }

    /// The number of rows that have been learnt, missing ones included.
    fn rows(&self, state: &[Cell]) -> u64;

    /// Whether the warm-up is over, so that the next outcome is predicted.
    fn is_ready(&self, state: &[Cell]) -> bool;

    /// Scores and learns rows. After an error the state is of no use.
    fn feed(&self, state: &mut [Cell], pass: Pass<'_>) -> Result<()>;

    /// Scores and learns one outcome, and returns its loss. An error leaves the state as it was.
    fn step(&self, state: &mut [Cell], x: &[f64]) -> Result<f64> {
        if x.len() != self.description().width {
            return Err(self.description().wrong_width(x.len()));
        }
        let (mut later, mut loss) = (state.to_vec(), [f64::NAN]);
        let (rows, outputs) = (Rows::from(&x).shaped(&x, x.len(), 1), Outputs::losses(&mut loss));
        let (run, workspace) = (Run::on_threads(1), &mut Workspace::default());
        self.feed(&mut later, Pass { rows, outputs: Some(outputs), run, workspace })?;
        state.clone_from_slice(&later);
        Ok(loss[0])
    }

    fn score(&self, state: &[Cell]) -> Result<Score>;

    fn parameters(&self, state: &[Cell]) -> Parameters;

    /// A faster twin for the losses alone, if it has one. The twin's state is fit for nothing else.
    fn for_losses(&self) -> Option<Arc<dyn Forecaster>> {
        None
    }

    /// Without this, the parts of a series run in turn.
    fn merging(&self) -> Option<&dyn Merge<Cell>> {
        None
    }

    fn hindsight(&self) -> Option<&dyn Hindsight> {
        None
    }

    fn predicting(&self) -> Option<&dyn Predict> {
        None
    }

    /// Without this, any tails are the model's own, and no outcome is set aside.
    fn watchable(&self) -> Option<&dyn Watchable> {
        None
    }
}

/// A forecast depends on the past through a summary that merges, so parts can run side by side.
pub(crate) trait Merge<Cell = f64> {
    /// Learns the outcomes that `later` has learnt, without scoring them.
    fn merge(&self, state: &mut [Cell], later: &[Cell]) -> Result<()>;

    /// Takes over from `later`, which began at this state's summary and scored what followed.
    fn append(&self, state: &mut [Cell], later: &[Cell]);

    /// Whether a forecast also depends on how the past scored, as a mixture's does.
    fn needs_totals(&self) -> bool {
        false
    }
}

/// It is −∞ outside the support.
pub(crate) type LogDensity<'a> = Box<dyn Fn(&[f64]) -> f64 + 'a>;

/// The member of a family that is best in hindsight.
pub(crate) struct Fit {
    pub hindsight: f64,
    pub parameters: Parameters,
}

/// The model is a set of distributions, and its hindsight is the least loss of any.
pub(crate) trait Hindsight {
    /// The log density of the member that is best in hindsight, if there is one such member.
    fn best_member<'a>(&'a self, state: &'a [f64]) -> Option<LogDensity<'a>>;

    /// As [`Family::mean_bounds`](crate::Family::mean_bounds), for the outcomes so far.
    fn mean_bounds(&self, _state: &[f64], _slack: f64) -> Option<[f64; 2]> {
        None
    }

    /// Where one pass only estimates the hindsight, the forecaster that a test takes in place of
    /// this one. Its state has the same layout, and its hindsight errs on the low side.
    fn cautious(&self) -> Option<Arc<dyn Forecaster>> {
        None
    }

    /// The exact fit to `rows`, which are all that `state` has learnt, where one pass can only
    /// estimate it. With `frees_r`, a negative binomial's r is fitted too.
    fn refit(
        &self,
        _state: &[f64],
        _: Rows<'_>,
        _frees_r: bool,
        _: Run<'_>,
    ) -> Result<Option<Fit>> {
        Ok(None)
    }

    fn nml(&self) -> Option<NmlForm> {
        None
    }
}

/// The model gives its next outcome a distribution.
pub(crate) trait Predict {
    /// Whether `x`, which holds no NaN, is a possible outcome.
    fn supports(&self, x: &[f64]) -> bool;

    /// The forecast of the next outcome, once the warm-up is over.
    fn laws<'a>(&'a self, state: &'a [f64]) -> Result<Laws<'a>>;

    /// The same, for a next row that has the inputs of the first row `given`.
    fn laws_at<'a>(&'a self, state: &'a [f64], _given: &Chunk<'_>) -> Result<Laws<'a>> {
        self.laws(state)
    }
}

/// The model's tails can be [watched](super::watch) for alerts.
pub(crate) trait Watchable {
    /// Whether its judge's tails allow for the error in the estimate, or are a strategy's own.
    fn is_calibrated(&self) -> bool;

    /// The forecaster of its tails, which is watchable too. `with_losses`, it also has this
    /// model's losses and the layout of its state.
    fn judge(&self, with_losses: bool) -> Arc<dyn Forecaster>;

    /// Writes the state of a judge without losses that has learnt what `state` has.
    fn brief(&self, state: &[f64], judged: &mut [f64]) {
        judged.copy_from_slice(state);
    }

    /// The outcomes still to come before a series that has no forecast counts as flat.
    fn warm_up_left(&self, _state: &[f64]) -> u64 {
        0
    }

    /// The tails of `x`, if it is the first outcome to differ in a flat series.
    fn break_tails(&self, _state: &[f64], _x: f64) -> Option<Tails> {
        None
    }
}
