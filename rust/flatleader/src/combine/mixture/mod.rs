//! Bayes' rule: the average of the members' forecasts, each weighed by exp(−codelength so far).

mod along;
mod average;
mod dispersion;
mod envelope;
mod forecaster;
mod models;
mod sleep;
mod version1;
mod weights;

use std::sync::Arc;

use self::average::Average;
use super::ensemble::{Ensemble, Exit};
use super::grid::Grid;
use crate::data::outputs::{Outputs, put};
use crate::data::score::Score;
use crate::engine::{Forecaster, Pass};
use crate::error::Result;
use crate::family::Description;

/// The rows whose results are held for every member at once. It is no power of two, since that
/// would make the members' columns collide in cache.
const WINDOW: usize = 2008;
/// The numbers that are read at once where no such results are held.
const CHUNK: usize = 1 << 20;

struct Mixture {
    about: Description,
    /// It is not empty.
    ensemble: Ensemble,
    grid: Option<Grid>,
    /// For the negative binomial: the judge of its tails, which needs only a mean and a variance.
    moments: Option<Arc<dyn Forecaster>>,
    /// With this, its tails are the [envelope] of its members', and otherwise their average.
    allowance: Option<f64>,
}

impl Mixture {
    /// Each member's score. One that has dropped out has infinite losses.
    fn scores(&self, state: &[f64]) -> Result<Vec<Score>> {
        let out = Score { codelength: f64::INFINITY, hindsight: f64::INFINITY, ..Score::default() };
        let each = (0..self.ensemble.len()).map(|index| self.ensemble.get(index, state));
        each.map(|live| live.map_or(Ok(out), |(member, own)| member.score(own))).collect()
    }

    fn feed_rows(&self, state: &mut [f64], pass: Pass<'_>) -> Result<()> {
        if pass.outputs.as_ref().is_none_or(Outputs::is_empty) {
            return pass.in_chunks(CHUNK, |_, pass| self.feed_members(state, pass, |_| true));
        }
        let mut results = Default::default();
        pass.in_chunks(WINDOW * self.about.width, |chunk, mut pass| {
            let mut first = 0;
            while first < chunk.len {
                let end = if self.is_ready(state) { chunk.len } else { first + 1 };
                self.feed_window(state, pass.window(first..end), &mut results)
                    .map_err(|error| error.at_row(|row| first + row))?;
                first = end;
            }
            Ok(())
        })
    }

    /// Scores rows that all lie after the warm-up, or one row within it.
    fn feed_window(
        &self,
        state: &mut [f64],
        mut pass: Pass<'_>,
        results: &mut [Vec<f64>; 4],
    ) -> Result<()> {
        let (mut outputs, rows) = (pass.outputs.take().unwrap_or_default(), pass.rows.len());
        let mut scores = self.is_ready(state).then(|| self.scores(state)).transpose()?;
        let mut awake = vec![true; self.ensemble.len()];
        if let Some(scores) = scores.as_mut().filter(|_| !outputs.wants_totals())
            && let Some(horizon) = self.horizon(state, scores, &mut pass)
        {
            let (count, reach) = (scores.len(), usize::from(self.allowance.is_some()));
            let near =
                |index: usize| &scores[index.saturating_sub(reach)..count.min(index + reach + 1)];
            awake = (0..count)
                .map(|index| near(index).iter().any(|score| score.codelength <= horizon))
                .collect();
            let mut is_awake = awake.iter();
            scores.retain(|_| is_awake.next() == Some(&true));
        }
        let all = rows * scores.as_ref().map_or(awake.len(), Vec::len);
        let mut spare = results.iter_mut();
        let mut column = |is_wanted: bool| {
            let column = spare.next().filter(|_| is_wanted)?;
            column.resize(all, 0.0);
            Some(column.as_mut_slice())
        };
        let mut results = Outputs {
            losses: column(true),
            hindsights: column(outputs.wants_totals()),
            lower_tails: column(outputs.lower_tails.is_some()),
            upper_tails: column(outputs.upper_tails.is_some()),
            ..Outputs::default()
        };
        self.feed_members(state, pass.writing(results.rows(0..all)), |index| awake[index])?;

        let Some(scores) = scores else {
            outputs.blank(0..rows);
            if results.hindsights.is_some_and(|all| !all.iter().all(|value| value.is_nan())) {
                let score = self.score(state)?;
                put(&mut outputs.regrets, 0, score.regret);
                put(&mut outputs.hindsights, 0, score.hindsight);
            }
            return Ok(());
        };
        if self.grid.is_some()
            && !(outputs.wants_totals() || outputs.wants_tails())
            && let (Some(each), Some(losses)) = (&mut results.losses, &mut outputs.losses)
            && self.ensemble.live(state).count() == self.ensemble.len()
        {
            along::average(&scores, each, losses, pass.run.instructions);
            return Ok(());
        }
        pass.run.instructions.run(Average {
            grid: self.grid,
            allowance: self.allowance,
            scores: &scores,
            results,
            outputs,
            rows,
        });
        Ok(())
    }

    /// Feeds each member, and the results of those that are awake follow one another in the outputs.
    fn feed_members(
        &self,
        state: &mut [f64],
        pass: Pass<'_>,
        is_awake: impl Fn(usize) -> bool,
    ) -> Result<()> {
        let (Pass { rows, mut outputs, run, workspace }, mut last) = (pass, None::<Exit>);
        for index in 0..self.ensemble.len() {
            let outputs = outputs.as_mut().map(|all| {
                if is_awake(index) { all.take_front(rows.len()) } else { Outputs::default() }
            });
            match self.ensemble.feed(index, state, Pass { rows, outputs, run, workspace })? {
                // Its forecast was not zero, so going on without it would lose digits.
                Some(exit) if !exit.error.is_outside_support() => return Err(exit.error),
                // The points of a grid share one support.
                Some(exit) if self.grid.is_some() => return Err(exit.error),
                exit => last = last.into_iter().chain(exit).max_by_key(|exit| exit.row),
            }
        }
        last.filter(|_| self.ensemble.live(state).next().is_none())
            .map_or(Ok(()), |exit| Err(exit.error))
    }
}
