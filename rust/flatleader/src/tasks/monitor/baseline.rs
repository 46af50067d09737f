//! What a series is expected to do: a slow level, its seasons, and an autoregression on the rest.
//!
//! It is slow on purpose. A forecaster that follows an incident within a few rows cannot see it.

use bytemuck::{Pod, Zeroable};

use super::average::{clip, flag, follow, limit};
use super::dynamics::{Autoregression, Trend};
use super::seasons::{Effects, Seasons, Visit};

/// The rows that the level and the scales remember.
const LEVEL_MEMORY: f64 = 72.0;
const SCALE_MEMORY: f64 = 288.0;
/// The rows after which an incident is accepted as the new normal.
pub const ACCEPTED_AFTER: f64 = 72.0;
/// The scales at which a residual stops counting for more, in sums over rows.
pub const WINSOR: f64 = 4.0;
/// About four standard deviations of `Baseline::novel_sum`.
const NOVEL_LIMIT: f64 = 8.0;

/// The forecast of one row. Scales are mean absolute deviations, at a typical phase.
pub struct Expectation {
    pub effects: Effects,
    /// The level with its seasons.
    pub usual: f64,
    /// What the last rows add to that, at a typical phase.
    pub carried: f64,
    /// The spread of this row over the typical one.
    pub spread: f64,
    /// The scale of residuals from `usual`.
    pub scale: f64,
    /// The scale of innovations: what is left of residuals after `carried`.
    pub innovation_scale: f64,
}

impl Expectation {
    /// The residual at a typical phase. A large one may be the fault of a doubtful effect.
    #[inline]
    pub fn residual(&self, error: f64) -> f64 {
        let is_large = error.abs() > WINSOR * self.scale * self.spread;
        (if is_large { self.effects.allow_for_doubt(error) } else { error }) / self.spread
    }

    /// What is left of a residual after `carried`, in scales. A return to the usual is no surprise.
    #[inline]
    pub fn innovation(&self, residual: f64) -> f64 {
        let is_return =
            self.carried.abs() > WINSOR * self.scale && residual.abs() < 0.5 * self.carried.abs();
        let rest = if is_return {
            limit(residual, self.innovation_scale)
        } else {
            residual - self.carried
        };
        limit(rest / self.innovation_scale, 1e30)
    }
}

/// One row as the baseline learns it.
pub struct Outcome {
    pub value: f64,
    /// The residual at a typical phase.
    pub residual: f64,
    /// The innovation in scales, and the same within the band.
    pub innovation: f64,
    pub bounded: f64,
    /// The half-width of the band, in scales.
    pub band: f64,
    /// The share of a typical row's exposure, up to 1.
    pub weight: f64,
    /// The rows since an open incident began.
    pub incident_age: Option<f64>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Baseline {
    rows: f64,
    level: f64,
    trend: Trend,
    /// The sum of the large shifts that have been accepted.
    pub shift: f64,
    scale: f64,
    innovation_scale: f64,
    /// The scale over as many rows as the profiles remember.
    past_scale: f64,
    past_rows: f64,
    autoregression: Autoregression,
    has_seasons: f64,
    /// A moving sum of the residuals at phases that have not been seen.
    novel_sum: f64,
    /// The mean step from row to row in the first cycle, and the rows in it.
    first_steps: [f64; 2],
}

impl Baseline {
    /// Takes up the seasons when the shortest first comes round. If they matter, the residuals so
    /// far say nothing of those to come: then it starts afresh, and returns true.
    #[inline]
    pub fn start_seasons(&mut self, seasons: &mut Seasons<'_>) -> bool {
        if self.has_seasons > 0.0 || !seasons.phases.first().is_some_and(|phase| phase.has_cycled) {
            return false;
        }
        let ((mean, amplitude), step) = (seasons.amplitude(), self.first_steps[0]);
        (self.has_seasons, self.level) = (1.0, self.level - mean);
        if amplitude > step {
            seasons.trust_profile(0);
            (self.rows, self.level, self.autoregression) = (6.0, self.shift, Zeroable::zeroed());
            (self.scale, self.innovation_scale, self.past_rows) = (step, step, 0.0);
        }
        amplitude > step
    }

    #[inline(always)]
    pub fn expect(&self, seasons: &mut Seasons<'_>, resolution: f64) -> Expectation {
        let floor = 0.3 * resolution;
        let mut effects = Effects::NONE;
        if self.has_seasons > 0.0 {
            effects = seasons.effects(self.scale.max(self.past_scale) + floor);
        }
        Expectation {
            effects,
            usual: self.level + effects.total(),
            carried: self.autoregression.forecast(),
            spread: effects.spread,
            scale: self.scale + floor,
            innovation_scale: self.innovation_scale + floor,
        }
    }

