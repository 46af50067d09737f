//! How a series scores a row, and learns from it.

use bytemuck::Zeroable;

use super::continuous::Scales;
use super::covariates::{self, Residual};
use super::layout::{Row, Size};
use super::levels::Observation;
use super::members::dot;
use super::mixture::{Likelihoods, Mixture};
use super::noise::Centre;
use super::profile::Effect;
use super::seasons::Effects;
use super::series::Series;
use super::smoothers::{Adjustment, Weighting};
use crate::error::Result;

/// Above this share of zeros, a series' large values are its signal and not outliers.
const SPARSE: f64 = 0.3;

impl Series<'_> {
    /// Forecasts and learns a row. Returns its loss, and its two tails if they are wanted.
    pub fn step(&mut self, row: Row<'_>, wants_tails: bool) -> Result<[f64; 3]> {
        self.on.run_plain(
            #[inline(always)]
            || self.score_and_learn(row, wants_tails),
        )
    }

    #[inline(always)]
    fn score_and_learn(&mut self, row: Row<'_>, wants_tails: bool) -> Result<[f64; 3]> {
        let moment = self.arrive(row)?;
        self.core.rows += 1.0;
        if row.is_missing() {
            self.skip(1.0);
            return Ok([f64::NAN; 3]);
        }
        let (x, effects) = (row.value, self.effects(moment));
        let adjustment = self.adjustment(row, &effects);
        if self.core.noise.seen == 0.0 {
            self.begin(row, adjustment, &effects);
            return Ok([f64::NAN; 3]);
        }
        let weighting = self.weighting();
        let mean = dot(
            &weighting.weight,
            &self.core.levels.smoothers.means(&self.model.members, &weighting, adjustment, self.on),
        );
        let centre = Centre {
            mean,
            usual: self.pool.usual(mean),
            inflation: self.gap_inflation(&weighting),
            disagreement: 0.0,
            growth: 1.0,
        };
        let support = self.core.noise.support();
        let (mut results, winsorised);
        if self.has_laws {
            let mut mixture = self.mixture(centre, row.size);
            let mut found = mixture.likelihoods(x);
            results = [mixture.loss(x, found.total), f64::NAN, f64::NAN];
            if self.admit(x) {
                // The loss was that of the escape. The tails are those of the wider kind of values.
                (mixture, found) = self.forecast_again(centre, row);
            }
            if wants_tails {
                [results[1], results[2]] = mixture.tails(x);
            }
            winsorised = self.core.noise.winsorise(x, mean, centre.usual);
            self.learn_laws(row, winsorised, mean, &mixture, &found);
        } else {
            self.admit(x);
            (results, winsorised) =
                ([f64::NAN; 3], self.core.noise.winsorise(x, mean, centre.usual));
        }
        let winsorised = Row { value: winsorised, ..row };
        self.learn_mean(winsorised, centre, &weighting, adjustment, &effects, support.is_count());
        self.count(winsorised, x);
        Ok(results)
    }

    #[cold]
    fn forecast_again(&self, centre: Centre, row: Row<'_>) -> (Mixture, Likelihoods) {
        let mixture = self.mixture(centre, row.size);
        let found = mixture.likelihoods(row.value);
        (mixture, found)
    }

    fn begin(&mut self, row: Row<'_>, adjustment: Adjustment, effects: &Effects) {
        let core = &mut *self.core;
        core.noise.admit(row.value);
        core.weights = self.pool.weights;
        core.levels.smoothers.begin(&self.model.members, adjustment, row.value, self.pool.start);
        covariates::learn(
            self.regression,
            row.covariates,
            Residual { error: 0.0, weight: 0.0, persistence: 1.0, seen: 1.0 },
        );
        effects.learn(&self.model.cycles, self.seasons, row.value, row.size, row.value >= 0.0);
        self.count(row, row.value);
    }

    fn count(&mut self, row: Row<'_>, original: f64) {
        let core = &mut *self.core;
        core.noise.count(row.value);
        if self.model.size == Size::None {
            core.independent.learn(original, &core.noise);
        }
        core.usual_size += (row.size - core.usual_size) * core.noise.seen.min(20.0).recip();
        core.correlation.trials += row.size;
        core.skipped = 0.0;
    }

    /// Widens the support to hold `x`. If it had to, forgets what held only for the narrower kind
    /// of values, and returns true.
    #[inline]
    fn admit(&mut self, x: f64) -> bool {
        let support = self.core.noise.support();
        self.core.noise.admit(x);
        if support.holds(x) {
            return false;
        }
        self.core.independent.forget();
        if self.core.noise.support().is_signed {
            self.core.scales = Scales::zeroed();
        }
        if support.is_count() {
            self.regression.fill(0.0);
        }
        true
    }

    #[inline(always)]
    fn learn_laws(
        &mut self,
        row: Row<'_>,
        winsorised: f64,
        mean: f64,
        mixture: &Mixture,
        found: &Likelihoods,
    ) {
        let core = &mut *self.core;
        core.weights.learn(mixture, found, &self.pool.weights, core.noise.seen);
        if let (Some((continuous, _)), Some(place)) = (&mixture.continuous, found.place) {
            continuous.learn(&mut core.scales, winsorised);
            core.histogram.learn(place);
        }
        if let Some(law) = core.independent.candidate(core.noise.seen) {
            let own = if mixture.independent.is_some() {
                found.independent
            } else {
                law.likelihood(row.value)
            };
            core.independent.judge(own, found.adaptive, core.noise.seen);
        }
        if mixture.proportions.is_some() {
            core.correlation.learn(winsorised, mean, row.size);
        }
    }

    #[inline(always)]
    fn learn_mean(
        &mut self,
        row: Row<'_>,
        centre: Centre,
        weighting: &Weighting,
        adjustment: Adjustment,
        effects: &Effects,
        was_count: bool,
    ) {
        let Centre { mean, usual, .. } = centre;
        let persistence = if row.covariates.is_empty() { 0.0 } else { self.persistence(weighting) };
        let (x, core) = (row.value, &mut *self.core);
        core.noise.learn(x, mean);
        let (noise, support) = (&core.noise, core.noise.support());
        let is_count = support.is_count();
        let floor = noise.least_deviation(mean, usual).powi(2);
        let variance = noise.variance(&noise.slow, mean, usual);
        let zeros = 1.0 - noise.slow.nonzero_share();
        let sparse = if zeros > SPARSE { noise.greatest } else { 0.0 };
        let scale = noise.scale.max(floor);
        let recent = if is_count { noise.variance(&noise.fast, mean, usual) } else { scale };
        let observation = Observation {
            value: x,
            consensus: mean,
            independence: 0.7 + 0.3 * zeros,
            seen: noise.seen + 1.0 + self.pool.start[1],
            usual_error: recent.sqrt() + sparse,
            dispersion: if is_count {
                (if zeros > SPARSE { variance } else { recent } / mean).max(1e-30)
            } else {
                scale
            },
            is_count,
            freedom: 5.0 + 30.0 * zeros,
        };
        core.levels.learn(&self.model.members, weighting, adjustment, observation, self.on);

        // One wild value would stay in its slot for many cycles.
        let reach = 4.0 * variance.max(scale).sqrt() + sparse;
        let error = (x - mean).max(-reach).min(reach);
        let value = mean + error - adjustment.offset;
        effects.learn(
            &self.model.cycles,
            self.seasons,
            value,
            adjustment.factor,
            !support.is_signed,
        );
        let Effect { shift, gain } = effects.total;
        let (shift, unit) = if support.is_signed {
            (shift, adjustment.factor)
        } else {
            (0.0, adjustment.factor * (1.0 + gain).max(0.3))
        };
        core.variogram.learn((x - adjustment.offset) / unit - shift, (x - mean) / unit);
        if !row.covariates.is_empty() {
            let (error, weight) =
                if is_count { ((error / mean).min(10.0), mean) } else { (error / row.size, 1.0) };
            let seen = if was_count == is_count { noise.seen + 1.0 } else { 1.0 };
            let moved = covariates::learn(
                self.regression,
                row.covariates,
                Residual { error, weight, persistence, seen },
            );
            let level = &mut core.levels.smoothers.level;
            *level = level.map(|level| {
                if is_count { level * (-moved.clamp(-4.0, 4.0)).exp() } else { level - moved }
            });
        }
    }
}
