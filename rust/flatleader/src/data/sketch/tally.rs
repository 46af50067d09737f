//! The quick facts about a batch of numbers, and the counts of whole ones. NaN is skipped.

use crate::math::lanes::{Instructions, Kernel, Real};

/// Every float beyond this is whole, so that being whole says nothing. Up to twice as much they are
/// one apart, so their low bits count.
pub(crate) const LARGEST_WHOLE: f64 = (1u64 << 52) as f64;

/// Where a batch of numbers lies.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub count: usize,
    pub min: f64,
    pub max: f64,
    /// Whether no finite number has a fraction.
    pub is_whole: bool,
}

impl Extent {
    pub fn of(values: &[f64], instructions: Instructions) -> Self {
        instructions.run(Measure(values))
    }

    /// The comparisons here are all false for NaN.
    #[inline(always)]
    fn in_lanes<T: Real>(zero: T, values: &[f64]) -> Self {
        let (mut count, mut fraction) = (zero, zero);
        let (mut min, mut max) = (zero.splat(f64::INFINITY), zero.splat(f64::NEG_INFINITY));
        for lanes in values.chunks_exact(T::LANES) {
            let x = zero.load(lanes);
            count = count + T::select(x.equals(x), zero.splat(1.0), zero);
            (min, max) = (min.at_most(x), max.at_least(x));
            fraction = fraction.at_least((x - x.nearest()).abs());
        }
        let (min, max) = (-(-min).greatest(), max.greatest());
        Self { count: count.total() as usize, min, max, is_whole: fraction.greatest() == 0.0 }
    }

    /// How many whole numbers from the least on are worth a place in a table.
    pub fn span(&self) -> usize {
        ((self.max - self.min + 1.0) as usize).min(self.count)
    }

    /// The place of a whole number in such a table. It is past the end for NaN.
    #[inline(always)]
    pub fn place(&self, x: f64) -> usize {
        let steps = (x - self.min + LARGEST_WHOLE).to_bits().wrapping_sub(LARGEST_WHOLE.to_bits());
        usize::try_from(steps).unwrap_or(usize::MAX)
    }

    /// The whole `values` that this is the extent of, with their counts. Those within the
    /// [span](Self::span) come once, and any others as often as they occur.
    pub fn tally(&self, values: &[f64]) -> Vec<(f64, f64)> {
        // Neighbours are counted apart, so that a frequent value does not wait for its last count.
        let shift = if 32 * self.span() < values.len() { 2 } else { 0 };
        let (mut counts, mut tally) = (vec![0_usize; self.span() << shift], Vec::new());
        let (span, ways) = (self.span(), 1 << shift);
        for (row, &x) in values.iter().enumerate() {
            match self.place(x) {
                place if place < span => counts[(place << shift) + (row & (ways - 1))] += 1,
                _ if x.is_nan() => {}
                _ => tally.push((x, 1.0)),
            }
        }
        let totals = counts.chunks_exact(ways).map(|own| own.iter().sum::<usize>()).enumerate();
        let seen = totals.filter(|&(_, count)| count > 0);
        tally.extend(seen.map(|(place, count)| (self.min + place as f64, count as f64)));
        tally
    }
}

struct Measure<'a>(&'a [f64]);

impl Kernel for Measure<'_> {
    type Output = Extent;
    const REGISTERS: usize = 2;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) -> Extent {
        let (body, rest) = self.0.split_at(self.0.len() / T::LANES * T::LANES);
        let (body, rest) = (Extent::in_lanes(zero, body), Extent::in_lanes(0.0, rest));
        Extent {
            count: body.count + rest.count,
            min: body.min.min(rest.min),
            max: body.max.max(rest.max),
            is_whole: body.is_whole && rest.is_whole,
        }
    }
}
