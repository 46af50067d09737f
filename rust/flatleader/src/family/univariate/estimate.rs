//! An estimate, and the step that one outcome makes it take.

use crate::math::lanes::Real;
use crate::math::special::Ratio;

/// A value of the statistic, held as a sum so that differences keep their digits: a mean of 10⁹
/// is known to far better than the 10⁻⁷ of one float. Most families use the first axis only.
#[derive(Clone, Copy, Debug)]
pub struct Point<T> {
    pub(crate) anchor: [T; 2],
    pub(crate) offset: [T; 2],
}

impl<T: Real> Point<T> {
    /// The point `y`.
    #[inline(always)]
    pub fn at(y: [T; 2]) -> Self {
        // Adding −0 changes nothing, so the compiler drops it.
        Self { anchor: y, offset: [y[0].splat(-0.0); 2] }
    }

    /// The value on the first axis.
    #[inline(always)]
    pub fn value(self) -> T {
        self.anchor[0] + self.offset[0]
    }

    /// The value on the second axis.
    #[inline(always)]
    pub fn second(self) -> T {
        self.anchor[1] + self.offset[1]
    }

    /// `limit − value`.
    #[inline(always)]
    pub fn short_of(self, limit: f64) -> T {
        (-self.anchor[0] + limit) - self.offset[0]
    }

    /// How this point lies relative to `centre`.
    #[inline(always)]
    pub fn from(self, centre: Self) -> Gap<T> {
        let delta = [
            (self.anchor[0] - centre.anchor[0]) + (self.offset[0] - centre.offset[0]),
            (self.anchor[1] - centre.anchor[1]) + (self.offset[1] - centre.offset[1]),
        ];
        Gap { point: self, centre, delta, is_step: false }
    }

    #[inline(always)]
    pub(crate) fn moved(self, by: [T; 2]) -> Self {
        Self { offset: [self.offset[0] + by[0], self.offset[1] + by[1]], ..self }
    }
}

#[inline(always)]
pub(crate) fn scaled<T: Real>(pair: [T; 2], factor: T) -> [T; 2] {
    [pair[0] * factor, pair[1] * factor]
}

/// A point seen from a centre.
#[derive(Clone, Copy, Debug)]
pub struct Gap<T> {
    /// The point.
    pub point: Point<T>,
    /// The centre.
    pub centre: Point<T>,
    /// `point − centre` on each axis, to full relative accuracy.
    pub delta: [T; 2],
    /// Whether this is a step of the mean, and so usually tiny.
    pub is_step: bool,
}

impl<T: Real> Gap<T> {
    /// `point / centre`.
    #[inline(always)]
    pub fn ratio(self) -> Ratio<T> {
        let (top, bottom) = (self.point.value(), self.centre.value());
        Ratio { top, bottom, excess: self.delta[0], likely_one: self.is_step }
    }

    /// `(limit − point) / (limit − centre)`.
    #[inline(always)]
    pub fn mirrored(self, limit: f64) -> Ratio<T> {
        let (top, bottom) = (self.point.short_of(limit), self.centre.short_of(limit));
        Ratio { top, bottom, excess: -self.delta[0], likely_one: self.is_step }
    }

    #[inline(always)]
    fn reversed(self) -> Self {
        let delta = [-self.delta[0], -self.delta[1]];
        Self { point: self.centre, centre: self.point, delta, ..self }
    }

    /// The two ends of this gap, seen from `mean`, which lies between them: the centre has the
    /// share `centre_share` of the weight, and the point has the rest, `point_share`.
    #[inline(always)]
    pub(crate) fn split(self, mean: Point<T>, centre_share: T, point_share: T) -> [Self; 2] {
        let (back, on) = (scaled(self.delta, point_share), scaled(self.delta, centre_share));
        [
            Self { point: self.centre, centre: mean, delta: [-back[0], -back[1]], is_step: true },
            Self { point: self.point, centre: mean, delta: on, is_step: false },
        ]
    }
}

/// What a forecast is made from.
#[derive(Clone, Copy, Debug)]
pub struct Estimate<T> {
    /// N = n₀ + n.
    pub weight: T,
    /// The mean of the statistic.
    pub mean: Point<T>,
    /// The mean of each [deviance](super::Likelihood::deviance) from it.
    pub spread: [T; 2],
}

/// One estimate seen from a neighbouring one.
#[derive(Clone, Copy, Debug)]
pub struct Shift<T> {
    /// The means.
    pub mean: Gap<T>,
    /// The ratio of the first spreads.
    pub spread: Ratio<T>,
}

/// The estimates before and after an outcome.
#[derive(Clone, Copy, Debug)]
pub struct Step<T> {
    /// The estimate that forecasts the outcome.
    pub before: Estimate<T>,
    /// The estimate that has learnt it.
    pub after: Estimate<T>,
    /// The outcome's statistic, seen from the mean before.
    pub outcome: Gap<T>,
    /// The reciprocal of the weight after.
    pub(crate) share: T,
    /// How much the first total spread grew.
    pub(crate) growth: T,
}

impl<T: Real> Step<T> {
    /// The outcome's statistic, seen from the mean after.
    #[inline(always)]
    pub fn outcome_after(&self) -> Gap<T> {
        self.outcome.split(self.after.mean, self.before.weight * self.share, self.share)[1]
    }

    /// The estimate after, seen from the one before.
    #[inline(always)]
    pub fn forward(&self) -> Shift<T> {
        let Self { before, after, share, .. } = *self;
        let delta = scaled(self.outcome.delta, share);
        let excess = (self.growth - before.spread[0]) * share;
        Shift {
            mean: Gap { point: after.mean, centre: before.mean, delta, is_step: true },
            spread: Ratio {
                top: after.spread[0],
                bottom: before.spread[0],
                excess,
                likely_one: true,
            },
        }
    }

    /// The estimate before, seen from the one after.
    #[inline(always)]
    pub fn backward(&self) -> Shift<T> {
        let Shift { mean, spread } = self.forward();
        let spread =
            Ratio { top: spread.bottom, bottom: spread.top, excess: -spread.excess, ..spread };
        Shift { mean: mean.reversed(), spread }
    }
}
