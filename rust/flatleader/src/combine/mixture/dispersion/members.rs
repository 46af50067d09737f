//! The members of the grid, and their weights.

use std::sync::LazyLock;

use crate::combine::grid::DISPERSIONS;
use crate::math::lanes::{Instructions, Kernel, MAX_LANES, Real};
use crate::math::special::{Stirling, exp};
use crate::math::tails::BetaPoint;

/// The points of the grid, and their limit.
pub(super) const MEMBERS: usize = DISPERSIONS.points as usize + 1;
/// A number for each member, padded to whole vectors.
pub(super) type Members = [f64; MEMBERS.next_multiple_of(MAX_LANES)];
pub(super) const ZEROS: Members = [0.0; _];
/// With this r the negative binomial is the Poisson, to every digit and for every count.
const POISSON: f64 = 1e40;

/// Each member's r, and the part of its carrier that depends on r alone.
pub(super) static SHAPES: LazyLock<[Members; 2]> = LazyLock::new(|| {
    let r_at = |point| if point < MEMBERS - 1 { DISPERSIONS.at(point as f64) } else { POISSON };
    let r: Members = std::array::from_fn(r_at);
    [r, r.map(|r| Stirling::at(r).value)]
});

/// The deviance of `x` from a `mean` that lies `gap` below it.
#[inline(always)]
pub(super) fn deviance<T: Real>(x: T, gap: T, mean: T, r: T) -> T {
    let per_trial = (mean + r).inverse();
    let y = r * per_trial;
    BetaPoint { a: x, b: r, x: mean * per_trial, y, shortfall: gap * y }.deviance()
}

/// What the carrier of `x` has beyond the Poisson's, given both of a member's [`SHAPES`].
#[inline(always)]
pub(super) fn extra_carrier<T: Real>(x: T, r: T, of_r: T) -> T {
    of_r - Stirling::at(x + r).value
}

/// How far each member's codelength lies behind the mixture's, so that exp(−lag) averages 1.
#[derive(Clone)]
pub(super) struct Lags(pub Members);

impl Lags {
    pub fn new(saved: &[f64]) -> Self {
        let mut lags = [f64::INFINITY; _];
        lags[..MEMBERS].copy_from_slice(saved);
        Self(lags)
    }

    /// Bayes' rule: charges the members these losses, and returns the mixture's.
    pub fn charge(&mut self, losses: &Members, on: Instructions) -> f64 {
        on.run(Charge { lags: &mut self.0, losses })
    }
}

/// Adds each member's term to its total.
#[inline]
pub(super) fn add(totals: &mut [f64], terms: &[f64]) {
    totals[..MEMBERS].iter_mut().zip(&terms[..MEMBERS]).for_each(|(total, term)| *total += term);
}

struct Charge<'a> {
    lags: &'a mut Members,
    losses: &'a Members,
}

impl Kernel for Charge<'_> {
    type Output = f64;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) -> f64 {
        let (mut least, mut total) = (zero.splat(f64::INFINITY), zero);
        for at in (0..MEMBERS).step_by(T::LANES) {
            let lag = zero.load(&self.lags[at..]) + zero.load(&self.losses[at..]);
            lag.store(&mut self.lags[at..]);
            least = least.at_most(lag);
        }
        let least = -(-least).greatest();
        for at in (0..MEMBERS).step_by(T::LANES) {
            total =
                total + exp((-zero.load(&self.lags[at..]) + least).at_least(zero.splat(-700.0)));
        }
        let rest = -(total.total() / MEMBERS as f64).ln();
        for at in (0..MEMBERS).step_by(T::LANES) {
            (zero.load(&self.lags[at..]) - least - rest).store(&mut self.lags[at..]);
        }
        least + rest
    }
}
