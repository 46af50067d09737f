//! A sum over a block.

use super::Real;

/// A vector shares a block's terms among its lanes. A single lane takes them all, so it keeps
/// Kahan's correction to be as exact.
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
        if T::LANES > 1 {
            self.sum = self.sum + term;
            return;
        }
        let (old, term) = (self.sum, term - self.excess);
        self.sum = old + term;
        self.excess = (self.sum - old) - term;
    }

    #[inline(always)]
    pub fn total(self) -> f64 {
        self.sum.total()
    }
}
