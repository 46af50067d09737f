//! The few facts about a series that say which families suit it.

use serde::{Deserialize, Serialize};

use crate::lanes::{Instructions, Kernel, Real};

/// Every float beyond this is whole, so that being whole says nothing.
const LARGEST_WHOLE: f64 = (1u64 << 53) as f64;

/// The few facts about a series that say which families suit it. None depends on the order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// How many numbers are not missing.
    pub count: u64,
    /// How many are missing.
    pub missing: u64,
    /// The least number, or the finite one nearest to it.
    pub min: f64,
    /// The greatest number, or the finite one nearest to it.
    pub max: f64,
    /// Whether every number is whole, and within ±2⁵³.
    pub is_whole: bool,
    /// The distinct numbers in rising order, with their counts, if they are finite and there are
    /// no more than [`MOST_DISTINCT`](Self::MOST_DISTINCT).
    pub tally: Option<Vec<(f64, u64)>>,
}

impl Default for Profile {
    fn default() -> Self {
        let tally = Some(Vec::new());
        Self { count: 0, missing: 0, min: f64::MAX, max: f64::MIN, is_whole: true, tally }
    }
}

impl Profile {
    /// The most distinct numbers that are tallied.
    pub const MOST_DISTINCT: usize = 32;

    pub(super) fn of(values: &[f64], instructions: Instructions) -> Self {
        let Extent { count, min, max, fraction } = instructions.run(Measure(values));
        let mut tally = (min > f64::NEG_INFINITY && max < f64::INFINITY).then(Vec::new);
        add(&mut tally, values.iter().filter(|x| !x.is_nan()).map(|&x| (x + 0.0, 1)));
        Self {
            count: count as u64,
            missing: values.len() as u64 - count as u64,
            min: min.clamp(f64::MIN, f64::MAX),
            max: max.clamp(f64::MIN, f64::MAX),
            is_whole: fraction == 0.0 && -LARGEST_WHOLE <= min && max <= LARGEST_WHOLE,
            tally,
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.missing += other.missing;
        (self.min, self.max) = (self.min.min(other.min), self.max.max(other.max));
        self.is_whole &= other.is_whole;
        match &other.tally {
            Some(counts) => add(&mut self.tally, counts.iter().copied()),
            None => self.tally = None,
        }
    }
}

/// Adds counts to a tally, and gives it up at the first distinct number too many.
fn add(tally: &mut Option<Vec<(f64, u64)>>, counts: impl Iterator<Item = (f64, u64)>) {
    let Some(entries) = tally else { return };
    for (x, count) in counts {
        let index = entries.partition_point(|&(value, _)| value < x);
        if entries.get(index).is_some_and(|&(value, _)| value == x) {
            entries[index].1 += count;
        } else if entries.len() < Profile::MOST_DISTINCT {
            entries.insert(index, (x, count));
        } else {
            return *tally = None;
        }
    }
}

/// The comparisons here are all false for NaN, which is how missing values are skipped.
struct Extent<T> {
    count: T,
    min: T,
    max: T,
    /// The greatest distance to a whole number.
    fraction: T,
}

impl<T: Real> Extent<T> {
    #[inline(always)]
    fn of(zero: T, values: &[f64]) -> Extent<f64> {
        let (mut count, mut fraction) = (zero, zero);
        let (mut min, mut max) = (zero.splat(f64::INFINITY), zero.splat(f64::NEG_INFINITY));
        for lanes in values.chunks_exact(T::LANES) {
            let x = zero.load(lanes);
            count = count + T::select(x.equals(x), zero.splat(1.0), zero);
            (min, max) = (min.at_most(x), max.at_least(x));
            fraction = fraction.at_least((x - x.nearest()).abs());
        }
        let (min, max) = (-(-min).greatest(), max.greatest());
        Extent { count: count.total(), min, max, fraction: fraction.greatest() }
    }
}

struct Measure<'a>(&'a [f64]);

impl Kernel for Measure<'_> {
    type Output = Extent<f64>;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) -> Extent<f64> {
        let (body, rest) = self.0.split_at(self.0.len() / T::LANES * T::LANES);
        let (body, rest) = (Extent::of(zero, body), Extent::of(0.0, rest));
        Extent {
            count: body.count + rest.count,
            min: body.min.min(rest.min),
            max: body.max.max(rest.max),
            fraction: body.fraction.max(rest.fraction),
        }
    }
}
