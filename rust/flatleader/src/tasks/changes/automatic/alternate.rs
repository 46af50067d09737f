//! Finds a partition and its noise together.
//!
//! Each depends on the other, and more than one pair may be consistent: steps that were missed look
//! like autocorrelation, and autocorrelation that was missed looks like steps. So the two are
//! refitted in turn from both ends, and the shorter code decides.

use super::residuals::{LAGS, Overstatement};
use crate::data::run::Run;
use crate::error::Result;
use crate::tasks::changes::search::Cost;
use crate::tasks::changes::search::Search;

/// However dependent its rows, a series counts for this many independent ones, if it has them.
pub(super) const EFFECTIVE_ROWS: f64 = 50.0;
/// A short series may be discounted by this much, whatever [`EFFECTIVE_ROWS`] says.
const SHORT_DISCOUNT: f64 = 10.0;
/// Normal, independent residuals seldom seem to overstate by more.
const PLAIN: f64 = 1.2;
const ROUNDS: usize = 6;

/// A model of segments that learns its noise from a partition.
pub(super) trait Adaptive: Cost + Copy {
    fn refit(&self, changes: &[usize]) -> Refit<Self>;

    /// Whether the noise has no steady state, like a random walk.
    fn wanders(&self) -> bool {
        false
    }

    /// The correlation of neighbours that the model allows for.
    fn correlation(&self) -> f64 {
        0.0
    }

    /// The model with every gain in log-likelihood divided by `overstatement`.
    fn tempered(self, overstatement: f64) -> Self;
}

#[derive(Clone, Copy)]
pub(super) struct Refit<M> {
    pub model: M,
    /// The code of the series given the partition, allowing for any dependence and heavy tails.
    pub code: f64,
    pub overstatement: Overstatement,
    /// Whether the model itself takes out next to no correlation.
    pub is_uncorrelated: bool,
}

#[derive(Clone)]
struct Estimate<M> {
    changes: Vec<usize>,
    refit: Refit<M>,
    /// The tempered model that found the changes.
    model: M,
}

impl<M: Adaptive> Estimate<M> {
    fn new(model: M, changes: Vec<usize>) -> Self {
        Self { refit: model.refit(&changes), changes, model }
    }

    fn code(&self) -> f64 {
        let places = (1..=self.changes.len()).map(|k| (self.model.rows() as f64 / k as f64).ln());
        self.refit.code + places.sum::<f64>()
    }

    /// Whether the segments are long and leave normal, independent noise, so that dependence and
    /// heavy tails have nothing to explain.
    fn is_plain(&self) -> bool {
        let is_long = self.model.rows() > LAGS * (self.changes.len() + 1);
        is_long && self.refit.is_uncorrelated && self.refit.overstatement.all < PLAIN
    }

    /// Searches and refits in turn, tempering by the chosen overstatement, until nothing moves.
    fn alternate(
        mut self,
        proposed: &[usize],
        chosen: fn(Overstatement) -> f64,
        run: Run<'_>,
    ) -> Result<Self> {
        let most = SHORT_DISCOUNT.max(self.model.rows() as f64 / EFFECTIVE_ROWS);
        for _ in 0..ROUNDS {
            self.model = self.refit.model.tempered(chosen(self.refit.overstatement).min(most));
            let changes = Search::new(self.model, run)?.partition_from(proposed, &self.changes)?;
            if changes == self.changes {
                break;
            }
            self = Self::new(self.model, changes);
        }
        Ok(self)
    }
}

/// The changes and the model that finds them, from a model that takes its noise to be independent.
pub(super) fn alternate<M: Adaptive>(independent: M, run: Run<'_>) -> Result<(Vec<usize>, M)> {
    let search = Search::new(independent, run)?;
    let mut proposed = search.propose()?;
    let changes = search.partition_from(&proposed, &[])?;
    drop(search);
    if changes.is_empty() {
        return Ok((changes, independent));
    }
    proposed.extend(&changes);
    let many = Estimate::new(independent, changes).alternate(&proposed, |by| by.shape, run)?;
    if many.is_plain() {
        return Ok((many.changes, many.model));
    }
    let fewer = many.clone().alternate(&proposed, |by| by.all, run)?;
    let few = Estimate::new(independent, Vec::new()).alternate(&proposed, |by| by.all, run)?;
    // Enough lines fit any random walk about as well as the walk does, so they must do clearly better.
    // So they must against correlated noise in a short series, whose correlation is underestimated.
    let shortness = (2.0 * EFFECTIVE_ROWS / independent.rows() as f64).min(1.0);
    let doubt = if few.model.wanders() { 1.0 } else { shortness * few.model.correlation().powi(2) };
    let margin = doubt * independent.penalty();
    let code = |own: &Estimate<M>| own.code() + margin * own.changes.len() as f64;
    let best = [few, many].into_iter().fold(fewer, |best, next| {
        if next.changes != best.changes && code(&next) < code(&best) { next } else { best }
    });
    Ok((best.changes, best.model))
}
