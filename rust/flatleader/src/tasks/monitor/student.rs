//! A tail for the innovations from all their sizes, which a young series has too few peaks for.
//!
//! It is Student's. Geary's ratio, the mean square over the squared mean size, tells its degrees of
//! freedom, with a margin that shrinks as the rows come. Heavy tails are left to the peaks.

use bytemuck::{Pod, Zeroable};

use super::average::{clip, follow};
use super::peaks::MEMORY;

/// The ratio of a normal distribution.
const NORMAL_RATIO: f64 = std::f64::consts::FRAC_PI_2;
/// Far out, the tail of one side is about e^−this · (1 + t²/ν)^(−ν/2), for ν from 2 to 10.
const BASE_RARITY: f64 = 1.7;
const MOST_FREEDOM: f64 = 9.0;
/// Fewer rows of a heavy tail too often look light.
const LEAST_ROWS: f64 = 64.0;
/// It is fitted anew after this many rows, and after eight times as many once it is settled.
const REFIT: u64 = 8;
const SETTLED_ROWS: f64 = 256.0;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct StudentTail {
    rows: f64,
    /// The means of the sizes, of their squares, and of those with the signs of the innovations.
    moments: [f64; 3],
    /// ν, or 0 while there is no fit, and the scale times √ν.
    freedom: f64,
    width: f64,
    bound: f64,
}

impl StudentTail {
    /// The size at which it raises an alarm.
    #[inline]
    pub fn bound(&self) -> f64 {
        if self.freedom > 0.0 { self.bound } else { f64::INFINITY }
    }

    /// −log of the chance per row of an innovation this far to one side, or 0 for an ordinary one.
    #[inline]
    pub fn rarity(&self, size: f64) -> f64 {
        if size <= self.width || self.freedom == 0.0 {
            return 0.0;
        }
        BASE_RARITY + 0.5 * self.freedom * (size / self.width).powi(2).ln_1p()
    }

    /// The inverse of [`rarity`](Self::rarity).
    pub fn level(&self, rarity: f64) -> f64 {
        if self.freedom == 0.0 {
            return f64::INFINITY;
        }
        self.width * (2.0 * (rarity - BASE_RARITY) / self.freedom).exp_m1().max(1.0).sqrt()
    }

    /// `coarseness` is the step that sizes are recorded in, and `alarm` the rarity of the bound.
    /// Returns whether it was fitted anew.
    #[inline(always)]
    pub fn learn(&mut self, innovation: f64, coarseness: f64, alarm: f64) -> bool {
        let size = clip(innovation.abs(), 0.0, self.bound());
        self.rows += 1.0;
        follow(&mut self.moments[0], size, self.rows, MEMORY / 5.0);
        follow(&mut self.moments[1], size * size, self.rows, MEMORY / 5.0);
        follow(&mut self.moments[2], (size * size).copysign(innovation), self.rows, MEMORY / 5.0);
        let is_due = (self.rows as u64).is_multiple_of(if self.rows < SETTLED_ROWS {
            REFIT
        } else {
            8 * REFIT
        });
        if is_due {
            self.fit(coarseness, alarm);
        }
        is_due
    }

    fn fit(&mut self, coarseness: f64, alarm: f64) {
        let ([size, square, signed], error) = (self.moments, self.rows.sqrt().recip());
        let excess = (square / (size * size + 1e-300) - NORMAL_RATIO).max(-0.1);
        // The long side of a skewed sample is heavier than it looks. 2.6 is 1.5 standard errors.
        let skew = (signed.abs() / (square + 1e-300) - 2.6 * error).max(0.0);
        // 1/ν grows by about half the excess. It is overstated, as one sample may look light by chance.
        let shape = (0.7 * (excess + error) + 3.0 * skew).max(MOST_FREEDOM.recip());
        // A young series that has not moved yet may only be sparse.
        let is_known = self.rows >= if size > 0.0 { LEAST_ROWS } else { SETTLED_ROWS };
        self.freedom = if shape < 0.5 && is_known { shape.recip() } else { 0.0 };
        // The mean size of Student's t is about 0.8/(1 − 0.8/ν) scales.
        self.width = (size * (1.25 - shape.min(0.5)) + 0.3 * coarseness) * self.freedom.sqrt();
        self.bound = self.level(alarm).min(f64::MAX);
    }
}
