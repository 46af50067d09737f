//! An unknown dispersion of counts: the negative binomial's r, or the beta-binomial's
//! concentration. A grid of values keeps the loss that each would have had, a vector at a time.

use std::f64::consts::LN_2;
use std::sync::LazyLock;

use super::counts::Split;
use crate::math::lanes::{Instructions, Kernel, Real};
use crate::math::special::{Ratio, Stirling, ln};

/// The grid is the powers of two from 2^`FIRST` up.
pub(super) const POINTS: usize = 32;
const FIRST: f64 = -8.0;
/// Up to this count, a ratio of gamma functions is quicker as a product.
const SHORT_PRODUCT: f64 = 24.0;

fn at(position: f64) -> f64 {
    (position + FIRST).exp2()
}

/// One over each value.
static RECIPROCALS: LazyLock<[f64; POINTS]> =
    LazyLock::new(|| std::array::from_fn(|point| at(point as f64).recip()));

/// The loss of the prior under which 1/(1 + value) has the arcsine law. It stops a few tame rows
/// from ruling out overdispersion.
static PRIOR: LazyLock<[f64; POINTS]> =
    LazyLock::new(|| RECIPROCALS.map(|inverse| inverse.ln_1p() - 0.5 * inverse.ln()));

/// log(Γ(a + count)/Γ(a)) − (a + count)·log(a + mean) + a·log a + mean: what a gamma-distributed
/// rate of shape a adds to the Poisson log probability. At `mean` = 0, three of these turn the
/// binomial into the beta-binomial.
#[inline(always)]
pub(super) fn mixing<T: Real>(a: T, count: f64, mean: f64) -> T {
    if count <= SHORT_PRODUCT && count == f64::from(count as u8) {
        let (per_total, mut product) = ((a + mean).inverse(), a.splat(1.0));
        for step in 0..count as u8 {
            product = product * ((a + f64::from(step)) * per_total);
        }
        let spread = Ratio { top: a, bottom: a + mean, excess: a.splat(-mean), likely_one: false };
        if T::all(product.within(1e-300, 1e300)) {
            return ln(product) + spread.poisson_deviance();
        }
    }
    let excess = a.splat(count - mean);
    let ratio = Ratio { top: a + count, bottom: a + mean, excess, likely_one: false };
    let mut gain = ratio.poisson_deviance();
    // A loop, so that the long formula is compiled once.
    for (argument, sign) in std::hint::black_box([(ratio.top, 1.0), (a, -1.0)]) {
        gain = gain + Stirling::at(argument).value * sign;
    }
    gain
}

/// The first two derivatives of [`mixing`] in a.
pub(super) fn mixing_slopes(a: f64, count: f64, mean: f64) -> [f64; 2] {
    let (before, after) = (Stirling::at(a), Stirling::at(a + count));
    let ratio = Ratio { top: a + count, bottom: a + mean, excess: count - mean, likely_one: true };
    [
        (before.digamma_gap - after.digamma_gap) - ratio.gamma_deviance(),
        (after.trigamma_gap - before.trigamma_gap)
            + (ratio.excess / ratio.bottom).powi(2) / ratio.top,
    ]
}

/// One use of [`mixing`]: its shape is `share` times the dispersion.
#[derive(Clone, Copy)]
pub(super) struct Term {
    pub sign: f64,
    pub share: f64,
    pub count: f64,
    pub mean: f64,
}

impl Term {
    pub fn of_count(count: f64, mean: f64) -> [Self; 1] {
        [Self { sign: 1.0, share: 1.0, count, mean }]
    }

    pub fn of_proportion(outcome: Split, mean: Split) -> [Self; 3] {
        let trials = outcome.hits + outcome.misses;
        let term = |sign, share, count| Self { sign, share, count, mean: 0.0 };
        [
            term(1.0, mean.hits / trials, outcome.hits),
            term(1.0, mean.misses / trials, outcome.misses),
            term(-1.0, 1.0, trials),
        ]
    }
}

/// Adds a row to each point's loss: `base`, less the gain of the terms. `doubt` is what the
/// uncertain mean adds to one over the dispersion, so that the grid does not take it for noise.
pub(super) fn learn(losses: &mut [f64], base: f64, terms: &[Term], doubt: f64, on: Instructions) {
    on.run(Learn { losses, base, terms, doubt });
}

