//! The state of one series: that of a single member, which serves them all for forecasts, and whose
//! sum is the mixture's codelength; each member's lag; and each member's hindsight.

use super::mean::Mean;
use super::members::{Lags, MEMBERS, Members, add};
use crate::engine::state::{self, COUNT, TOTALS};
use crate::family::Poisson;
use crate::family::univariate::moments::Moments;
use crate::math::lanes::Instructions;

pub(super) const LAGS: usize = TOTALS + Moments::len::<Poisson>();
pub(super) const HINDSIGHTS: usize = LAGS + MEMBERS;
pub(super) const LEN: usize = HINDSIGHTS + MEMBERS;

pub(super) fn mean_of(state: &[f64]) -> Mean {
    let Moments { anchor, excess, .. } = Moments::load::<Poisson>(&state[TOTALS..]);
    Mean { count: state[COUNT], anchor: anchor[0], excess: excess[0] }
}

/// Writes a member's summary, whose least total loss is `hindsight`.
pub(super) fn put_mean(state: &mut [f64], Mean { count, anchor, excess }: Mean, hindsight: f64) {
    let (anchor, excess, carrier) = ([anchor, 0.0], [excess, 0.0], hindsight / count.max(1.0));
    let moments = Moments { weight: count, carrier, anchor, excess, ..Moments::default() };
    state[COUNT] = count;
    moments.store::<Poisson>(&mut state[TOTALS..]);
}

pub(super) fn learn(state: &mut [f64], mean: Mean, growth: &Members) {
    put_mean(state, mean, 0.0);
    add(&mut state[HINDSIGHTS..], growth);
}

pub(super) fn lags_of(state: &[f64]) -> Lags {
    Lags::new(&state[LAGS..HINDSIGHTS])
}

/// Adds these losses to the members' codelengths, and returns what that adds to the mixture's.
pub(super) fn charge(state: &mut [f64], losses: &Members, on: Instructions) -> f64 {
    let mut lags = lags_of(state);
    let loss = lags.charge(losses, on);
    state[LAGS..HINDSIGHTS].copy_from_slice(&lags.0[..MEMBERS]);
    state::add(state, loss);
    loss
}

/// Each member's two-part code of the outcomes so far.
pub(super) fn two_part(state: &[f64]) -> Members {
    let mut lengths = [0.5 * state[COUNT].max(1.0).ln(); _];
    add(&mut lengths, &state[HINDSIGHTS..]);
    lengths
}
