//! A sum over a block.

use super::Real;

/// A wide vector shares a block's terms among its lanes. In a narrow one each lane takes so many
/// that it keeps Kahan's correction, to be as exact.
#[derive(Clone, Copy)]
pub(crate) struct Sum<T> {
    sum: T,
    excess: T,
}

impl<T: Real> Sum<T> {
    #[inline(always)]
    pub fn new(zero: T) -> Self {
        Self { sum: zero, excess: zero }
    }

    #[inline(always)]
    pub fn add(&mut self, term: T) {
        if T::LANES >= 8 {
            self.sum = self.sum + term;
            return;
        }
        let (old, term) = (self.sum, term - self.excess);
        self.sum = old + term;
        self.excess = (self.sum - old) - term;
    }

    /// Adds the terms of every lane to every lane, and returns the sum up to each of them.
    #[inline(always)]
    pub fn running(&mut self, terms: T) -> T {
        let (earlier, sums) = (self.sum, terms.running_sums(None));
        self.add(sums.last());
        earlier + sums
    }

    #[inline(always)]
    pub fn total(self) -> f64 {
        self.sum.total()
    }
}
