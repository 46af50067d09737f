//! The mean of counts, which every member of the grid shares.

use crate::math::lanes::Real;

/// A mean that keeps its digits: a whole number near it, and the counts' total excess over that.
#[derive(Clone, Copy)]
pub(super) struct Mean {
    pub count: f64,
    pub anchor: f64,
    pub excess: f64,
}

impl Mean {
    pub fn value(self) -> f64 {
        self.anchor + self.excess / self.count
    }

    /// `x` less this mean.
    pub fn gap(self, x: f64) -> f64 {
        (x - self.anchor) - self.excess / self.count
    }

    /// With the default start of the families of counts: half a count with no weight.
    pub fn smoothed(self) -> Self {
        Self { excess: self.excess + 0.5, ..self }
    }

    /// The same mean about another anchor.
    pub fn about(self, anchor: f64) -> Self {
        Self { anchor, excess: self.excess + self.count * (self.anchor - anchor), ..self }
    }

    /// The mean of both.
    pub fn merged(self, other: Self) -> Self {
        let (heavy, light) = if self.count >= other.count { (self, other) } else { (other, self) };
        let excess = heavy.excess + light.about(heavy.anchor).excess;
        let merged = Self { count: heavy.count + light.count, excess, ..heavy };
        merged.about(heavy.anchor + (excess / merged.count.max(1.0)).nearest())
    }

    /// The mean once `rows` have been learnt too.
    pub fn after(self, rows: &[f64]) -> Self {
        let anchor = rows.first().filter(|_| self.count == 0.0).map_or(self.anchor, |&x| x);
        let (mut sums, (groups, rest)) = ([0.0; 8], rows.as_chunks::<8>());
        for group in groups {
            sums.iter_mut().zip(group).for_each(|(sum, x)| *sum += x - anchor);
        }
        let excess = rest.iter().map(|x| x - anchor).chain(sums).sum();
        self.merged(Self { count: rows.len() as f64, anchor, excess })
    }
}
