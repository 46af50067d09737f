//! What a row teaches a series.

use bytemuck::Zeroable;

use super::bells::Scales;
use super::covariates::{self, Residual};
use super::layout::{Row, Size};
use super::levels::Lesson;
use super::members::dot;
use super::mixture::{Likelihoods, Mixture};
use super::noise::Centre;
use super::path::{Setting, Standing};
use super::seasons::Effects;
use super::series::Series;
use crate::error::Result;

/// Above this share of zeros, a series' large values are its signal and not outliers.
const SPARSE: f64 = 0.3;

impl Series<'_> {
    /// Forecasts and learns a row. Returns its loss, and its two tails if they are wanted.
    pub fn step(&mut self, row: Row<'_>, wants_tails: bool) -> Result<[f64; 3]> {
        let moment = self.arrive(row)?;
        self.core.rows += 1.0;
        if row.is_missing() {
            self.skip(1.0);
            return Ok([f64::NAN; 3]);
        }
        let (x, effects) = (row.value, self.effects(moment));
        let setting = self.setting(row, &effects);
        if self.core.noise.seen == 0.0 {
            self.begin(row, setting, &effects);
            return Ok([f64::NAN; 3]);
        }
        let standing = self.standing();
        let mean = dot(
            &standing.weight,
            &self.core.levels.path.means(&self.model.members, &standing, setting, self.on),
        );
        let centre = Centre {
            mean,
            usual: self.pool.usual(mean),
            inflation: self.gap_inflation(&standing),
            disagreement: 0.0,
            growth: 1.0,
        };
        let mut mixture = self.mixture(centre, row.size);
        let mut found = mixture.likelihoods(x);
        let loss = mixture.loss(x, found.total);

        let support = mixture.support;
        self.core.noise.admit(x);
        if !support.holds(x) {
            // The loss was that of the escape. The tails are those of the wider kind of values.
            self.widen(support.is_count());
            mixture = self.mixture(centre, row.size);
            found = mixture.likelihoods(x);
        }
        let [lower, upper] = if wants_tails { mixture.tails(x) } else { [f64::NAN; 2] };
        let tamed = Row { value: self.core.noise.tame(x, mean, centre.usual), ..row };
        self.learn_laws(row, tamed.value, mean, &mixture, &found);
        self.learn_mean(tamed, centre, &standing, setting, &effects, support.is_count());
        self.count(tamed, x);
        Ok([loss, lower, upper])
    }

    fn begin(&mut self, row: Row<'_>, setting: Setting, effects: &Effects) {
        let core = &mut *self.core;
        core.noise.admit(row.value);
        core.weights = self.pool.weights;
        core.levels.path.begin(&self.model.members, setting, row.value, self.pool.start);
        covariates::learn(
            self.regression,
            row.covariates,
            Residual { error: 0.0, weight: 0.0, persistence: 1.0, seen: 1.0 },
        );
        effects.teach(&self.model.cycles, self.seasons, row.value, row.size, row.value >= 0.0);
        self.count(row, row.value);
    }

    fn count(&mut self, row: Row<'_>, untamed: f64) {
        let core = &mut *self.core;
        core.noise.count(row.value);
        if self.model.size == Size::None {
            core.steady.learn(untamed, &core.noise);
        }
        core.usual_size += (row.size - core.usual_size) * core.noise.seen.min(20.0).recip();
        core.correlation.trials += row.size;
        core.skipped = 0.0;
    }

    /// Forgets what held only for the narrower kind of values.
    fn widen(&mut self, was_count: bool) {
        self.core.steady.forget();
        if self.core.noise.support().is_signed {
            self.core.scales = Scales::zeroed();
        }
        if was_count {
            self.regression.fill(0.0);
        }
    }

    fn learn_laws(
        &mut self,
        row: Row<'_>,
        tamed: f64,
        mean: f64,
        mixture: &Mixture,
        found: &Likelihoods,
    ) {
        let core = &mut *self.core;
        core.weights.learn(mixture, found, &self.pool.weights, core.noise.seen);
        if let (Some((bells, _)), Some(place)) = (&mixture.bells, found.place) {
            bells.teach(&mut core.scales, tamed);
            core.histogram.learn(place);
        }
        if let Some(law) = core.steady.candidate(core.noise.seen) {
            let own =
                if mixture.steady.is_some() { found.steady } else { law.likelihood(row.value) };
            core.steady.judge(own, found.adaptive, core.noise.seen);
        }
        if mixture.proportions.is_some() {
            core.correlation.learn(tamed, mean, row.size);
        }
    }

    fn learn_mean(
        &mut self,
        row: Row<'_>,
        centre: Centre,
        standing: &Standing,
        setting: Setting,
        effects: &Effects,
        was_count: bool,
    ) {
        let Centre { mean, usual, .. } = centre;
        let persistence = if row.covariates.is_empty() { 0.0 } else { self.persistence(standing) };
        let (x, core) = (row.value, &mut *self.core);
        core.noise.learn(x, mean);
        let (noise, support) = (&core.noise, core.noise.support());
        let is_count = support.is_count();
        let floor = noise.least_deviation(mean, usual).powi(2);
        let variance = noise.variance(&noise.slow, mean, usual);
        let zeros = 1.0 - noise.slow.hit_rate();
        let sparse = if zeros > SPARSE { noise.greatest } else { 0.0 };
        let scale = noise.scale.max(floor);
        let recent = if is_count { noise.variance(&noise.fast, mean, usual) } else { scale };
        let lesson = Lesson {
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
        core.levels.learn(&self.model.members, standing, setting, lesson, self.on);

        // One wild value would stay in its slot for many cycles.
        let reach = 4.0 * variance.max(scale).sqrt() + sparse;
        let error = (x - mean).max(-reach).min(reach);
        let value = mean + error - setting.offset;
        effects.teach(&self.model.cycles, self.seasons, value, setting.factor, !support.is_signed);
        if !row.covariates.is_empty() {
            let (error, weight) =
                if is_count { ((error / mean).min(10.0), mean) } else { (error / row.size, 1.0) };
            let seen = if was_count == is_count { noise.seen + 1.0 } else { 1.0 };
            let moved = covariates::learn(
                self.regression,
                row.covariates,
                Residual { error, weight, persistence, seen },
            );
            let level = &mut core.levels.path.level;
            *level = level.map(|level| {
                if is_count { level * (-moved.clamp(-4.0, 4.0)).exp() } else { level - moved }
            });
        }
    }
}
