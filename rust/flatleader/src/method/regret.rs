//! The regret, one outcome at a time.
//!
//! An outcome x moves the estimate from μ to μ′. The best total loss in hindsight then grows by
//! the plug-in loss less the *gain* (N + 1)·D(μ′ ‖ μ), so the plug-in's regret grows by the gain,
//! and the flattened regret by the gain less the [flattening](crate::method::strategy::flattening). Both
//! terms are O(1/N). Summing them keeps the digits that "total loss minus hindsight" would cancel.

use crate::math::lanes::Real;

/// What an estimate makes of one outcome.
#[derive(Clone, Copy, Debug)]
pub struct Surprise<T = f64> {
    /// −log P_μ(x), less the family's carrier: a term that depends on x alone.
    pub loss: T,
    /// Q = (φ(x) − μ)ᵀ I(μ) (φ(x) − μ).
    pub quadratic: T,
}

/// What a strategy with a closed form of its own makes of one outcome.
#[derive(Clone, Copy, Debug)]
pub struct Exact<T = f64> {
    /// The loss, less the family's carrier.
    pub loss: T,
    /// The loss less the growth of the best total loss in hindsight, fake outcome included.
    pub regret: T,
}

/// An estimate's view of an outcome, and the estimate's entropy less the carrier.
#[derive(Clone, Copy)]
pub(crate) struct View<T> {
    pub surprise: Surprise<T>,
    pub entropy: T,
}

/// The gain, for a family with no closed form for it, from the views before and after the step.
#[inline(always)]
pub(crate) fn gain_between<T: Real>(before: View<T>, after: View<T>, n: T) -> T {
    // Along the step, D is the integral of a curvature that is known at both ends, and the fall
    // in the loss fixes its bulge. The error of this rule is of third order in the step.
    let first = before.surprise.quadratic / (n + 1.0).squared();
    let last = after.surprise.quadratic / n.squared();
    let fall = before.surprise.loss - after.surprise.loss;
    let integrated = (fall + n * (first - last) * (1.0 / 6.0)) * (n + 1.0) / (n * 2.0 + 1.0);

    // The difference of entropies is exact, but its rounding error is N times theirs.
    let subtracted = before.surprise.loss - after.entropy - n * (after.entropy - before.entropy);

    let is_short = first.up_to(n.splat(1e-6)) & (first - last).abs().up_to(first * 4e-3);
    T::select(is_short, integrated, subtracted)
}