/// As [`learn`], from the loss of the row at any dispersion.
#[cold]
pub(super) fn learn_each(losses: &mut [f64], doubt: f64, loss: impl Fn(f64) -> f64) {
    for (total, reciprocal) in losses.iter_mut().zip(*RECIPROCALS) {
        *total += loss((reciprocal + doubt).recip());
    }
}

struct Learn<'a> {
    losses: &'a mut [f64],
    base: f64,
    terms: &'a [Term],
    doubt: f64,
}

impl Kernel for Learn<'_> {
    type Output = ();
    const REGISTERS: usize = 2;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) {
        let points = self.losses.chunks_exact_mut(T::LANES).zip(RECIPROCALS.chunks_exact(T::LANES));
        for (losses, reciprocals) in points {
            let value = (zero.load(reciprocals) + self.doubt).inverse();
            let mut loss = zero.splat(self.base);
            for &Term { sign, share, count, mean } in self.terms {
                loss = loss - mixing(value * share, count, mean) * sign;
            }
            (zero.load(losses) + loss).store(losses);
        }
    }
}

/// Where a smooth function on the grid is least, its value there, and its curvature.
fn least(values: &[f64; POINTS]) -> [f64; 3] {
    let best = (0..POINTS).fold(0, |best, i| if values[i] < values[best] { i } else { best });
    if !(2..POINTS - 2).contains(&best) {
        return [best as f64, values[best], 0.0];
    }
    // The quartic through five points.
    let [a, b, c, d] =
        [-2, -1, 1, 2].map(|step| values[best.wrapping_add_signed(step)] - values[best]);
    let (slope, bend) = ((8.0 * (c - b) - (d - a)) / 12.0, (16.0 * (c + b) - (d + a)) / 12.0);
    let (third, fourth) = ((d - a) / 2.0 - (c - b), (d + a) - 4.0 * (c + b));
    let mut x = 0.0;
    for _ in 0..2 {
        let curvature = bend + x * (third + x * fourth / 2.0);
        if curvature > 0.0 {
            x -= (slope + x * (bend + x * (third / 2.0 + x * fourth / 6.0))) / curvature;
            x = x.clamp(-1.0, 1.0);
        }
    }
    let fall = x * (slope + x * (bend / 2.0 + x * (third / 6.0 + x * fourth / 24.0)));
    [best as f64 + x, values[best] + fall.min(0.0), bend]
}

fn with_prior(losses: &[f64]) -> [f64; POINTS] {
    let prior = &*PRIOR;
    std::array::from_fn(|point| losses[point] + prior[point])
}

/// The most probable dispersion.
pub(super) fn estimate(losses: &[f64]) -> f64 {
    at(least(&with_prior(losses))[0])
}

/// The dispersion with the least loss, and that loss.
pub(super) fn best(losses: &[f64]) -> (f64, f64) {
    let [position, loss, _] = least(&std::array::from_fn(|point| losses[point]));
    (if position == (POINTS - 1) as f64 { f64::INFINITY } else { at(position) }, loss)
}

/// Dispersions that stand for the posterior, each with a loss: its log weight is minus that.
pub(super) fn posterior(losses: &[f64]) -> Vec<(f64, f64)> {
    let values = with_prior(losses);
    let [position, lowest, bend] = least(&values);
    let sd = bend.sqrt().recip();
    if sd * LN_2 < 0.01 {
        return vec![(at(position), 0.0)];
    }
    if sd < 0.4 {
        // Too narrow for the grid, and close to normal.
        let node = |z: f64| (at(position + z * sd), 0.5 * z * z);
        return [-3.0, -1.5, 0.0, 1.5].map(node).to_vec();
    }
    // An unlikely small value can own a far tail. An unlikely large one cannot.
    let matters = |&point: &usize| {
        values[point] - lowest < if (point as f64) < position { 25.0 } else { 3.0 }
    };
    (0..POINTS).filter(matters).map(|point| (at(point as f64), values[point] - lowest)).collect()
}
