//! The mean of one coordinate, to more digits than one float holds.

use crate::math::special::Ratio;

/// `anchor + offset`, where the anchor is the float nearest that sum.
#[derive(Clone, Copy, Debug)]
pub struct Mean {
    anchor: f64,
    offset: f64,
}

/// How the weight is divided between two things that are pooled.
#[derive(Clone, Copy)]
pub struct Shares {
    pub own: f64,
    pub other: f64,
}

impl Shares {
    /// The shares of two weights, which are not both zero.
    #[inline]
    pub fn of(own: f64, other: f64) -> Self {
        Self { own: own / (own + other), other: other / (own + other) }
    }
}

impl Mean {
    #[inline]
    pub fn at(value: f64) -> Self {
        Self { anchor: value, offset: -0.0 }
    }

    #[inline]
    pub fn load(&[anchor, offset]: &[f64; 2]) -> Self {
        Self { anchor, offset }
    }

    #[inline]
    pub fn stored(self) -> [f64; 2] {
        [self.anchor, self.offset]
    }

    /// Whether the anchor is within these bounds, and the offset below its last digit.
    pub fn is_within(self, low: f64, high: f64) -> bool {
        (low..=high).contains(&self.anchor) && self.offset.abs() <= f64::EPSILON * self.anchor.abs()
    }

    #[inline]
    pub fn value(self) -> f64 {
        self.anchor
    }

    /// `self − centre`.
    #[inline]
    pub fn less(self, centre: Self) -> f64 {
        (self.anchor - centre.anchor) + (self.offset - centre.offset)
    }

    /// `self / centre`.
    #[inline]
    pub fn over(self, centre: Self) -> Ratio<f64> {
        Ratio { excess: self.less(centre), ..Ratio::of(self.anchor, centre.anchor) }
    }

    /// The weighted mean of two. It moves from the heavier one, and so at most halfway, which
    /// keeps the relative digits of a mean close to zero.
    #[inline]
    pub fn pooled(self, other: Self, shares: Shares) -> Self {
        let apart = other.less(self);
        let (heavy, pull) =
            if shares.own >= shares.other { (self, shares.other) } else { (other, -shares.own) };
        let moved = heavy.offset + apart * pull;
        let anchor = heavy.anchor + moved;
        // Knuth's two-sum. Left to shrink along a constant stretch, it would turn subnormal.
        let taken = anchor - heavy.anchor;
        let offset = (heavy.anchor - (anchor - taken)) + (moved - taken);
        Self { anchor, offset: if offset.abs() < f64::MIN_POSITIVE { 0.0 } else { offset } }
    }

    /// The pooled mean, and the ratio of each of the two to it.
    #[inline]
    pub fn meet(self, other: Self, shares: Shares) -> (Self, [Ratio<f64>; 2]) {
        let (pooled, apart) = (self.pooled(other, shares), other.less(self));
        let ratio = |end: Self, excess, likely_one| Ratio {
            top: end.anchor,
            bottom: pooled.anchor,
            excess,
            likely_one,
        };
        (
            pooled,
            [ratio(self, -apart * shares.other, true), ratio(other, apart * shares.own, false)],
        )
    }
}

/// The means that these floats store, two for each.
#[inline]
pub fn means(stored: &[f64]) -> impl Iterator<Item = Mean> + Clone {
    stored.as_chunks().0.iter().map(Mean::load)
}

/// The places of those means.
#[inline]
pub fn slots(stored: &mut [f64]) -> &mut [[f64; 2]] {
    stored.as_chunks_mut().0
}

/// A single outcome as a set of means.
#[inline]
pub fn points(x: &[f64]) -> impl Iterator<Item = Mean> + Clone {
    x.iter().copied().map(Mean::at)
}

/// Pools `others` into the stored means, and writes how far they lay from them to `apart`.
#[inline]
pub fn pool(
    stored: &mut [f64],
    others: impl Iterator<Item = Mean>,
    shares: Shares,
    apart: &mut [f64],
) {
    for ((slot, other), apart) in slots(stored).iter_mut().zip(others).zip(apart) {
        let own = Mean::load(slot);
        (*apart, *slot) = (other.less(own), own.pooled(other, shares).stored());
    }
}
