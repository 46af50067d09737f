//! A family's plug-in forecast from one estimate, with the family's type erased.

use rand::RngCore;

use crate::family::{Family, Past};
use crate::math::tails::Tails;
use crate::method::strategy::Strategy::Plugin;

pub(crate) trait Member: Send + Sync {
    fn supports(&self, x: &[f64]) -> bool;

    fn loss(&self, x: &[f64]) -> f64;

    /// Writes the loss of each outcome of `width` numbers, or NaN if it is missing or impossible.
    fn losses(&self, rows: &[f64], width: usize, losses: &mut [f64]) {
        for (x, loss) in rows.chunks_exact(width).zip(losses) {
            let is_valid = !x.iter().any(|value| value.is_nan()) && self.supports(x);
            *loss = if is_valid { self.loss(x) } else { f64::NAN };
        }
    }

    fn range(&self) -> Option<[f64; 2]>;

    fn tails(&self, x: &[f64]) -> Option<Tails>;

    fn mean(&self) -> Option<Vec<f64>>;

    fn sample(&self, rng: &mut dyn RngCore) -> Option<Vec<f64>>;
}

pub(super) struct Solved<F: Family> {
    pub family: F,
    pub summary: Vec<f64>,
    pub fit: F::Fit,
}

impl<F: Family<Fit: Send + Sync>> Member for Solved<F> {
    #[inline]
    fn supports(&self, x: &[f64]) -> bool {
        self.family.supports(x)
    }

    #[inline]
    fn loss(&self, x: &[f64]) -> f64 {
        self.family.surprise(Past::of(&self.summary), &self.fit, x).loss + self.family.carrier(x)
    }

    fn range(&self) -> Option<[f64; 2]> {
        self.family.range(&self.fit)
    }

    fn tails(&self, x: &[f64]) -> Option<Tails> {
        self.family.tails(Plugin, Past::of(&self.summary), &self.fit, x)
    }

    fn mean(&self) -> Option<Vec<f64>> {
        self.family.mean(Plugin, Past::of(&self.summary), &self.fit)
    }

    fn sample(&self, rng: &mut dyn RngCore) -> Option<Vec<f64>> {
        self.family.sample(Plugin, Past::of(&self.summary), &self.fit, rng)
    }
}
