//! The totals of a test: the usual ones, whose sum sums the rivals' losses, the peak and the verdict.

use crate::combine::evidence::flat;
use crate::data::outputs::{Outputs, put};
use crate::engine::state::{self, TOTALS};
use crate::math::lanes::Real;

/// The greatest log e-value so far.
pub(super) const PEAK: usize = TOTALS;
/// 0 while the test is open, and otherwise one of the two below.
pub(super) const VERDICT: usize = TOTALS + 1;
/// The rivals gave an outcome no probability, so e = 0.
pub(super) const LOST: f64 = 1.0;
/// The family gave an outcome no probability, so e = ∞.
pub(super) const REFUTED: f64 = 2.0;
pub(super) const RIVALS: usize = TOTALS + 2;

pub(super) fn peak(state: &[f64]) -> f64 {
    if state[VERDICT] == REFUTED { f64::INFINITY } else { state[PEAK] }
}

/// The p-value of a test with this state.
pub(crate) fn p_value(state: &[f64]) -> f64 {
    (-peak(state)).exp()
}

/// The rivals' total loss, the family's least loss, and the first less the second.
pub(super) fn compared(state: &[f64], hindsight: f64) -> [f64; 3] {
    match state[VERDICT] {
        REFUTED => [state::sum(state), f64::INFINITY, f64::NEG_INFINITY],
        LOST => [f64::INFINITY, hindsight, f64::INFINITY],
        _ => [state::sum(state), hindsight, state::sum(state) - hindsight],
    }
}

/// The ratio's log e-value, or that of the end of a flat start where it says more.
pub(super) fn log_e_of(regret: f64, flat: &[f64]) -> f64 {
    let ended = if flat::is_over(flat) { 0.0 } else { flat::log_e(flat) };
    if ended > 0.0 { ended.max(0.0 - regret) } else { 0.0 - regret }
}

/// Adds rows to the totals of an open test for as long as nothing settles it, and returns how many.
pub(super) fn add_ordinary(
    totals: &mut [f64],
    losses: &[f64],
    hindsights: &[f64],
    mut outputs: Outputs<'_>,
    mut log_e: Option<&mut [f64]>,
) -> usize {
    let (mut own, mut rows): ([f64; RIVALS], _) = (std::array::from_fn(|index| totals[index]), 0);
    for (&loss, &hindsight) in
        losses.iter().zip(hindsights).take_while(|(loss, _)| loss.is_finite())
    {
        state::add(&mut own, loss);
        let regret = state::sum(&own) - hindsight;
        own[PEAK] = own[PEAK].at_least(0.0 - regret);
        put(&mut outputs.losses, rows, loss);
        put(&mut outputs.regrets, rows, regret);
        put(&mut outputs.hindsights, rows, hindsight);
        put(&mut log_e, rows, 0.0 - regret);
        rows += 1;
    }
    totals.copy_from_slice(&own);
    rows
}
