//! Histograms of the earlier tail probabilities, which [reshape](super::reshape) a forecast.

use crate::math::lanes::{Instructions, Kernel, Real, cursors};
use crate::math::special::{Ratio, exp};

pub(super) const BINS: usize = 16;

/// Finer towards the ends, where families differ most.
const EDGES: [f64; BINS + 1] = [
    0.0, 0.002, 0.01, 0.03, 0.075, 0.15, 0.25, 0.375, 0.5, 0.625, 0.75, 0.85, 0.925, 0.97, 0.99,
    0.998, 1.0,
];

/// The cell of each bin in each histogram. Few cells learn fast, and many learn more. The first
/// two are symmetric, for peaks and tails; the others also see skew and several modes.
const CELLS: [[usize; BINS]; FORECASTS] = [
    [0, 0, 0, 1, 1, 1, 2, 2, 2, 2, 1, 1, 1, 0, 0, 0],
    [0, 1, 2, 3, 4, 5, 6, 7, 7, 6, 5, 4, 3, 2, 1, 0],
    [0, 0, 0, 1, 1, 1, 2, 2, 3, 3, 4, 4, 4, 5, 5, 5],
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15],
];

/// The number of uniform outcomes that each histogram starts with.
const PRIORS: [f64; FORECASTS] = [6.0, 16.0, 12.0, 32.0];

pub(super) const FORECASTS: usize = 4;

/// One over the width of each cell in each histogram.
const PER_WIDTH: [[f64; BINS]; FORECASTS] = {
    let (mut widths, mut index) = ([[0.0; BINS]; FORECASTS], 0);
    while index < FORECASTS * BINS {
        let (histogram, bin) = (index / BINS, index % BINS);
        widths[histogram][CELLS[histogram][bin]] += EDGES[bin + 1] - EDGES[bin];
        index += 1;
    }
    while index > 0 {
        index -= 1;
        widths[index / BINS][index % BINS] = 1.0 / widths[index / BINS][index % BINS];
    }
    widths
};

/// Given the log tails and the losses, writes the losses under each histogram, and fills the bins.
/// The tails are used up.
pub(super) fn bend<'a>(
    counts: &mut [f64],
    (lower, upper): (&mut [f64], &mut [f64]),
    losses: &[f64],
    bent: &mut [(&'a str, &'a mut [f64])],
    on: Instructions,
) {
    on.run(Intervals { lower, upper });
    on.run(Heights { counts, lower, upper, losses, bent });
    for ((_, column), prior) in bent.iter_mut().zip(PRIORS) {
        on.run(Bend { column, prior, seen: lower, losses });
    }
}

/// Replaces the tails by where each row's interval starts, and by one over its length.
struct Intervals<'a> {
    lower: &'a mut [f64],
    upper: &'a mut [f64],
}

impl Kernel for Intervals<'_> {
    type Output = ();
    const REGISTERS: usize = 4;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) {
        for at in cursors(zero, 0..self.lower.len(), self.lower.len()) {
            let high = exp(at.load(self.lower));
            let low = (-exp(at.load(self.upper)) + 1.0).at_most(high);
            at.store(low, self.lower);
            at.store((high - low).at_least(zero.splat(1e-300)).inverse(), self.upper);
        }
    }
}

/// Writes each histogram's height over each interval, and in `lower` the number of earlier ones.
struct Heights<'a, 'b> {
    counts: &'a mut [f64],
    lower: &'a mut [f64],
    upper: &'a [f64],
    losses: &'a [f64],
    bent: &'a mut [(&'b str, &'b mut [f64])],
}

impl Kernel for Heights<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<T: Real>(self, zero: T) {
        let Self { counts, lower, upper, losses, bent } = self;
        let (rows, one) = (losses.len(), zero.splat(1.0));
        let mut filled = [zero; BINS];
        for (filled, &count) in filled.iter_mut().zip(&*counts) {
            *filled = zero.splat(count);
        }
        for at in cursors(zero, 0..rows, rows) {
            let (low, per_length, loss) = (at.load(lower), at.load(upper), at.load(losses));
            let whole = at.live(T::select(loss.equals(loss), one, zero));
            let (mut shares, mut before, mut below, mut seen) = (filled, filled, zero, zero);
            for bin in 0..BINS {
                let part = ((-low + EDGES[bin + 1]) * per_length).at_least(zero);
                let part =
                    if bin == BINS - 1 { whole } else { T::select(part.below(whole), part, whole) };
                (shares[bin], below) = (part - below, part);
                let after = filled[bin] + shares[bin].running_sums(None);
                (before[bin], filled[bin]) = (after - shares[bin], after.last());
                seen = seen + before[bin];
            }
            at.store(height::<T, 0>(&shares, &before), bent[0].1);
            at.store(height::<T, 1>(&shares, &before), bent[1].1);
            at.store(height::<T, 2>(&shares, &before), bent[2].1);
            at.store(height::<T, 3>(&shares, &before), bent[3].1);
            at.store(seen, lower);
        }
        counts.iter_mut().zip(filled).for_each(|(count, filled)| *count = filled.first());
    }
}

/// Turns the heights of a histogram into the losses under it.
struct Bend<'a> {
    column: &'a mut [f64],
    prior: f64,
    seen: &'a [f64],
    losses: &'a [f64],
}

impl Kernel for Bend<'_> {
    type Output = ();
    const REGISTERS: usize = 4;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) {
        let Self { column, prior, seen, losses } = self;
        for at in cursors(zero, 0..losses.len(), losses.len()) {
            let bend = Ratio::of(at.load(column) + prior, at.load(seen) + prior).ln();
            at.store(at.load(losses) - bend, column);
        }
    }
}

/// The mean height of a histogram of these counts, over an interval with these shares in the bins.
#[inline(always)]
fn height<T: Real, const HISTOGRAM: usize>(shares: &[T; BINS], counts: &[T; BINS]) -> T {
    // Adding −0 changes nothing, so the compiler drops it.
    let nothing = shares[0].splat(-0.0);
    let (mut own, mut filled, mut mean) = ([nothing; BINS], [nothing; BINS], nothing);
    for (bin, &cell) in CELLS[HISTOGRAM].iter().enumerate() {
        (own[cell], filled[cell]) = (own[cell] + shares[bin], filled[cell] + counts[bin]);
    }
    for (cell, &per_width) in PER_WIDTH[HISTOGRAM].iter().enumerate() {
        if per_width.is_finite() {
            mean = own[cell].fma(filled[cell] * per_width, mean);
        }
    }
    mean
}
