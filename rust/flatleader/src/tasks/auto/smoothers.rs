//! How the members of the mean forecast a row, and move on without one.

use bytemuck::{Pod, Zeroable};

use super::members::{Lanes, MEMBERS, Members};
use crate::math::lanes::{Instructions, Kernel, Real};

/// The part of the state that moves on when no row is seen.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Smoothers {
    pub level: Lanes,
    pub trend: Lanes,
    /// The last two errors of the level and the trend alone.
    pub errors: [Lanes; 2],
}

/// What a row's season, size and covariates do to a level.
#[derive(Clone, Copy, Debug)]
pub(super) struct Adjustment {
    /// Multiplies every member's forecast, and then `offset` is added.
    pub factor: f64,
    pub offset: f64,
    /// What `factor` has been of late.
    pub usual_factor: f64,
    pub shift: f64,
    pub gain: f64,
    /// The least and the greatest mean.
    pub range: [f64; 2],
}

impl Adjustment {
    pub const PLAIN: Self = Self {
        factor: 1.0,
        usual_factor: 1.0,
        offset: 0.0,
        shift: 0.0,
        gain: 0.0,
        range: [f64::NEG_INFINITY, f64::INFINITY],
    };
}

/// The members' weights, and their autoregressive coefficients.
#[derive(Clone, Copy, Default)]
pub(super) struct Weighting {
    pub weight: Lanes,
    pub memory: [Lanes; 2],
}

impl Smoothers {
    /// Starts from the first outcome, beside `weight` outcomes at `level`.
    pub fn begin(
        &mut self,
        members: &Members,
        adjustment: Adjustment,
        value: f64,
        [level, weight]: [f64; 2],
    ) {
        for lane in 0..MEMBERS {
            let factor =
                (1.0 + members.scales[lane] * adjustment.gain).max(0.3) * adjustment.factor;
            let own = (value - members.adds[lane] * adjustment.shift * adjustment.factor) / factor;
            self.level[lane] = own + (level - own) * (weight / (1.0 + weight));
        }
    }

    /// Each member's mean for the next row.
    #[inline]
    pub fn means(
        &self,
        members: &Members,
        weighting: &Weighting,
        adjustment: Adjustment,
        on: Instructions,
    ) -> Lanes {
        on.run(Means { smoothers: self, members, weighting, adjustment })
    }

    /// Moves on by a row that turned out as forecast.
    pub fn propagate(&mut self, members: &Members, weighting: &Weighting) {
        for lane in 0..MEMBERS {
            let error = weighting.memory[0][lane] * self.errors[0][lane]
                + weighting.memory[1][lane] * self.errors[1][lane];
            let trend = self.trend[lane] * members.damping[lane];
            self.level[lane] += trend + members.rate[lane] * error;
            self.trend[lane] = trend + members.trend_rate[lane] * error;
            (self.errors[1][lane], self.errors[0][lane]) = (self.errors[0][lane], error);
        }
    }
}

/// One forecast of some members.
pub(super) struct Terms<T> {
    pub trend: T,
    /// What multiplies the level, kept away from zero.
    pub error_unit: T,
    /// The forecast without the remembered errors.
    pub smooth: T,
    pub mean: T,
}

impl<T: Real> Terms<T> {
    #[inline(always)]
    pub fn at(
        zero: T,
        lane: usize,
        smoothers: &Smoothers,
        members: &Members,
        weighting: &Weighting,
        adjustment: Adjustment,
    ) -> Self {
        let trend = zero.load(&smoothers.trend[lane..]) * zero.load(&members.damping[lane..]);
        let factor =
            (zero.load(&members.scales[lane..]) * adjustment.gain + 1.0) * adjustment.factor;
        let shift = zero.load(&members.adds[lane..]) * (adjustment.shift * adjustment.factor)
            + adjustment.offset;
        let smooth = (zero.load(&smoothers.level[lane..]) + trend) * factor + shift;
        let remembered = zero.load(&weighting.memory[0][lane..])
            * zero.load(&smoothers.errors[0][lane..])
            + zero.load(&weighting.memory[1][lane..]) * zero.load(&smoothers.errors[1][lane..]);
        let error_unit = factor.at_least(zero.splat(0.3 * adjustment.factor));
        let [least, greatest] = adjustment.range;
        let mean = (smooth + remembered * error_unit)
            .at_least(zero.splat(least))
            .at_most(zero.splat(greatest));
        Self { trend, error_unit, smooth, mean }
    }
}

struct Means<'a> {
    smoothers: &'a Smoothers,
    members: &'a Members,
    weighting: &'a Weighting,
    adjustment: Adjustment,
}

impl Kernel for Means<'_> {
    type Output = Lanes;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) -> Lanes {
        let mut means = [0.0; MEMBERS];
        for lane in (0..MEMBERS).step_by(T::LANES) {
            let terms = Terms::at(
                zero,
                lane,
                self.smoothers,
                self.members,
                self.weighting,
                self.adjustment,
            );
            terms.mean.store(&mut means[lane..]);
        }
        means
    }
}
