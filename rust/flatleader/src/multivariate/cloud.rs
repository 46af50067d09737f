//! The weight, the mean and the centred scatter of some vectors, as one run of floats.

use super::mean::{self, Mean, Shares};
use super::{scatter, with_scratch};

/// The squares of larger coordinates could overflow when added up.
pub const LARGEST: f64 = 1e145;

/// The layout of such a run in `dim` dimensions.
#[derive(Clone, Copy, Debug)]
pub struct Cloud {
    pub dim: usize,
}

impl Cloud {
    pub fn len(self) -> usize {
        1 + 2 * self.dim + scatter::len(self.dim)
    }

    #[inline]
    pub fn means(self, cloud: &[f64]) -> impl Iterator<Item = Mean> {
        mean::means(&cloud[1..1 + 2 * self.dim])
    }

    #[inline]
    pub fn factor(self, cloud: &[f64]) -> &[f64] {
        &cloud[1 + 2 * self.dim..self.len()]
    }

    #[inline]
    pub fn pivots(self, cloud: &[f64]) -> &[f64] {
        &self.factor(cloud)[..self.dim]
    }

    pub fn is_valid(self, cloud: &[f64]) -> bool {
        self.means(cloud).all(|mean| mean.is_within(-LARGEST, LARGEST))
            && self.pivots(cloud).iter().all(|&pivot| pivot >= 0.0)
    }

    /// Whether the vectors lie in one hyperplane.
    #[inline]
    pub fn is_flat(self, cloud: &[f64]) -> bool {
        self.pivots(cloud).contains(&0.0)
    }

    /// Adds a vector of this weight.
    #[inline]
    pub fn add(self, cloud: &mut [f64], vector: impl Iterator<Item = Mean>, weight: f64) {
        let shares = Shares::of(cloud[0], weight);
        let reduced = cloud[0] * shares.other;
        cloud[0] += weight;
        let (centre, factor) = cloud[1..].split_at_mut(2 * self.dim);
        with_scratch(self.dim, |apart| {
            mean::pool(centre, vector, shares, apart);
            scatter::add(factor, apart, reduced, centre);
        });
    }

    pub fn merge(self, cloud: &mut [f64], other: &[f64]) {
        if cloud[0] == 0.0 {
            cloud[..self.len()].copy_from_slice(&other[..self.len()]);
        } else if other[0] > 0.0 {
            let (centre, factor) = cloud[1..].split_at_mut(2 * self.dim);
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
            self.add(cloud, self.means(other), other[0]);
        }
    }

    #[inline]
    pub fn discount(self, cloud: &mut [f64], factor: f64) {
        cloud[0] *= factor;
        if cloud[0] < 1e-300 {
            return cloud.fill(0.0);
        }
        for pivot in &mut cloud[1 + 2 * self.dim..][..self.dim] {
            *pivot = if *pivot * factor < f64::MIN_POSITIVE { 0.0 } else { *pivot * factor };
        }
    }
}
