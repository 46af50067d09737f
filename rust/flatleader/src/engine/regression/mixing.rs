//! What overdispersion adds to the loss of a count: at one dispersion, or at each of the
//! [grid](super::dispersion)'s, a vector at a time.

use std::sync::LazyLock;

use super::counts::Split;
use super::dispersion::{POINTS, RECIPROCALS, VALUES};
use super::learner::Work;
use super::response::{Response, Row};
use crate::math::lanes::{Kernel, Real};
use crate::math::special::{Ratio, Stirling, ln};

/// Up to this count, a ratio of gamma functions is quicker as a product.
const SHORT_PRODUCT: f64 = 24.0;

/// The counts below this have a table.
const TABULATED: usize = 64;

/// For each small count y and each value r, log(Γ(r + y)/(Γ(r)·rʸ)).
static RISING: LazyLock<Vec<[f64; POINTS]>> = LazyLock::new(|| {
    let next = |sums: &mut [f64; POINTS], count: usize| {
        let more =
            std::array::from_fn(|point| sums[point] + (count as f64 * RECIPROCALS[point]).ln_1p());
        Some(std::mem::replace(sums, more))
    };
    (0..TABULATED).scan([0.0; POINTS], next).collect()
});

/// Stirling's W at each value.
static REMAINDERS: LazyLock<[f64; POINTS]> =
    LazyLock::new(|| VALUES.map(|r| Stirling::at(r).value));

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
#[inline(always)]
pub(super) fn mixing_slopes<T: Real>(a: f64, count: T, mean: T) -> [T; 2] {
    let (before, after) = (Stirling::at(a), Stirling::at(count + a));
    let ratio = Ratio { top: count + a, bottom: mean + a, excess: count - mean, likely_one: true };
    [
        -(after.digamma_gap - before.digamma_gap) - ratio.gamma_deviance(),
        (after.trigamma_gap - before.trigamma_gap)
            + (ratio.excess / ratio.bottom).squared() / ratio.top,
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
    pub fn of_count(count: f64, mean: f64) -> Self {
        Self { sign: 1.0, share: 1.0, count, mean }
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

/// Leaves in `work` the row's loss at each point. The variance `leverage` of its η is added to one
/// over the dispersion, so that the grid does not take an uncertain mean for noise.
#[inline]
pub(super) fn losses(
    response: Response,
    row: &Row<'_>,
    mean: Split,
    leverage: f64,
    work: &mut Work,
) {
    let base = response.loss(row, mean, f64::INFINITY, &mut work.carriers);
    let (losses, is_proportion) = (&mut work.losses, response.is_proportion());
    // Beside a larger loss the terms would cancel to no digits.
    let keeps_digits = base < 1e12;
    if leverage == 0.0 && !is_proportion && keeps_digits {
        return work.instructions.run(KnownMean { losses, base, count: row.y, mean: mean.hits });
    }
    let (count, proportion) =
        ([Term::of_count(row.y, mean.hits)], Term::of_proportion(row.outcome(), mean));
    let (terms, doubt) = match is_proportion {
        true => (&proportion[..], leverage * proportion[0].share * proportion[1].share),
        false => (&count[..], leverage),
    };
    if keeps_digits {
        work.instructions.run(Mixed { losses, base, terms, doubt });
    } else {
        *losses =
            RECIPROCALS.map(|one| response.member(mean, (one + doubt).recip()).surprise(row.y).0);
    }
}

/// Writes each point's loss: `base`, less the gain of the terms.
struct Mixed<'a> {
    losses: &'a mut [f64],
    base: f64,
    terms: &'a [Term],
    doubt: f64,
}

impl Kernel for Mixed<'_> {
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
            loss.store(losses);
        }
    }
}

/// The same for the negative binomial with no doubt, where tables hold what depends on r alone.
struct KnownMean<'a> {
    losses: &'a mut [f64; POINTS],
    base: f64,
    count: f64,
    mean: f64,
}

impl Kernel for KnownMean<'_> {
    type Output = ();
    const REGISTERS: usize = 4;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) {
        let Self { losses, base, count, mean } = self;
        for first in (0..POINTS).step_by(T::LANES) {
            let r = zero.load(&VALUES[first..]);
            let loss = if let Some(rising) = RISING.get(count as usize) {
                let ratio =
                    Ratio { top: r + mean, bottom: r, excess: r.splat(mean), likely_one: false };
                (r + count).fma(ratio.ln(), r.splat(base - mean) - zero.load(&rising[first..]))
            } else {
                let excess = r.splat(count - mean);
                let ratio = Ratio { top: r + count, bottom: r + mean, excess, likely_one: false };
                let remainder = zero.load(&REMAINDERS[first..]) - Stirling::at(ratio.top).value;
                remainder - ratio.poisson_deviance() + base
            };
            loss.store(&mut losses[first..]);
        }
    }
}
