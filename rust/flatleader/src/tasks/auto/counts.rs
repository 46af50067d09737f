//! The members that forecast small counts: Poisson, negative binomial, binomial and hurdle laws.
//! All follow Panjer's recursion, so they advance side by side from one count to the next.

use super::members::dot;
use super::noise::{Centre, Noise, Sums};
use crate::math::lanes::{Instructions, Kernel, Real};
use crate::math::special::{Ratio, exp};

pub(super) const LAWS: usize = 8;
pub(super) type Lanes = [f64; LAWS];

pub(super) const NAMES: [&str; LAWS] = [
    "Poisson",
    "negative binomial",
    "negative binomial",
    "negative binomial",
    "binomial",
    "hurdle",
    "hurdle",
    "hurdle",
];
/// From here on, a lane's law is that of the count less one, given that it is not zero.
const HURDLES: usize = 5;

/// Counts are small enough to walk through while their mean and variance stay below these.
const GREATEST_MEAN: f64 = 64.0;
const GREATEST_DISPERSION: f64 = 200.0;

/// No law has any mass left after this many counts.
const MOST_STEPS: u32 = 1 << 17;

/// A mixture of laws of counts.
#[derive(Clone, Debug)]
pub(super) struct Counts {
    pub weight: Lanes,
    pub mean: f64,
    /// The probability of zero in a hurdle lane.
    zero: [f64; LAWS - HURDLES],
    /// p(0), and p(k + 1) = p(k)·(a + b·k)/(k + 1).
    first: Lanes,
    a: Lanes,
    b: Lanes,
}

impl Counts {
    #[inline]
    pub fn suit(mean: f64, variance: f64) -> bool {
        mean <= GREATEST_MEAN && variance <= GREATEST_DISPERSION * mean
    }

    /// The laws of a row. `nonzero` is a prior share of counts above zero, and its weight.
    #[inline(always)]
    pub fn of_row(
        noise: &Noise,
        weight: Lanes,
        centre: Centre,
        nonzero: [f64; 2],
        on: Instructions,
    ) -> Self {
        let Centre { mean, usual, growth, inflation, .. } = centre;
        let dispersion = |sums: &Sums| noise.variance(sums, mean, usual) / mean;
        let (slow, fast) = (dispersion(&noise.slow), dispersion(&noise.fast));
        let sums = &noise.slow;
        let quadratic =
            1.0 + (slow - 1.0).max(0.0) * (mean * sums.means + 0.1) / (sums.squared_means + 0.1);
        let mut dispersions =
            [1.0 + 1.0 / noise.seen, slow, 1.4 * fast, quadratic, 1.0, 1.0, 1.0, 1.0];
        let mut means = [mean; LAWS];

        // The mean and the dispersion of what a count has above one, if it is not zero.
        let (prior, weight_of_prior) = (0.5 * (slow - 1.0).max(0.1) + mean, 0.5);
        let size = (sums.sizes - sums.nonzero + weight_of_prior * prior)
            / (sums.nonzero + weight_of_prior);
        let spread =
            (sums.squared_sizes - sums.sizes * sums.sizes / sums.nonzero.max(1e-9)).max(0.0);
        let size_dispersion = (spread / size + 2.0 + size) / (sums.nonzero + 2.0);
        let nonzero_share =
            |sums: &Sums| (sums.nonzero + nonzero[0] * nonzero[1]) / (sums.rows + nonzero[1]);
        let mut chance = [0.0, nonzero_share(&noise.fast), nonzero_share(sums)];
        for chance in &mut chance[1..] {
            *chance *= growth / (1.0 + *chance * (growth - 1.0));
        }
        (means[6], means[7]) =
            ((noise.fast.sizes - noise.fast.nonzero + size) / (noise.fast.nonzero + 1.0), size);
        dispersions[HURDLES..].fill(size_dispersion);
        // The first hurdle keeps the mean. In a sparse series the mean moves the chance of a count,
        // and otherwise its size.
        let is_sparse = noise.zeros > 0.3 * noise.seen;
        chance[0] = if is_sparse {
            (mean / (1.0 + size)).min(1.0 - 0.5 / (noise.seen + 1.0))
        } else {
            chance[2].min(mean)
        };
        means[5] = (mean / chance[0] - 1.0).max(1e-4);
        if !is_sparse {
            dispersions[5] = slow - (1.0 - chance[0]) * mean / chance[0];
        }
        for lane in 0..LAWS {
            means[lane] = means[lane].min(8.0 * GREATEST_MEAN);
            dispersions[lane] = (dispersions[lane].max(1.0) * inflation)
                .clamp(1.0 + 1e-6, 5.0 * GREATEST_DISPERSION);
        }
        let trials = noise.greatest.min(1e6).max((1.001 * mean) as i64 as f64 + 1.0);
        dispersions[4] = 1.0 - mean / trials;
        Self::new(weight, &means, &dispersions, chance.map(|chance| 1.0 - chance), on)
    }

