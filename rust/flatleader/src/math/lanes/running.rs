//! A total that runs along the lanes, from vector to vector.

use super::{Real, lane_numbers};

/// A total that takes a term for each row, and with forgetting discounts the earlier ones.
#[derive(Clone, Copy)]
pub(crate) struct Running<T> {
    earlier: [T; 4],
    decay: Option<f64>,
}

impl<T: Real> Running<T> {
    /// A total of 1, with no term yet.
    #[inline(always)]
    pub fn new(zero: T, decay: Option<f64>) -> Self {
        let mut total = zero.splat(1.0);
        if let Some(decay) = decay {
            // What it would have been in the lanes before, had it only decayed.
            let powers =
                T::select(lane_numbers(zero).equals(zero), total, zero).running_sums(Some(decay));
            total = powers / powers.last();
        }
        Self { earlier: [total, zero, zero, zero], decay }
    }

    #[inline(always)]
    pub fn times(mut self, factor: f64) -> Self {
        self.earlier[0] = self.earlier[0] * factor;
        self
    }

    /// The total after each of these terms.
    #[inline(always)]
    pub fn add(&mut self, terms: T) -> T {
        terms.running_totals(&mut self.earlier, self.decay)
    }

    /// As [`add`](Self::add), but it returns the total before each.
    #[inline(always)]
    pub fn add_after(&mut self, terms: T) -> T {
        let earlier = self.earlier[0];
        self.add(terms).after(earlier)
    }

    #[inline(always)]
    pub fn total(self) -> f64 {
        self.earlier[0].last().first()
    }
}
