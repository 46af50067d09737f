//! Walks a slice a vector at a time, so that one loop body also serves the ragged end.

use std::ops::Range;

use super::{MAX_LANES, Real};

const LANE_NUMBERS: [f64; MAX_LANES] = {
    let (mut numbers, mut lane) = ([0.0; MAX_LANES], 0);
    while lane < MAX_LANES {
        numbers[lane] = lane as f64;
        lane += 1;
    }
    numbers
};

/// 0, 1, 2, … along the lanes.
#[inline(always)]
pub(crate) fn lane_numbers<T: Real>(zero: T) -> T {
    zero.load(&LANE_NUMBERS)
}

/// The position of one vector in slices that all end at the same row.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<T> {
    zero: T,
    at: usize,
    end: usize,
}

/// The vectors that start in `rows`, of slices that end at `end`.
#[inline(always)]
pub(crate) fn cursors<T: Real>(zero: T, rows: Range<usize>, end: usize) -> Cursors<T> {
    Cursors { next: Cursor { zero, at: rows.start, end }, stop: rows.end.min(end) }
}

pub(crate) struct Cursors<T> {
    next: Cursor<T>,
    stop: usize,
}

impl<T: Real> Iterator for Cursors<T> {
    type Item = Cursor<T>;

    #[inline(always)]
    fn next(&mut self) -> Option<Cursor<T>> {
        let cursor = self.next;
        self.next.at += T::LANES;
        if cursor.at < self.stop { Some(cursor) } else { None }
    }
}

impl<T: Real> Cursor<T> {
    #[inline(always)]
    fn is_whole(self) -> bool {
        self.at + T::LANES <= self.end
    }

    /// The first row under it.
    #[inline(always)]
    pub fn row(self) -> usize {
        self.at
    }

    /// The same vector, one row later.
    #[inline(always)]
    pub fn ahead(self) -> Self {
        Self { at: self.at + 1, ..self }
    }

    /// Lanes past the end repeat the last value, so they hold valid numbers.
    #[inline(always)]
    pub fn load(self, values: &[f64]) -> T {
        let values = &values[..self.end];
        if self.is_whole() {
            return self.zero.load(&values[self.at..]);
        }
        std::hint::cold_path();
        self.zero.load_padded(&values[self.at..], values[self.end - 1])
    }

    #[inline(always)]
    pub fn store(self, vector: T, values: &mut [f64]) {
        let values = &mut values[..self.end];
        if self.is_whole() {
            return vector.store(&mut values[self.at..]);
        }
        std::hint::cold_path();
        vector.store_first(&mut values[self.at..]);
    }

    /// Asks for this vector's cache lines in the numbers from `start` on.
    #[inline(always)]
    pub fn prefetch(self, start: *const f64) {
        for line in 0..T::LANES / 8 {
            prefetch(start.wrapping_add(self.at + 8 * line));
        }
    }

    /// `vector` with zeros in the lanes past the end.
    #[inline(always)]
    pub fn live(self, vector: T) -> T {
        if self.is_whole() {
            return vector;
        }
        std::hint::cold_path();
        let left = self.zero.splat((self.end - self.at) as f64);
        T::select(lane_numbers(self.zero).below(left), vector, self.zero)
    }
}

/// Asks for some memory, which need not exist.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint that never faults, and every x86-64 processor has SSE.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(address.cast());
    }
    let _ = address;
}
