//! A histogram of where the outcomes fell in their own forecasts. It moves later forecasts towards
//! the shape that the series really has.

use bytemuck::{Pod, Zeroable};

const BINS: usize = 16;
/// How much of a count lasts a row.
const KEEP: f64 = 0.9997;
/// The histogram starts as if this many outcomes had fallen just as forecast.
const PRIOR_ROWS: f64 = 150.0;

/// The edges of the bins of one side, as tail probabilities.
const EDGES: [f64; BINS + 1] = [
    0.0, 1e-4, 1e-3, 0.004, 0.01, 0.02, 0.035, 0.055, 0.08, 0.115, 0.155, 0.2, 0.255, 0.315, 0.38,
    0.445, 0.5,
];

/// The discounted counts of the lower side's bins and of the upper side's.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Histogram {
    counts: [[f64; BINS]; 2],
    total: f64,
}

/// The probability of each bin under the calibrated forecast.
#[derive(Clone, Copy, Debug)]
pub(super) struct Calibration {
    histogram: Histogram,
    /// What a count adds, and the share that is left as it was.
    unit: f64,
    flat: f64,
}

/// An outcome's place in a forecast: P(X < x), P(X > x) and P(X = x).
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub beyond: [f64; 2],
    pub own: f64,
}

impl Place {
    /// Calls `visit` with the side, the bin and the share of the outcome that lies in it.
    #[inline]
    fn split(self, mut visit: impl FnMut(usize, usize, f64)) {
        let side = usize::from(self.beyond[1] < self.beyond[0]);
        if self.own <= 1e-9 * self.beyond[side] {
            return visit(side, bin(self.beyond[side]), 1.0);
        }
        for (side, from) in self.beyond.into_iter().enumerate() {
            let (mut bin, to) = (bin(from), from + self.own);
            while bin < BINS && EDGES[bin] < to && from < 0.5 {
                visit(side, bin, (to.min(EDGES[bin + 1]) - from.max(EDGES[bin])) / self.own);
                bin += 1;
            }
        }
    }
}

#[inline]
fn bin(tail: f64) -> usize {
    EDGES[1..BINS].iter().map(|&edge| usize::from(edge <= tail)).sum()
}

impl Histogram {
    #[inline(always)]
    pub fn learn(&mut self, place: Place) {
        self.counts.as_flattened_mut().iter_mut().for_each(|count| *count *= KEEP);
        self.total *= KEEP;
        place.split(|side, bin, share| {
            self.counts[side][bin] += share;
            self.total += share;
        });
    }

    /// `trust` is 1 for the next row, and less for rows whose errors will have another shape.
    #[inline]
    pub fn calibration(&self, trust: f64) -> Calibration {
        let unit = trust / (self.total + PRIOR_ROWS);
        Calibration { histogram: *self, unit, flat: 1.0 - unit * self.total }
    }
}

impl Calibration {
    #[inline]
    fn height(&self, side: usize, bin: usize) -> f64 {
        self.flat + self.unit * self.histogram.counts[side][bin] / (EDGES[bin + 1] - EDGES[bin])
    }

    /// What multiplies the density or the probability of an outcome.
    #[inline]
    pub fn factor(&self, place: Place) -> f64 {
        let mut factor = 0.0;
        place.split(|side, bin, share| factor += share * self.height(side, bin));
        factor
    }

    /// The calibrated P(X ≤ x) and P(X > x), from the plain ones, and their slope.
    pub fn calibrate(&self, tails: [f64; 2]) -> [f64; 3] {
        let side = usize::from(tails[1] < tails[0]);
        let bin = bin(tails[side]);
        let before: f64 = self.histogram.counts[side][..bin].iter().sum();
        let height = self.height(side, bin);
        let far = self.unit * before + self.flat * EDGES[bin] + (tails[side] - EDGES[bin]) * height;
        if side == 0 { [far, 1.0 - far, height] } else { [1.0 - far, far, height] }
    }
}
