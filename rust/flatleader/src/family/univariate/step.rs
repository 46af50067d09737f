//! How an outcome moves an estimate.

use super::estimate::scaled;
use super::{Estimate, Gap, Likelihood, Point, Step};
use crate::math::lanes::Real;

/// How much the total spreads grow when weight `kept` is joined by an outcome, which brings the
/// mean to `mean` and the weight to 1/`share`. Both terms are positive.
#[inline(always)]
pub(crate) fn spread_growth<L: Likelihood, T: Real>(
    likelihood: &L,
    outcome: Gap<T>,
    mean: Point<T>,
    kept: T,
    share: T,
) -> [T; 2] {
    let [old, new] = outcome.split(mean, kept * share, share);
    let mut growth = [kept.splat(0.0); 2];
    if L::SPREADS > 0 {
        growth[0] = match likelihood.spread_growth(outcome, kept * share) {
            Some(growth) => growth,
            None => kept.fma(likelihood.deviance(old), likelihood.deviance(new)),
        };
    }
    if L::SPREADS > 1 {
        growth[1] = kept.fma(likelihood.second_deviance(old), likelihood.second_deviance(new));
    }
    growth
}

impl<T: Real> Step<T> {
    /// The step that `outcome` makes `before` take, with nothing discounted.
    #[inline(always)]
    pub(crate) fn new<L: Likelihood>(likelihood: &L, before: Estimate<T>, outcome: Gap<T>) -> Self {
        let weight = before.weight + 1.0;
        let share = weight.inverse();
        let mean = before.mean.moved(scaled(outcome.delta, share));
        let growth = match L::PARAMETERS {
            1 => [weight.splat(0.0); 2],
            _ => spread_growth(likelihood, outcome, mean, before.weight, share),
        };
        let totals = scaled(before.spread, before.weight);
        let spread = scaled([totals[0] + growth[0], totals[1] + growth[1]], share);
        Self { before, after: Estimate { weight, mean, spread }, outcome, share, growth: growth[0] }
    }
}
