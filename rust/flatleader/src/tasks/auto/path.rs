//! How the members of the mean forecast a row, and move on without one.

use bytemuck::{Pod, Zeroable};

use super::members::{Lanes, MEMBERS, Members};
use crate::math::lanes::{Instructions, Kernel, Real};

/// The part of the state that moves on when no row is seen.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Path {
    pub level: Lanes,
    pub trend: Lanes,
    /// The last two errors of the level and the trend alone.
    pub errors: [Lanes; 2],
}

/// What a row's season, size and covariates do to a level.
#[derive(Clone, Copy, Debug)]
pub(super) struct Setting {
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

impl Setting {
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
pub(super) struct Standing {
    pub weight: Lanes,
    pub memory: [Lanes; 2],
}

impl Path {
    /// Starts from the first outcome, beside `weight` outcomes at `level`.
    pub fn begin(
        &mut self,
        members: &Members,
        setting: Setting,
        value: f64,
        [level, weight]: [f64; 2],
    ) {
        for lane in 0..MEMBERS {
            let factor = (1.0 + members.scales[lane] * setting.gain).max(0.3) * setting.factor;
            let own = (value - members.adds[lane] * setting.shift * setting.factor) / factor;
            self.level[lane] = own + (level - own) * (weight / (1.0 + weight));
        }
    }

    /// Each member's mean for the next row.
    pub fn means(
        &self,
        members: &Members,
        standing: &Standing,
        setting: Setting,
        on: Instructions,
    ) -> Lanes {
        on.run(Means { path: self, members, standing, setting })
    }

    /// Moves on by a row that turned out as forecast.
    pub fn coast(&mut self, members: &Members, standing: &Standing) {
        for lane in 0..MEMBERS {
            let error = standing.memory[0][lane] * self.errors[0][lane]
                + standing.memory[1][lane] * self.errors[1][lane];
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
        path: &Path,
        members: &Members,
        standing: &Standing,
        setting: Setting,
    ) -> Self {
        let trend = zero.load(&path.trend[lane..]) * zero.load(&members.damping[lane..]);
        let factor = (zero.load(&members.scales[lane..]) * setting.gain + 1.0) * setting.factor;
        let shift =
            zero.load(&members.adds[lane..]) * (setting.shift * setting.factor) + setting.offset;
        let smooth = (zero.load(&path.level[lane..]) + trend) * factor + shift;
        let remembered = zero.load(&standing.memory[0][lane..])
            * zero.load(&path.errors[0][lane..])
            + zero.load(&standing.memory[1][lane..]) * zero.load(&path.errors[1][lane..]);
        let error_unit = factor.at_least(zero.splat(0.3 * setting.factor));
        let [least, greatest] = setting.range;
        let mean = (smooth + remembered * error_unit)
            .at_least(zero.splat(least))
            .at_most(zero.splat(greatest));
        Self { trend, error_unit, smooth, mean }
    }
}

struct Means<'a> {
    path: &'a Path,
    members: &'a Members,
    standing: &'a Standing,
    setting: Setting,
}

impl Kernel for Means<'_> {
    type Output = Lanes;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) -> Lanes {
        let mut means = [0.0; MEMBERS];
        for lane in (0..MEMBERS).step_by(T::LANES) {
            let terms = Terms::at(zero, lane, self.path, self.members, self.standing, self.setting);
            terms.mean.store(&mut means[lane..]);
        }
        means
    }
}
