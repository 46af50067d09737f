//! Scores each row as if it were the next, and learns none.

use std::sync::Arc;

use super::watcher::Watcher;
use crate::data::outputs::put;
use crate::data::rows::{Chunk, Input};
use crate::data::score::{Parameters, Score};
use crate::engine::forecast::Forecast;
use crate::engine::{Forecaster, Pass};
use crate::error::Result;
use crate::family::Description;

/// The numbers between two looks for an interruption.
const CHUNK: usize = 4096;
/// The counts whose results are kept.
const KNOWN: usize = 4096;

pub(crate) struct Frozen {
    pub model: Arc<dyn Forecaster>,
    /// The same model, if it is watched.
    pub watcher: Option<Arc<Watcher>>,
}

impl Frozen {
    /// The forecast that gives the losses, and if `with_tails` the one that gives those.
    fn forecasts<'a>(
        &'a self,
        state: &'a [f64],
        with_tails: bool,
    ) -> Option<(Forecast<'a>, Option<Forecast<'a>>)> {
        let tails = match with_tails {
            true => Some(self.watcher.as_ref()?.forecast(state, &Chunk::NONE)?.ok()?),
            false => None,
        };
        let laws = self.model.predicting().filter(|_| self.model.is_ready(state))?.laws(state);
        Some((Forecast::new(self.description(), laws.ok()?), tails))
    }
}

/// The loss of `x` and its tails, unless it may have to be refused.
fn results(losses: &Forecast<'_>, tails: Option<&Forecast<'_>>, x: &[f64]) -> Option<[f64; 3]> {
    let loss = losses.log_density(x).ok().map(|log| -log).filter(|&loss| loss != f64::INFINITY)?;
    let tails = tails.map(|tails| tails.tails(x[0])).transpose().ok()?;
    Some(tails.map_or([loss, f64::NAN, f64::NAN], |tails| [loss, tails.lower, tails.upper]))
}

impl Forecaster for Frozen {
    fn description(&self) -> &Description {
        self.model.description()
    }

    fn state_len(&self) -> usize {
        self.model.state_len()
    }

    fn is_state(&self, state: &[f64]) -> bool {
        self.model.is_state(state)
    }

    fn takes(&self, input: Input) -> bool {
        self.model.takes(input)
    }

    fn outputs(&self) -> &[&'static str] {
        self.model.outputs()
    }

    fn rows(&self, state: &[f64]) -> u64 {
        self.model.rows(state)
    }

    fn is_ready(&self, state: &[f64]) -> bool {
        self.model.is_ready(state)
    }

    fn feed(&self, state: &mut [f64], pass: Pass<'_>) -> Result<()> {
        let forecasts = (pass.outputs.as_ref())
            .filter(|all| all.others.is_empty() && !all.wants_totals())
            .filter(|_| pass.rows.inputs().next().is_none())
            .and_then(|all| self.forecasts(state, all.wants_tails()));
        let (width, mut copy) = (pass.rows.width(), Vec::new());
        // Counts repeat, so each place keeps the last count that fell to it, and its results.
        let is_count = width == 1 && !self.description().is_density();
        let mut known =
            vec![(f64::NAN, [0.0; 3]); if is_count { pass.rows.len().min(KNOWN) } else { 1 }];
        pass.in_chunks(CHUNK, |chunk, mut pass| {
            for (row, x) in chunk.outcomes.chunks_exact(width).enumerate() {
                let place = x[0] as usize % known.len();
                let found = match known[place] {
                    (count, found) if is_count && count == x[0] => Some(found),
                    _ => forecasts
                        .as_ref()
                        .and_then(|(losses, tails)| results(losses, tails.as_ref(), x)),
                };
                if let Some((found @ [loss, lower, upper], outputs)) =
                    found.zip(pass.outputs.as_mut())
                {
                    known[place] = (x[0], found);
                    put(&mut outputs.losses, row, loss);
                    put(&mut outputs.lower_tails, row, lower);
                    put(&mut outputs.upper_tails, row, upper);
                    continue;
                }
                // A copy learns the row, and so has the same warm-up and the same errors.
                copy.clear();
                copy.extend_from_slice(state);
                let fed = self.model.feed(&mut copy, pass.window(row..row + 1));
                fed.map_err(|error| error.at_row(|_| row))?;
            }
            Ok(())
        })
    }

    fn score(&self, state: &[f64]) -> Result<Score> {
        self.model.score(state)
    }

    fn parameters(&self, state: &[f64]) -> Parameters {
        self.model.parameters(state)
    }
}
