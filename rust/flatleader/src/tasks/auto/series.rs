//! One series: a view of its state, and the forecast of a row.

use super::continuous::{Continuous, Moments};
use super::counts::Counts;
use super::covariates;
use super::layout::{Layout, Row, Size};
use super::members::{SLOW_LEVEL, dot};
use super::mixture::Mixture;
use super::noise::Centre;
use super::pool::Pool;
use super::proportions::Proportions;
use super::seasons::Effects;
use super::smoothers::{Adjustment, Weighting};
use super::state::{CORE, Core};
use crate::data::calendar::Moment;
use crate::error::Result;
use crate::math::lanes::Instructions;

/// Counts with a mean up to 4 are left to the laws of counts. A mean of counts is often exactly 4,
/// where rounding must not decide.
pub(super) const LEAST_CONTINUOUS: f64 = 4.0 + 1e-9;
/// The members move on by at most this many rows over a gap.
const LONGEST_GAP: f64 = 64.0;

pub(super) struct Series<'a> {
    pub model: &'a Layout,
    pub core: &'a mut Core,
    pub seasons: &'a mut [f64],
    pub regression: &'a mut [f64],
    pub pool: &'a Pool,
    /// The share of the panel's season that it takes, and its first row's place among the panel's.
    pub borrowed: f64,
    pub first_row: f64,
    /// False where only the mean and its errors are to be learnt, which is twice as fast.
    pub has_laws: bool,
    pub on: Instructions,
}

impl<'a> Series<'a> {
    pub fn new(model: &'a Layout, state: &'a mut [f64], pool: &'a Pool, on: Instructions) -> Self {
        let (core, rest) = state.split_at_mut(CORE);
        let (seasons, rest) = rest.split_at_mut(model.seasons_len());
        let regression = &mut rest[..covariates::state_len(model.covariates)];
        Self {
            model,
            core: &mut bytemuck::cast_slice_mut(core)[0],
            seasons,
            regression,
            pool,
            borrowed: 0.0,
            first_row: 0.0,
            has_laws: true,
            on,
        }
    }

    /// Moves the clock and the seasons on to a row.
    #[inline]
    pub fn arrive(&mut self, row: Row<'_>) -> Result<Moment> {
        // An empty row needs no time.
        if self.model.has_time && !(row.time.is_nan() && row.is_missing()) {
            let steps = self.core.clock.tick(row.time, row.offset)?;
            if steps > 1.5 {
                self.skip((steps - 1.0).round());
            }
        }
        let moment = Moment {
            row: self.first_row + self.core.rows,
            local: self.core.clock.time + self.core.clock.offset,
        };
        let scales = !self.core.noise.support().is_signed;
        for cycle in &self.model.cycles {
            let (profile, slots) = cycle.write(self.seasons);
            profile.advance(slots, cycle.season.slots_before(moment, cycle.slots), scales);
        }
        Ok(moment)
    }

    pub fn skip(&mut self, steps: f64) {
        let steps = steps.min(LONGEST_GAP - self.core.skipped);
        if self.core.noise.seen > 0.0 && steps > 0.0 {
            let weighting = self.weighting();
            (0..steps as usize).for_each(|_| {
                self.core.levels.smoothers.propagate(&self.model.members, &weighting)
            });
            self.core.skipped += steps;
        }
    }

    /// The covariates' recent means.
    pub fn usual_covariates(&self) -> Vec<f64> {
        covariates::recent(self.regression, self.model.covariates).to_vec()
    }

