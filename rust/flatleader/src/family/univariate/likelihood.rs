//! The mathematics of a family of single numbers, in terms of its statistic.

use std::convert::Infallible;

use super::{Estimate, Gap, Point, Shift, Step};
use crate::math::lanes::Real;
use crate::math::tails::{Sample, Tails};
use crate::method::regret::{Exact, Surprise};
use crate::method::strategy::Strategy;

/// Below this, a spread or a scale has lost digits to underflow.
pub(crate) const SMALLEST_SIZE: f64 = 1e-305;

/// The mathematics of a family, in terms of its statistic y.
///
/// The defaults suit one parameter, where the deviance is the divergence D(y ‖ μ) and the loss is
/// that deviance. Mark every method that is generic over [`Real`] with `#[inline(always)]`.
pub trait Likelihood: Copy + Send + Sync + 'static {
    /// The number of parameters, k: 1 or 2.
    const PARAMETERS: usize = 1;
    /// The axes of the statistic: 1 or 2.
    const MEANS: usize = 1;
    /// The deviances that a summary adds up: 0, 1 or 2.
    const SPREADS: usize = 1;
    /// Below this spread, or this scale, an estimate has lost its digits and is refused.
    const SMALLEST: f64 = SMALLEST_SIZE;
    /// Whether [`calibrated_tails`](Self::calibrated_tails) reads the spread.
    #[doc(hidden)]
    const READS_SPREAD: bool = Self::PARAMETERS == 2;
    /// Whether it has [`plugin_tails`](Self::plugin_tails).
    #[doc(hidden)]
    const HAS_PLUGIN_TAILS: bool = false;
    /// The kernels follow no shorter half-life, under which a mean could fall too far in one vector.
    #[doc(hidden)]
    const LEAST_HALF_LIFE: i32 = 4;
    /// How the regret finds what an outcome teaches.
    const GAIN: Gain = if Self::PARAMETERS == 1 { Gain::OfMean } else { Gain::Refit };

    /// Whatever takes work to solve for, given an estimate; `()` if nothing does.
    type Fit<T: Real>: Copy;

    /// A Bregman divergence of a point from a centre.
    fn deviance<T: Real>(&self, gap: Gap<T>) -> T;

    /// What an outcome adds to the first spread, if that has a form quicker than two deviances.
    /// `kept_share` is the part of the new weight that the earlier outcomes have.
    #[inline(always)]
    fn spread_growth<T: Real>(&self, _outcome: Gap<T>, _kept_share: T) -> Option<T> {
        None
    }

    /// A second deviance, if [`SPREADS`](Self::SPREADS) is 2.
    #[inline(always)]
    fn second_deviance<T: Real>(&self, gap: Gap<T>) -> T {
        gap.delta[0].splat(0.0)
    }

    /// Solves an estimate, starting from `near` if that helps. A failure must give NaN losses.
    fn fit<T: Real>(&self, estimate: &Estimate<T>, near: Option<&Self::Fit<T>>) -> Self::Fit<T>;

    /// The plug-in loss, less the carrier, and the quadratic form of an outcome.
    fn surprise<T: Real>(
        &self,
        estimate: &Estimate<T>,
        fit: &Self::Fit<T>,
        outcome: Gap<T>,
    ) -> Surprise<T>;

    /// The mean of that loss over the outcomes that the estimate was made from.
    #[inline(always)]
    fn entropy<T: Real>(&self, estimate: &Estimate<T>, _fit: &Self::Fit<T>) -> T {
        estimate.spread[0]
    }

    /// `Some(*self)`, for a likelihood that is [`Conjugate`].
    #[inline(always)]
    fn conjugate(&self) -> Option<impl Conjugate> {
        None::<Infallible>
    }

    /// The natural parameter θ. Only a default start of weight zero needs it.
    #[inline(always)]
    fn natural<T: Real>(&self, mean: Point<T>) -> T {
        mean.value().splat(f64::NAN)
    }

    /// The tails of the statistic, where they are not [`Conjugate::lane_tails`]. Without them, the
    /// density is integrated.
    fn other_tails(&self, _: &Predictive<Self>, _outcome: Gap<f64>) -> Option<Tails> {
        None
    }

    /// The plug-in's tails in lanes, for a likelihood that is not [`Conjugate`]. NaN leaves them to
    /// [`other_tails`](Self::other_tails).
    #[doc(hidden)]
    #[inline(always)]
    fn plugin_tails<T: Real>(
        &self,
        _: &Estimate<T>,
        _: &Self::Fit<T>,
        _: Gap<T>,
    ) -> Option<Tails<T>> {
        None
    }

    /// As [`Family::calibrated_tails`](crate::Family::calibrated_tails), for the statistic. An
    /// estimate of counts has no default start in it, so its mean may lie on the boundary.
    #[inline(always)]
    fn calibrated_tails<T: Real>(
        &self,
        _: &Estimate<T>,
        _: &Self::Fit<T>,
        _outcome: Gap<T>,
        _: Sample<T>,
    ) -> Option<Tails<T>> {
        None
    }

    /// Whether a member of the family has this mean.
    fn has_mean(&self, mean: Point<f64>) -> bool;

    /// The mean and spreads that stand for `x0`, the k means of the sufficient statistic.
    fn centred(&self, x0: &[f64]) -> ([f64; 2], [f64; 2]) {
        ([x0[0], 0.0], [0.0; 2])
    }
}

