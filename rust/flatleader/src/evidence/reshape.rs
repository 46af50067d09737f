//! Forecasts that belong to no family.
//!
//! If a forecast p with distribution function F is right, F(x) is uniform. So for any density g on
//! the unit interval, p(x)·g(F(x)) is a forecast too, and a histogram of the earlier F(x) learns
//! whatever shape p lacks. A count covers the interval from F(x − 1) to F(x), and gets the mean of
//! g over that.

use crate::engine::state::MOST_COUNTED;

const BINS: usize = 16;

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

/// The state is the number of outcomes in each bin.
pub(super) const STATE_LEN: usize = BINS;

pub(super) fn is_state(counts: &[f64]) -> bool {
    counts.iter().all(|count| (0.0..=MOST_COUNTED).contains(count))
}

/// Each bin's share of the interval from `low` to `high`.
fn shares(low: f64, high: f64) -> impl Iterator<Item = (usize, f64)> + Clone {
    let bin_of = |u: f64| EDGES[1..BINS].iter().filter(|&&edge| edge <= u).count();
    let (first, last) = (bin_of(low.min(high)), bin_of(high));
    (first..=last).map(move |bin| {
        let overlap = high.min(EDGES[bin + 1]) - low.max(EDGES[bin]);
        (bin, if first == last { 1.0 } else { overlap / (high - low) })
    })
}

/// Given the log tails and a first column of `losses`, writes a further column for each histogram.
pub(super) fn feed(counts: &mut [f64], (lower, upper): (&[f64], &[f64]), losses: &mut [f64]) {
    let rows = lower.len();
    let widths = CELLS.map(|cells| {
        let mut widths = [0.0; BINS];
        (0..BINS).for_each(|bin| widths[cells[bin]] += EDGES[bin + 1] - EDGES[bin]);
        widths
    });
    let mut filled = CELLS.map(|cells| {
        let mut filled = [0.0; BINS];
        (0..BINS).for_each(|bin| filled[cells[bin]] += counts[bin]);
        filled
    });
    let mut seen: f64 = counts.iter().sum();

    for row in 0..rows {
        let loss = losses[row];
        if loss.is_nan() {
            continue;
        }
        let shares = shares(1.0 - upper[row].exp(), lower[row].exp());
        for (index, (cells, prior)) in CELLS.iter().zip(PRIORS).enumerate() {
            let height = |cell: usize| filled[index][cell] / widths[index][cell] + prior;
            let mean: f64 = shares.clone().map(|(bin, share)| share * height(cells[bin])).sum();
            losses[(index + 1) * rows + row] = loss - (mean / (seen + prior)).ln();
        }
        for (bin, share) in shares {
            counts[bin] += share;
            filled.iter_mut().zip(&CELLS).for_each(|(filled, cells)| filled[cells[bin]] += share);
        }
        seen += 1.0;
    }
}
