//! How far one row moves its own linear predictor η, and how much information it adds.
//!
//! Two steps are blended. The *conjugate* step is Definition 3 with weight N, which is exact where
//! all earlier rows were like this one. The *implicit* Newton step suits rows that are unlike
//! those. The blend follows the share of the row's leverage that the intercept accounts for.

use crate::engine::regression::counts::Split;
use crate::engine::regression::response::Slope;
use crate::math::special::Ratio;

/// Below this the two steps agree to its square, and the one with a closed form serves alone.
const SHORT_STEP: f64 = 0.01;

/// A row before it is learnt.
#[derive(Clone, Copy, Default)]
pub(in crate::engine::regression) struct Start {
    pub eta: f64,
    /// The η of the average row.
    pub centre: f64,
    /// η is held within these bounds when it is turned into a mean.
    pub bounds: [f64; 2],
    pub mean: Split,
    pub leverage: f64,
    /// The leverage of the average row, over this one's.
    pub likeness: f64,
    pub slope: Slope,
}

/// What learning a row does.
#[derive(Clone, Copy)]
pub(super) struct Step {
    /// The change in η.
    pub shift: f64,
    pub information: f64,
    /// The score of a quadratic with that information which has the same effect.
    pub pull: f64,
    /// Whether the implicit step had a part in it.
    pub is_long: bool,
}

/// The step of a row. `slope_at` gives the slope at any η.
#[inline]
pub(super) fn step(start: &Start, slope_at: impl Fn(f64) -> Slope) -> Step {
    let Start { eta, bounds: [low, high], leverage: h, likeness, slope, .. } = *start;
    let Slope { p, q, up, down, .. } = slope;
    let (top, bottom, excess) = (1.0 + h * up, 1.0 + h * down, h * slope.score());
    let conjugate = Ratio { top, bottom, excess, likely_one: true }.ln();
    let gained = (q * up + p * down + h * up * down) / (p * top + q * bottom);

    let is_long = excess.abs() >= SHORT_STEP || !(low..=high).contains(&eta);
    let (shift, information) = if !is_long {
        (conjugate, slope.information)
    } else {
        let implicit = implicit(start, eta.clamp(low, high) + conjugate, &slope_at) - eta;
        let shift = implicit + likeness * (conjugate - implicit);
        (shift, slope_at((eta + shift).clamp(low, high)).information)
    };
    let information = information + likeness * (gained - information);
    Step { shift, information, pull: shift * (h.recip() + information), is_long }
}

/// The root of e = η + h·score(e), by Newton's method within a shrinking bracket.
fn implicit(start: &Start, guess: f64, slope_at: &dyn Fn(f64) -> Slope) -> f64 {
    let Start { eta, bounds: [mut low, mut high], leverage: h, .. } = *start;
    // Past a bound the score is constant.
    let past = |bound: f64| eta + h * slope_at(bound).score();
    let reach = eta + h * start.slope.score();
    if eta.max(reach) > high && past(high) >= high {
        return past(high);
    }
    if eta.min(reach) < low && past(low) <= low {
        return past(low);
    }
    let (mut root, mut last) = (guess.clamp(low, high), f64::INFINITY);
    for _ in 0..200 {
        let slope = slope_at(root);
        let gap = root - eta - h * slope.score();
        *(if gap > 0.0 { &mut high } else { &mut low }) = root;
        let step = gap / (1.0 + h * slope.curvature());
        if step.abs() < 1e-7 {
            return root - step;
        }
        let is_quick = step.abs() < 0.5 * last && (low..=high).contains(&(root - step));
        let next = if is_quick { root - step } else { low.midpoint(high) };
        (last, root) = ((next - root).abs(), next);
    }
    root
}
