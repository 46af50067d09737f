//! One row's loss at each point of the grid of dispersions, a vector at a time.

use std::sync::LazyLock;

use crate::engine::regression::counts::Split;
use crate::engine::regression::dispersion::{POINTS, RECIPROCALS, VALUES};
use crate::engine::regression::learner::Work;
use crate::engine::regression::mixing::{Term, mixing};
use crate::engine::regression::response::{Response, Row};
use crate::math::lanes::{Kernel, Real};
use crate::math::special::{Ratio, Stirling};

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