    /// A future row with the recent exposure or trials.
    pub fn usual_row<'r>(&self, [time, offset]: [f64; 2], covariates: &'r [f64]) -> Row<'r> {
        let size = if self.model.size == Size::Trials {
            self.core.usual_size.round()
        } else {
            self.core.usual_size
        };
        Row { value: 0.0, size, time, offset, covariates }
    }

    #[inline(always)]
    pub fn weighting(&self) -> Weighting {
        self.core.levels.weighting(
            &self.model.members,
            &self.pool.log_prior,
            self.core.noise.seen,
            self.on,
        )
    }

    /// The share of an error that the next forecast takes up.
    pub fn persistence(&self, weighting: &Weighting) -> f64 {
        let rate = dot(&weighting.weight, &self.model.members.rate).max(1.0 / self.core.noise.seen);
        (rate + dot(&weighting.weight, &weighting.memory[0])).clamp(0.0, 1.0)
    }

    /// How many times as uncertain the steps that were skipped make the next row.
    #[inline]
    pub fn gap_inflation(&self, weighting: &Weighting) -> f64 {
        if self.core.skipped == 0.0 {
            1.0
        } else {
            1.0 + self.persistence(weighting).powi(2) * self.core.skipped
        }
    }

    #[inline(always)]
    pub fn effects(&self, moment: Moment) -> Effects {
        let level = (!self.core.noise.support().is_signed)
            .then(|| self.core.levels.smoothers.level[SLOW_LEVEL]);
        Effects::at(
            &self.model.cycles,
            self.seasons,
            moment,
            &self.pool.seasons,
            self.borrowed,
            level,
        )
    }

    #[inline]
    pub fn adjustment(&self, row: Row<'_>, effects: &Effects) -> Adjustment {
        let Core { noise, correlation, usual_size, .. } = &*self.core;
        let (support, effect) =
            (noise.support(), covariates::effect(self.regression, row.covariates));
        let (factor, offset) = match (effect == 0.0, support.is_count()) {
            (false, true) => (row.size * effect.clamp(-8.0, 8.0).exp(), 0.0),
            _ => (row.size, row.size * effect),
        };
        let range = if self.model.size == Size::Trials {
            let least = row.size * 0.25 / (correlation.trials + 1.0);
            [least, row.size - least]
        } else if support.is_signed {
            [f64::NEG_INFINITY, f64::INFINITY]
        } else if support.is_whole {
            [(0.3 / (noise.seen + 1.0) * row.size / usual_size).max(1e-12), f64::INFINITY]
        } else {
            [(0.1 * noise.least).max(1e-140), f64::INFINITY]
        };
        // Where values have both signs a season cannot multiply.
        let gain = if support.is_signed { 0.0 } else { effects.total.gain.max(-0.995) };
        Adjustment {
            factor,
            usual_factor: *usual_size,
            offset,
            shift: effects.total.shift,
            gain,
            range,
        }
    }

    /// The forecast of an outcome.
    #[inline(always)]
    pub fn mixture(&self, centre: Centre, size: f64) -> Mixture {
        let Centre { mean, usual, inflation, disagreement, .. } = centre;
        let Core { noise, weights, scales, histogram, correlation, .. } = &*self.core;
        let support = noise.support();
        let variance = noise.variance(&noise.slow, mean, usual);
        let widened = inflation + disagreement / variance;
        let least_deviation = noise.least_deviation(mean, usual);
        let deviation = (if noise.seen > 8.0 { noise.scale } else { variance } * widened)
            .sqrt()
            .max(least_deviation);
        let mut mixture = Mixture::new(mean, deviation, support, self.on);
        if self.model.size == Size::Trials {
            mixture.greatest = size;
            mixture.proportions =
                Some(Proportions::new(correlation, weights.proportions, mean, size, inflation));
            return mixture;
        }
        mixture.independent = self.core.independent.law().map(|law| (law, weights.independent[1]));
        if support.is_count() && Counts::suit(mean, variance * widened) {
            let counts = Counts::of_row(
                noise,
                weights.counts,
                Centre { inflation: widened, ..centre },
                self.pool.nonzero,
                self.on,
            );
            mixture.count_share = if mean < LEAST_CONTINUOUS { 1.0 } else { weights.groups[0] };
            mixture.mean += mixture.count_share * (counts.mean - mean);
            mixture.counts = Some(counts);
        }
        if mixture.count_share < 1.0 {
            let zeros = 0.5 * (2.0 - noise.slow.nonzero_share() - noise.fast.nonzero_share());
            let weight = usual.weight + 1.0 / (1.0 + scales.rows[1]).powi(2);
            // A scale from few rows is itself uncertain.
            let inflation = inflation * (1.0 + 1.0 / (noise.seen + usual.weight));
            let variance = if usual.weight > 0.0 && scales.rows[1] + 2.0 > noise.seen {
                usual.variance.max(least_deviation.powi(2))
            } else {
                variance
            };
            let moments = Moments {
                mean,
                variance,
                weight,
                least_deviation,
                inflation,
                disagreement,
                zeros: zeros.clamp(0.0, 0.9999),
            };
            let continuous = Continuous::new(scales, weights.continuous, support, moments, self.on);
            mixture.continuous = Some((continuous, histogram.calibration(widened.recip())));
        }
        mixture
    }
}