    /// How many times more variable a long sum of residuals is than one of independent rows.
    #[inline]
    pub fn persistence(&self) -> f64 {
        let carried = clip(self.autoregression.slopes.iter().sum(), 0.0, 0.95);
        (1.0 + carried) / (1.0 - carried)
    }

    #[inline(always)]
    pub fn learn(
        &mut self,
        seasons: &mut Seasons<'_>,
        expected: &Expectation,
        row: &Outcome,
        step: f64,
    ) {
        let Expectation { usual, carried, spread, scale, innovation_scale, .. } = *expected;
        let reach = (row.band * innovation_scale).max(WINSOR * scale);
        let (error, bounded) = (row.weight * (row.value - usual), row.bounded * innovation_scale);
        if self.rows > 0.0 {
            // An incident must not widen the band before it has been accepted.
            let memory =
                self.rows.min(SCALE_MEMORY) * if row.incident_age.is_some() { 4.0 } else { 1.0 };
            follow(&mut self.scale, row.residual.abs().min(reach), memory, memory);
            follow(&mut self.innovation_scale, bounded.abs(), memory, memory);
            self.past_rows += 1.0;
            follow(&mut self.past_scale, self.scale, self.past_rows / 2.0, 10.0 * SCALE_MEMORY);
            if row.incident_age.is_none() {
                self.autoregression.learn(carried + bounded, scale);
            }
        }
        // A lone spike leaves no echo in the next forecast.
        let is_spike = row.incident_age == Some(0.0);
        let is_bounded = row.bounded != row.innovation;
        self.autoregression.push(if is_bounded {
            carried + bounded * flag(!is_spike)
        } else {
            row.residual
        });
        // An incident would otherwise come back, reversed, in the next cycle.
        let deviation =
            usual + error * if row.incident_age.is_some() { 0.3 } else { 1.0 } - self.level;
        if self.has_seasons > 0.0 {
            let size = (error.abs() / spread).min(reach) * expected.effects.spread / scale;
            let is_wild = error.abs() > reach * spread;
            seasons.learn(
                &expected.effects,
                &Visit { deviation, scale, size: size.min(10.0), is_wild, is_novel: false },
            );
        } else if !seasons.phases.is_empty() {
            seasons.start(usual + error - self.shift);
            self.first_steps[1] += 1.0;
            let rows = self.first_steps[1];
            follow(&mut self.first_steps[0], step, rows, f64::INFINITY);
        }
        let slope = self.trend.learn(row.value, WINSOR * innovation_scale * spread);
        self.rows += 1.0;
        let pull = if self.rows > 10.0 { limit(error, WINSOR * scale * spread) } else { error };
        self.level += slope + pull * clip(self.rows, 1.0, LEVEL_MEMORY).recip();
    }

    /// Where a phase that had not been seen proves unlike the others, learns the value only as the
    /// look of that phase, and returns true.
    #[inline(always)]
    pub fn learn_new_phase(
        &mut self,
        seasons: &mut Seasons<'_>,
        expected: &Expectation,
        value: f64,
        may_be_new: bool,
    ) -> bool {
        if expected.effects.novelty < 0.5 {
            self.novel_sum = 0.0;
            return false;
        }
        let (deviation, scale) = (value - self.level, expected.scale);
        let residual = (value - expected.usual) / (scale * expected.spread);
        if self.novel_sum.abs() < NOVEL_LIMIT {
            self.novel_sum = 0.8 * self.novel_sum + limit(residual, WINSOR);
            if self.novel_sum.abs() >= NOVEL_LIMIT && may_be_new {
                seasons.trust_profile(1);
            }
        }
        let is_new = may_be_new && (self.novel_sum.abs() >= NOVEL_LIMIT || residual.abs() > WINSOR);
        if is_new {
            let visit = Visit { deviation, scale, size: 1.0, is_wild: false, is_novel: true };
            seasons.learn(&expected.effects, &visit);
            self.forget_recent();
        }
        is_new
    }

    /// Forgets the last rows.
    pub fn forget_recent(&mut self) {
        self.autoregression.lags = [0.0; 3];
    }

    /// Accepts a new normal: this far from the level, with this mean distance from that.
    pub fn accept(&mut self, shift: f64, spread: f64, expected: &Expectation) {
        self.level += shift;
        if shift.abs() > 3.0 * expected.scale {
            self.shift += shift;
        }
        if !(0.5..=1.5).contains(&(spread / expected.innovation_scale)) {
            (self.scale, self.innovation_scale) =
                (spread * expected.scale / expected.innovation_scale, spread);
        }
        self.forget_recent();
        self.rows = self.rows.min(50.0);
    }
}
