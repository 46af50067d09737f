//! What the engine asks of a family.

use std::borrow::Cow;

use rand::RngCore;
use serde_json::{Map, Value};

use crate::error::{Error, Result};
use crate::options::{Options, Start};
use crate::regret::{Exact, Surprise};
use crate::score::Parameters;
use crate::strategy::Strategy;
use crate::tails::Tails;
use crate::univariate::Blocks;

/// What kind of thing an outcome is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcomes {
    /// Real numbers or vectors: a forecast is a density.
    Continuous,
    /// Whole numbers or vectors of them: a forecast is a probability mass.
    Counts,
    /// Codes 0, 1, … for symbols that have no order.
    Symbols,
}

/// The plain facts about a family.
#[derive(Clone, Debug)]
pub struct Description {
    /// Its name in messages and in saved state.
    pub name: &'static str,
    /// The arguments that it was made with.
    pub arguments: Map<String, Value>,
    /// The number of free parameters, k.
    pub parameters: usize,
    /// The numbers in one outcome.
    pub width: usize,
    /// What kind of thing an outcome is.
    pub outcomes: Outcomes,
    /// The valid outcomes in words, such as "positive numbers".
    pub support: String,
    /// The default length of the warm-up.
    pub warmup: u64,
    /// The strategies that have a closed form here, besides flattened and plug-in.
    pub exact: &'static [Strategy],
    /// Whether the flattened forecast has a limit as the default start's weight goes to zero.
    pub needs_no_start: bool,
}

impl Description {
    /// A family of single numbers, with no arguments and the usual warm-up.
    pub fn new(
        name: &'static str,
        parameters: usize,
        outcomes: Outcomes,
        support: impl Into<String>,
    ) -> Self {
        Self {
            name,
            arguments: Map::new(),
            parameters,
            width: 1,
            outcomes,
            support: support.into(),
            warmup: 8,
            exact: &[],
            needs_no_start: false,
        }
    }

    /// Records an argument of the family's constructor.
    #[must_use]
    pub fn argument(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.arguments.insert(name.into(), value.into());
        self
    }

    /// Lists the strategies that have a closed form.
    #[must_use]
    pub fn with_exact(self, exact: &'static [Strategy]) -> Self {
        Self { exact, ..self }
    }

    /// An error unless outcomes have an order, which tails and quantiles need.
    pub fn check_ordered(&self) -> Result<()> {
        let is_ordered = self.width == 1 && self.outcomes != Outcomes::Symbols;
        if is_ordered { Ok(()) } else { Err(self.unordered()) }
    }

    #[cold]
    pub(crate) fn unordered(&self) -> Error {
        Error::argument(format!(
            "outcomes of {} have no order, so no tails, cdf or quantiles",
            self.name
        ))
    }

    #[cold]
    pub(crate) fn outside_support(&self, x: &[f64]) -> Error {
        let Self { name, support, .. } = self;
        Error::value(x, format!("is outside the support of {name} ({support})"), true)
    }

    #[cold]
    pub(crate) fn wrong_width(&self, given: usize) -> Error {
        let Self { name, width, .. } = self;
        Error::argument(format!(
            "each outcome of {name} is {width} numbers, but {given} were given"
        ))
    }
}

/// What a forecast is made from: the outcomes so far, and the fake outcome.
#[derive(Clone, Copy, Debug)]
pub struct Past<'a> {
    /// The summary of the outcomes.
    pub summary: &'a [f64],
    /// The summary of the fake outcome.
    pub start: &'a [f64],
    /// The factor that `start` counts with: 0 where there is no fake outcome.
    pub share: f64,
}

impl<'a> Past<'a> {
    /// The outcomes alone.
    pub fn of(summary: &'a [f64]) -> Self {
        Self { summary, start: summary, share: 0.0 }
    }

    /// One entry of the pooled summary, for a family whose summaries are plain sums.
    #[inline]
    pub fn sum(&self, index: usize) -> f64 {
        self.summary[index] + self.share * self.start[index]
    }

    /// The weight of the estimate, N = n₀ + n.
    #[inline]
    pub fn weight(&self) -> f64 {
        self.sum(0)
    }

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
    fn likely_means(&self, _summary: &[f64], _slack: f64) -> Option<[f64; 2]> {
        None
    }

    /// The vector kernels, which every [`Univariate`](crate::univariate::Univariate) has.
    #[doc(hidden)]
    fn blocks(&self) -> Option<&dyn Blocks> {
        None
    }
}
