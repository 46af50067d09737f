//! The running weights, means and spreads of a few rows, which stay in the nearest cache.

use std::cell::Cell;

use bytemuck::Zeroable;

use crate::family::univariate::moments::Moments;
use crate::math::lanes::Real;

/// The rows between moves of the anchor. In that time a mean falls by at most this factor, and so
/// loses at most three digits to cancellation.
pub(super) const TILE: usize = 512;
/// Where a track's first row lies: at the start of a cache line.
const FIRST: usize = 8;

/// Forgetting: each outcome discounts the earlier ones, but not the fake outcome.
#[derive(Clone, Copy)]
pub(super) struct Forgetting {
    /// With at least the likelihood's least half-life.
    pub decay: f64,
    /// The part of the fake outcome that each step must put back. It has no spread.
    pub top_up: Moments,
}

/// A number for each row of a tile, and one from before it. It is read and written in whole
/// vectors. Whatever fills it uses the widest, so no reader meets an earlier tile's numbers.
#[derive(Zeroable)]
#[repr(align(64))]
pub(super) struct Track([f64; FIRST + TILE]);

impl Track {
    /// The same row, in a form that the compiler needs no test to keep in bounds.
    #[inline(always)]
    fn inside<T: Real>(row: usize) -> usize {
        row & (TILE - T::LANES)
    }

    #[inline(always)]
    pub fn at<T: Real>(&self, zero: T, row: usize) -> T {
        zero.load(&self.0[FIRST + Self::inside::<T>(row)..])
    }

    /// As [`at`](Self::at), one row earlier.
    #[inline(always)]
    pub fn before<T: Real>(&self, zero: T, row: usize) -> T {
        zero.load(&self.0[FIRST - 1 + Self::inside::<T>(row)..])
    }

    #[inline(always)]
    pub fn set<T: Real>(&mut self, row: usize, values: T) {
        values.store(&mut self.0[FIRST + Self::inside::<T>(row)..]);
    }

    #[inline(always)]
    pub fn start(&mut self, value: f64) {
        self.0[FIRST - 1] = value;
    }
}

/// The estimate after each row.
#[derive(Zeroable)]
pub(super) struct Tile {
    pub weights: Track,
    /// The reciprocals of the weights.
    pub shares: Track,
    /// The means, less the anchor.
    pub offsets: [Track; 2],
    pub spreads: [Track; 2],
    /// What each row adds to the first total spread.
    pub growths: Track,
}

thread_local! {
    /// Clearing a new tile would take longer than scoring a short series.
    static SPARE: Cell<Option<Box<Tile>>> = const { Cell::new(None) };
}

impl Tile {
    pub fn take() -> Box<Self> {
        SPARE.try_with(Cell::take).ok().flatten().unwrap_or_else(bytemuck::zeroed_box)
    }

    pub fn put_back(self: Box<Self>) {
        let _ = SPARE.try_with(|spare| spare.set(Some(self)));
    }
}
