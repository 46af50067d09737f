//! What the engine asks of a family.

use std::borrow::Cow;

use rand::RngCore;

use super::{Blocks, Description, Memory, NmlForm, Past};
use crate::data::score::Parameters;
use crate::error::Result;
use crate::math::tails::Tails;
use crate::method::options::{Options, Start};
use crate::method::regret::{Exact, Surprise};
use crate::method::strategy::Strategy;

impl<'a> Past<'a> {
    /// The outcomes and the fake outcome as one summary.
    pub fn pooled(&self, family: &(impl Family + ?Sized)) -> Cow<'a, [f64]> {
        if self.share == 0.0 {
            return Cow::Borrowed(self.summary);
        }
        let mut pooled = self.start.to_vec();
        family.discount(&mut pooled, self.share);
        family.merge(&mut pooled, self.summary);
        Cow::Owned(pooled)
    }
}

/// An exponential family (Definition 1), as the engine sees it.
///
/// A family keeps what it has seen in a *summary*: a fixed number of floats, of which the first
/// is the total weight. All zeros is the summary of no outcomes. Summaries merge, which is what
/// lets threads and machines share a column.
///
/// Losses come in two parts. The *carrier* depends on the outcome alone. It may be any such term,
/// so a family chooses the one that leaves the rest free of cancellation.
pub trait Family: Send + Sync + 'static {
    /// An estimate, solved for whatever it takes to score an outcome.
    type Fit;

    /// The plain facts.
    fn describe(&self) -> Description;

    /// Hears the options before any other use, so that a summary need only keep what they call for.
    /// It may refuse them.
    fn prepare(&mut self, _options: &Options) -> Result<()> {
        Ok(())
    }

    /// The number of floats in a summary.
    fn summary_len(&self) -> usize;

    /// Whether some member of the family gives `x` a finite density. `x` holds no NaN.
    fn supports(&self, x: &[f64]) -> bool;

    /// Adds `x` with weight 1. If the summary would overflow, leaves it and returns false.
    fn observe(&self, summary: &mut [f64], x: &[f64]) -> bool;

    /// Adds the outcomes of `other`. The default suits summaries that are plain sums.
    fn merge(&self, summary: &mut [f64], other: &[f64]) {
        summary.iter_mut().zip(other).for_each(|(sum, term)| *sum += term);
    }

    /// Multiplies every weight by `factor`. The default suits summaries that are plain sums.
    fn discount(&self, summary: &mut [f64], factor: f64) {
        summary.iter_mut().for_each(|sum| *sum *= factor);
    }

    /// Whether these finite floats, read from saved state, can be a summary.
    fn is_summary(&self, _summary: &[f64]) -> bool {
        true
    }

    /// The summary of an explicit fake outcome, whose weight is positive.
    fn fake_outcome(&self, start: &Start) -> Result<Vec<f64>>;

    /// The summary of the default fake outcome, if there is one.
    fn default_start(&self, _strategy: Strategy) -> Option<Vec<f64>> {
        None
    }

    /// Whether the estimate, which has positive weight, lies where no density is finite.
    /// Once false, this must stay false as outcomes are added.
    fn is_degenerate(&self, past: Past<'_>) -> bool;

    /// Solves an estimate that is not degenerate, or returns `None` if `f64` cannot carry it.
    /// `near` is the fit of a similar estimate, for an iteration to start from.
    fn fit(&self, past: Past<'_>, near: Option<&Self::Fit>) -> Option<Self::Fit>;

    /// The part of every loss of `x` that depends on `x` alone.
    fn carrier(&self, x: &[f64]) -> f64;

    /// The plug-in loss and the quadratic form of `x`.
    fn surprise(&self, past: Past<'_>, fit: &Self::Fit, x: &[f64]) -> Surprise;

    /// The mean of [`Surprise::loss`] under the fitted distribution itself.
    /// A family needs either this or [`gain`](Self::gain).
    fn entropy(&self, _past: Past<'_>, _fit: &Self::Fit) -> f64 {
        f64::NAN
    }

    /// (N + 1)·D(μ′ ‖ μ), where μ′ is the estimate after `x`, if that has a closed form.
    /// Otherwise the engine derives it from the fits before and after.
    fn gain(&self, _past: Past<'_>, _fit: &Self::Fit, _x: &[f64], _: Surprise) -> Option<f64> {
        None
    }

    /// The loss under one of the strategies in [`Description::exact`].
    fn exact(&self, _: Strategy, _past: Past<'_>, _fit: &Self::Fit, _x: &[f64]) -> Option<Exact> {
        None
    }

    /// The least and the greatest outcome, if outcomes are single numbers or symbols.
    fn range(&self, _fit: &Self::Fit) -> Option<[f64; 2]> {
        None
    }

    /// The tails of the strategy's forecast at `x`, which lies in [`range`](Self::range), if
    /// outcomes have an order. [`Tails::of_density`] and [`Tails::of_mass`] serve most families,
    /// and counts with a short range need nothing.
    fn tails(&self, _: Strategy, _past: Past<'_>, _fit: &Self::Fit, _x: &[f64]) -> Option<Tails> {
        None
    }

    /// Tails at `x` that allow for the error in the estimate, such as those of
    /// [`tails::calibrated`](crate::tails::calibrated). They are the default for alerts. Without
    /// them, the engine widens the plug-in's tails by how far `x` moves the fit.
    fn calibrated_tails(&self, _: Memory, _: Past<'_>, _: &Self::Fit, _x: &[f64]) -> Option<Tails> {
        None
    }

    /// Whether `x` lies above the outcomes of a degenerate summary. If that is not known, the
    /// break of a flat series alerts on both sides.
    fn lies_above(&self, _summary: &[f64], _x: &[f64]) -> Option<bool> {
        None
    }

    /// The mean of the strategy's forecast. A family with a short range needs none.
    fn mean(&self, _: Strategy, _past: Past<'_>, _fit: &Self::Fit) -> Option<Vec<f64>> {
        None
    }

    /// Draws an outcome from the strategy's forecast. A family with a range needs no sampler.
    fn sample(
        &self,
        _: Strategy,
        _past: Past<'_>,
        _fit: &Self::Fit,
        _: &mut dyn RngCore,
    ) -> Option<Vec<f64>> {
        None
    }

    /// The least total loss, carriers included, that any member has on a summary of positive
    /// weight: −∞ where the density is unbounded, and NaN if `f64` cannot carry it.
    fn hindsight(&self, summary: &[f64]) -> f64;

    /// How much [`hindsight`](Self::hindsight) grows with `x`, if that is far cheaper to find.
    fn hindsight_growth(&self, _summary: &[f64], _x: &[f64]) -> Option<f64> {
        None
    }

    /// What the fake outcome adds to the least total loss, up to a constant, if that has a closed
    /// form. Otherwise the engine subtracts one hindsight from another, which loses n·10⁻¹⁶.
    fn start_cost(&self, _past: Past<'_>) -> Option<f64> {
        None
    }

    /// The maximum-likelihood parameters of a summary of positive weight.
    fn parameters(&self, summary: &[f64]) -> Parameters;

    /// The least and the greatest mean of the statistic among the members whose total loss on a
    /// summary, which may be empty, is within `slack` of the least. For one parameter only.
    fn mean_bounds(&self, _summary: &[f64], _slack: f64) -> Option<[f64; 2]> {
        None
    }

    /// Which closed form its normalised maximum likelihood has, if any.
    fn nml(&self) -> Option<NmlForm> {
        None
    }

    /// The vector kernels, which every [`Univariate`](crate::family::univariate::Univariate) has.
    #[doc(hidden)]
    fn blocks(&self) -> Option<&dyn Blocks> {
        None
    }
}

/// The loss of `x` less its carrier, for a family with `k` parameters.
pub(crate) fn loss<F: Family>(
    family: &F,
    k: usize,
    strategy: Strategy,
    past: Past<'_>,
    fit: &F::Fit,
    x: &[f64],
) -> f64 {
    if strategy.is_exact() {
        return family.exact(strategy, past, fit, x).map_or(f64::NAN, |exact| exact.loss);
    }
    let surprise = family.surprise(past, fit, x);
    surprise.loss - strategy.log_factor(surprise.quadratic, past.weight(), k)
}
