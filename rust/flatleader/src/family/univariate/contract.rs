//! How the outcomes of a family of single numbers become the statistic of its likelihood.

use std::sync::OnceLock;

use super::{Estimate, Likelihood, Predictive};
use crate::data::score::Parameters;
use crate::family::{Description, NmlForm};
use crate::math::lanes::Real;
use crate::method::strategy::Strategy;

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

    /// The plug-in loss less [`Surprise::loss`](crate::regret::Surprise::loss), which depends on `x` alone.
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

/// The part of a table that counts up to `largest` need. The shorter it is, the faster it is read.
#[inline]
pub(crate) fn needed(table: &[f64], largest: f64) -> &[f64] {
    &table[..(largest.min(table.len() as f64) as usize + 1).next_multiple_of(16).min(table.len())]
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
