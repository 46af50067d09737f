//! What a family of single numbers supplies.

use std::convert::Infallible;
use std::sync::OnceLock;

use super::{Estimate, Gap, Point, Shift, Step};
use crate::data::score::Parameters;
use crate::family::{Description, NmlForm};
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

/// How an outcome x becomes the statistic y.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Statistic {
    /// y = x.
    Itself,
    /// y = x, a whole number.
    Count,
    /// y = log x. The engine takes it relative to an outcome, so that nearby outcomes keep their
    /// digits, and adds the log x of the change of variable to the carrier.
    Logarithm,
    /// y = [`Univariate::statistic`].
    Custom,
}

/// How the statistic varies with the outcome.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    /// It grows with x.
    Rising,
    /// It grows with the distance from this centre, about which the density is symmetric.
    Symmetric(f64),
    /// In some other way. Tails come from integrating the density.
    Unknown,
}

/// The least and the greatest outcome.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Support(pub f64, pub f64);

impl Support {
    /// Every finite number.
    pub const REAL: Self = Self(f64::MIN, f64::MAX);
    /// Zero and above.
    pub const NON_NEGATIVE: Self = Self(0.0, f64::MAX);
    /// Above zero.
    pub const POSITIVE: Self = Self(0.0_f64.next_up(), f64::MAX);

    /// The bound that the last float before 0, 1 or an infinity stands for.
    fn limit(bound: f64) -> f64 {
        let limits = [f64::NEG_INFINITY, 0.0, 1.0, f64::INFINITY];
        let is_next = |limit: &f64| bound == limit.next_up() || bound == limit.next_down();
        limits.into_iter().find(is_next).unwrap_or(bound)
    }
}

/// The carriers of small counts, filled in on first use.
#[derive(Clone, Debug, Default)]
pub struct CarrierTable([OnceLock<Box<[f64]>>; 2]);

impl CarrierTable {
    /// An empty table.
    pub const fn new() -> Self {
        Self([OnceLock::new(), OnceLock::new()])
    }
}

/// A family of single numbers. It is a [`Family`](crate::Family), and runs on the vector kernels.
pub trait Univariate: Send + Sync + 'static {
    /// The mathematics in terms of the statistic.
    type Likelihood: Likelihood;
    /// How an outcome becomes the statistic.
    const STATISTIC: Statistic;

    /// The plain facts.
    fn description(&self) -> Description;

    /// The mathematics in terms of the statistic.
    fn likelihood(&self) -> Self::Likelihood;

    /// The range of the outcomes.
    fn support(&self) -> Support;

    /// The statistic, if it is [`Statistic::Custom`]. An unused second axis is ignored.
    #[inline(always)]
    fn statistic<T: Real>(&self, x: T) -> [T; 2] {
        [x, x]
    }

    /// The plug-in loss less [`Surprise::loss`], which depends on `x` alone.
    fn carrier_of<T: Real>(&self, x: T) -> T;

    /// Where to keep the carriers of small counts, if they are costly.
    fn table(&self) -> Option<&CarrierTable> {
        None
    }

    /// The sum and the weight of the default fake outcome, if there is one.
    fn smoothing(&self, _strategy: Strategy) -> Option<(f64, f64)> {
        None
    }

    /// How the tails of x follow from those of the statistic.
    fn order(&self) -> Order {
        if Self::STATISTIC == Statistic::Custom { Order::Unknown } else { Order::Rising }
    }

    /// Where a forecast's distribution function starts and ends.
    fn range_of(&self, _: &Estimate<f64>) -> [f64; 2] {
        let Support(low, high) = self.support();
        [low, high].map(Support::limit)
    }

    /// The mean of a forecast. For a [`Statistic::Logarithm`] it is that of exp y.
    fn mean_of(&self, _: &Predictive<Self::Likelihood>) -> Option<f64> {
        None
    }

    /// Which closed form its normalised maximum likelihood has, if any.
    fn nml_form(&self) -> Option<NmlForm> {
        None
    }

    /// The parameters of an estimate, by name. It may lie on the boundary.
    fn named(&self, estimate: &Estimate<f64>) -> Parameters;
}

/// The carriers of the counts below these are looked up. Only a long block asks for the second.
pub(crate) const TABLE_LENS: [usize; 2] = [1 << 10, 1 << 14];

/// The family's short table of carriers, if it has one.
#[inline]
pub(crate) fn carriers<U: Univariate>(family: &U) -> Option<&[f64]> {
    carrier_table(family, 0)
}

/// Its table of the length `TABLE_LENS[size]`.
#[inline]
pub(crate) fn carrier_table<U: Univariate>(family: &U, size: usize) -> Option<&[f64]> {
    let fill = || (0..TABLE_LENS[size]).map(|count| family.carrier_of(count as f64)).collect();
    family.table().map(|table| &**table.0[size].get_or_init(fill))
}

/// The carrier of `x`, less the log x of a [`Statistic::Logarithm`].
#[inline(always)]
pub(crate) fn carrier<U: Univariate, T: Real>(family: &U, table: Option<&[f64]>, x: T) -> T {
    match table {
        Some(table) if T::all(x.below(x.splat(f64::from(table.len() as u32)))) => x.look_up(table),
        _ => family.carrier_of(x),
    }
}

/// Whether `x` is an outcome. Counts stop at 2⁵³, where floats begin to skip them.
#[inline(always)]
pub(crate) fn supports<U: Univariate, T: Real>(family: &U, x: T) -> T::Mask {
    let Support(low, high) = family.support();
    match U::STATISTIC {
        Statistic::Count => x.within(low, high.min((1_u64 << 53) as f64)) & x.nearest().equals(x),
        _ => x.within(low, high),
    }
}

/// The statistic of `x`, where a logarithm is that of `x / pivot`.
#[inline(always)]
pub(crate) fn statistic<U: Univariate, T: Real>(family: &U, x: T, pivot: f64) -> [T; 2] {
    let zero = x.splat(0.0);
    match U::STATISTIC {
        Statistic::Itself | Statistic::Count => [x, zero],
        Statistic::Logarithm => [crate::math::special::Ratio::of(x, x.splat(pivot)).ln(), zero],
        Statistic::Custom if U::Likelihood::MEANS == 1 => [family.statistic(x)[0], zero],
        Statistic::Custom => family.statistic(x),
    }
}