    /// The laws of a total over several rows, whose dispersion is in some doubt.
    pub fn of_total(mean: f64, dispersion: f64, on: Instructions) -> Self {
        let dispersions = [1.0 / 1.5, 1.0, 1.5, 1.0, 1.0, 1.0, 1.0, 1.0]
            .map(|factor| (dispersion * factor).max(1.0 + 1e-6));
        Self::new(
            [0.25, 0.5, 0.25, 0.0, 0.0, 0.0, 0.0, 0.0],
            &[mean; LAWS],
            &dispersions,
            [1.0; 3],
            on,
        )
    }

    #[inline(always)]
    fn new(
        weight: Lanes,
        means: &Lanes,
        dispersions: &Lanes,
        zero: [f64; 3],
        on: Instructions,
    ) -> Self {
        let mut counts =
            Self { weight, mean: 0.0, zero, first: [0.0; LAWS], a: [0.0; LAWS], b: [0.0; LAWS] };
        on.run(Start { counts: &mut counts, means, dispersions });
        let mut means = *means;
        for (lane, zero) in (HURDLES..).zip(zero) {
            counts.first[lane] *= 1.0 - zero;
            means[lane] = (1.0 - zero) * (1.0 + means[lane]);
        }
        counts.mean = dot(&weight, &means);
        counts
    }

    /// Each law's probabilities of 0, 1, 2 and so on, until all that is left is negligible.
    #[inline(always)]
    pub fn masses(&self) -> impl Iterator<Item = Lanes> {
        let (mut own, mut delayed, mut count) = (self.first, self.zero, 0.0);
        (0..MOST_STEPS).map_while(
            #[inline(always)]
            move |step| {
                if step % 32 == 31 {
                    let is_falling =
                        (0..LAWS).all(|lane| self.a[lane] + self.b[lane] * count < count);
                    // Subnormal numbers are slow.
                    own = own.map(|mass| if is_falling && mass < 1e-150 { 0.0 } else { mass });
                    if is_falling && dot(&self.weight, &own) < 1e-40 {
                        return None;
                    }
                }
                let mut masses = own;
                masses[HURDLES..].swap_with_slice(&mut delayed);
                let unit = 1.0 / (count + 1.0);
                for (lane, mass) in own.iter_mut().enumerate() {
                    let ratio = (self.a[lane] + self.b[lane] * count) * unit;
                    *mass *= if ratio > 0.0 { ratio } else { 0.0 };
                }
                count += 1.0;
                Some(masses)
            },
        )
    }

    /// Each law's probability of `x`.
    #[inline(always)]
    pub fn masses_at(&self, x: f64) -> Lanes {
        let mut masses = self.masses();
        for _ in 0..x as usize {
            if masses.next().is_none() {
                return Lanes::default();
            }
        }
        masses.next().unwrap_or_default()
    }

    /// P(X ≤ x) and P(X ≥ x).
    pub fn tails(&self, x: f64) -> [f64; 2] {
        let mut masses = self.masses().map(|masses| dot(&self.weight, &masses));
        let below: f64 = masses.by_ref().take(x as usize).sum();
        let own = masses.next().unwrap_or(0.0);
        if below < 0.999 {
            return [below + own, 1.0 - below];
        }
        let mut upper = own;
        for mass in masses {
            upper += mass;
            if mass < 1e-15 * upper {
                break;
            }
        }
        [below + own, upper]
    }
}

struct Start<'a> {
    counts: &'a mut Counts,
    means: &'a Lanes,
    dispersions: &'a Lanes,
}

impl Kernel for Start<'_> {
    type Output = ();

    #[inline(always)]
    fn run<T: Real>(self, zero: T) {
        for lane in (0..LAWS).step_by(T::LANES) {
            let (mean, dispersion) =
                (zero.load(&self.means[lane..]), zero.load(&self.dispersions[lane..]));
            let (inverse, excess) = (dispersion.inverse(), dispersion - 1.0);
            let log = Ratio::of(dispersion, zero.splat(1.0)).ln();
            exp(-mean * log / excess).store(&mut self.counts.first[lane..]);
            (mean * inverse).store(&mut self.counts.a[lane..]);
            (excess * inverse).store(&mut self.counts.b[lane..]);
        }
    }
}
