//! The weight, the mean and the centred scatter of some vectors, as one run of floats.

use super::mean::{self, Mean, Shares};
use super::{scatter, with_scratch};

/// The squares of larger coordinates could overflow when added up.
pub const LARGEST: f64 = 1e145;

/// The layout of such a run in `dim` dimensions.
#[derive(Clone, Copy, Debug)]
pub struct VectorMoments {
    pub dim: usize,
}

impl VectorMoments {
    pub fn len(self) -> usize {
        1 + 2 * self.dim + scatter::len(self.dim)
    }

    #[inline]
    pub fn means(self, moments: &[f64]) -> impl Iterator<Item = Mean> {
        mean::means(&moments[1..1 + 2 * self.dim])
    }

    #[inline]
    pub fn factor(self, moments: &[f64]) -> &[f64] {
        &moments[1 + 2 * self.dim..self.len()]
    }

    #[inline]
    pub fn pivots(self, moments: &[f64]) -> &[f64] {
        &self.factor(moments)[..self.dim]
    }

    pub fn is_valid(self, moments: &[f64]) -> bool {
        self.means(moments).all(|mean| mean.is_within(-LARGEST, LARGEST))
            && self.pivots(moments).iter().all(|&pivot| pivot >= 0.0)
    }

    /// Whether the vectors lie in one hyperplane.
    #[inline]
    pub fn is_flat(self, moments: &[f64]) -> bool {
        self.pivots(moments).contains(&0.0)
    }

    /// Adds a vector of this weight.
    #[inline]
    pub fn add(self, moments: &mut [f64], vector: impl Iterator<Item = Mean>, weight: f64) {
        let shares = Shares::of(moments[0], weight);
        let reduced = moments[0] * shares.other;
        moments[0] += weight;
        let (centre, factor) = moments[1..].split_at_mut(2 * self.dim);
        with_scratch(self.dim, |apart| {
            mean::pool(centre, vector, shares, apart);
            scatter::add(factor, apart, reduced, centre);
        });
    }

    pub fn merge(self, moments: &mut [f64], other: &[f64]) {
        if moments[0] == 0.0 {
            moments[..self.len()].copy_from_slice(&other[..self.len()]);
        } else if other[0] > 0.0 {
            let (centre, factor) = moments[1..].split_at_mut(2 * self.dim);
            with_scratch(self.dim, |v| {
                for (at, (pivot, column)) in
                    scatter::columns(self.factor(other), self.dim).enumerate()
                {
                    v[..at].fill(0.0);
                    v[at] = 1.0;
                    v[at + 1..].copy_from_slice(column);
                    scatter::add(factor, v, pivot, centre);
                }
            });
            self.add(moments, self.means(other), other[0]);
        }
    }

    #[inline]
    pub fn discount(self, moments: &mut [f64], factor: f64) {
        moments[0] *= factor;
        if moments[0] < 1e-300 {
            return moments.fill(0.0);
        }
        for pivot in &mut moments[1 + 2 * self.dim..][..self.dim] {
            *pivot = if *pivot * factor < f64::MIN_POSITIVE { 0.0 } else { *pivot * factor };
        }
    }
}