/// How the divergence between neighbouring estimates is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gain {
    /// It is the deviance between their means, as for any family of one parameter.
    OfMean,
    /// The deviance over the spread is χ² with one degree of freedom, as for the normal.
    ChiSquared,
    /// It has no closed form, and comes from the fits before and after.
    Refit,
}

/// The Kullback–Leibler divergence between neighbouring estimates, unless it takes a refit.
#[inline(always)]
pub(crate) fn divergence<L: Likelihood, T: Real>(likelihood: &L, shift: Shift<T>) -> T {
    let deviance = likelihood.deviance(shift.mean);
    if const { matches!(L::GAIN, Gain::ChiSquared) } {
        return deviance.fma(shift.spread.bottom.inverse(), shift.spread.gamma_deviance()) * 0.5;
    }
    deviance
}

/// The closed forms of a likelihood that has a conjugate prior, and a [`Gain`] with no refit.
pub trait Conjugate: Copy {
    /// log(∫ likelihood dθ / maximum likelihood) for data with this estimate, up to a constant,
    /// under the base measure of the conjugate priors.
    fn log_marginal<T: Real>(&self, estimate: &Estimate<T>) -> T;

    /// The loss under a strategy with a closed form. The default, [`bayes`], is also SNML for the
    /// normal and gamma families.
    #[inline(always)]
    fn exact<T: Real>(&self, own: &impl Likelihood, _: Strategy, step: &Step<T>) -> Exact<T> {
        bayes(own, self, step)
    }

    /// The flattened or plug-in tails of the statistic. `flattening` is [`Predictive::flattening`].
    fn lane_tails<T: Real>(&self, _: &Estimate<T>, outcome: Gap<T>, flattening: T) -> Tails<T>;
}

impl Conjugate for Infallible {
    fn log_marginal<T: Real>(&self, _: &Estimate<T>) -> T {
        match *self {}
    }

    fn lane_tails<T: Real>(&self, _: &Estimate<T>, _: Gap<T>, _: T) -> Tails<T> {
        match *self {}
    }
}

/// The Bayes loss: the growth of the least total loss, plus the fall in the marginal likelihood.
#[inline(always)]
pub fn bayes<T: Real>(own: &impl Likelihood, prior: &impl Conjugate, step: &Step<T>) -> Exact<T> {
    let fit = own.fit(&step.after, None);
    let growth = own.surprise(&step.after, &fit, step.outcome_after()).loss
        + step.before.weight * divergence(own, step.backward());
    let regret = prior.log_marginal(&step.before) - prior.log_marginal(&step.after);
    Exact { loss: growth + regret, regret }
}

/// What one forecast is made from.
pub struct Predictive<L: Likelihood> {
    /// The strategy.
    pub strategy: Strategy,
    /// The estimate.
    pub estimate: Estimate<f64>,
    /// Its fit.
    pub fit: L::Fit<f64>,
}

impl<L: Likelihood> Predictive<L> {
    /// The [flattening](Strategy::flattening) of this forecast.
    pub fn flattening(&self) -> f64 {
        self.strategy.flattening(self.estimate.weight, L::PARAMETERS)
    }
}
