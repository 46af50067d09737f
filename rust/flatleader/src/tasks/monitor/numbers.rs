//! The check of a series of numbers.

use bytemuck::{Pod, Zeroable};

use super::average::{clip, follow, limit};
use super::baseline::{Baseline, Expectation, Outcome};
use super::clustering::Clustering;
use super::episode::{Departure, Episode, Status};
use super::incident::{Finding, Kind, Moment, Record};
use super::repeats::{Repeats, Resolution};
use super::seasons::Seasons;
use super::views::{Reading, Views};

/// The rows that are only learnt.
const WARMUP: f64 = 30.0;
/// A young series pays this many nats, over its rows, for all that is still roughly estimated.
const YOUTH: f64 = 100.0;
/// The repeats after which a stuck value is accepted as the new normal.
const STUCK_ROWS: f64 = 1000.0;
/// Larger values count as this, so that no sum overflows.
const LARGEST: f64 = 1e100;

/// What a value is a rate of.
#[derive(Clone, Copy)]
pub enum Size {
    One,
    Exposure(f64),
    Trials(f64),
}

/// The expected value and the band, in the units of the values.
pub type Band = [f64; 3];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Numbers {
    rows: f64,
    /// The first value, which is taken off the others to keep their digits.
    origin: f64,
    least: f64,
    /// The three largest steps of the warm-up, in falling order.
    first_steps: [f64; 3],
    mean_size: f64,
    resolution: Resolution,
    repeats: Repeats,
    baseline: Baseline,
    clustering: Clustering,
    views: Views,
    episode: Episode,
}

impl Numbers {
    pub fn is_ready(&self) -> bool {
        self.rows >= WARMUP
    }

    /// The spread of a rate of this size, over that of a typical one. The ones keep a single
    /// event in a tiny exposure from counting as a wild rate.
    fn spread_of(&self, size: Size, rate: f64) -> f64 {
        let (size, variance) = match size {
            Size::One => return 1.0,
            Size::Exposure(size) => (size, rate.max(0.0)),
            Size::Trials(size) => (size, (rate * (1.0 - rate)).max(0.0)),
        };
        self.mean_size / size * ((variance * size + 1.0) / (variance * self.mean_size + 1.0)).sqrt()
    }

    fn forget_recent(&mut self) {
        self.baseline.forget_recent();
        self.views.forget_recent();
        self.clustering.forget_recent();
    }

    /// The least that a value can be. Counts are not negative.
    fn floor(&self) -> f64 {
        if self.least < 0.0 || self.resolution.has_fractions > 0.0 {
            f64::NEG_INFINITY
        } else {
            0.0
        }
    }

    #[inline(always)]
    fn band(
        &mut self,
        expected: &Expectation,
        size: Size,
        units: f64,
        threshold: f64,
        youth: f64,
    ) -> Band {
        let [low, high] = self.views.band_at(
            threshold,
            youth,
            expected.effects.novelty,
            expected.effects.doubt(expected.scale),
        );
        let most = if let Size::Trials(trials) = size { trials } else { f64::INFINITY };
        let at = |z: f64| {
            let residual = expected.carried + z * expected.innovation_scale;
            clip(
                units * (self.origin + expected.usual + expected.spread * residual),
                self.floor(),
                most,
            )
        };
        [at(0.0), at(low.min(0.0)), at(high.max(0.0))]
    }

    /// Judges and learns a value. The band is NaN unless `wants_band`.
    #[inline(always)]
    pub fn update(
        &mut self,
        count: f64,
        size: Size,
        moment: Moment,
        seasons: &mut Seasons<'_>,
        threshold: f64,
        wants_band: bool,
    ) -> (Finding<'_>, Band) {
        let units =
            if let Size::Exposure(units) | Size::Trials(units) = size { units } else { 1.0 };
        let (count, units) = (limit(count, LARGEST), clip(units, 1.0 / LARGEST, LARGEST));
        let rate = limit(count / units, LARGEST);
        // A wild value in the warm-up would set every scale, so the series starts again without it.
        let [largest, _, third] = self.first_steps;
        let began_wildly = self.rows == WARMUP && third > 0.0 && largest > 100.0 * third;
        if began_wildly || (self.repeats.is_stuck > 0.0 && self.repeats.length >= STUCK_ROWS) {
            *self = Self::zeroed();
            seasons.state.fill(0.0);
        }
        if self.rows == 0.0 {
            self.origin = rate;
            self.resolution.learn(count, true);
        }
        self.rows += 1.0;
        follow(&mut self.mean_size, units, self.rows, 1000.0);
        if self.baseline.start_seasons(seasons) {
            self.views.restart();
            self.episode.close();
        }

        let resolution = self.resolution.step() / self.mean_size;
        let mut expected = self.baseline.expect(seasons, resolution);
        let size_spread = self.spread_of(size, self.origin + expected.usual);
        expected.spread *= size_spread;
        let youth = YOUTH / self.rows;
        let mut band = [f64::NAN; 3];
        if wants_band && self.rows >= WARMUP {
            band = self.band(&expected, size, units, threshold, youth);
        }
        let floor = self.floor();
        self.least = self.least.min(rate);

        let was_stuck = self.repeats.is_stuck > 0.0;
        let (run_score, step) = self.repeats.update(rate, self.rows, moment, threshold);
        if self.rows <= WARMUP && step > self.first_steps[2] {
            self.first_steps[2] = step;
            self.first_steps.sort_by(|a, b| b.total_cmp(a));
        }
        if self.repeats.is_stuck > 0.0 {
            // Nothing is learnt from a stuck sensor, so its recovery is no incident.
            if !was_stuck {
                let usual = floor.max(units * (self.origin + expected.usual));
                self.episode.stick(
                    Record::new(Kind::Stuck, self.repeats.start, usual, count),
                    self.repeats.length,
                );
                self.forget_recent();
            }
            self.episode.record.severity += if was_stuck { 1.0 } else { self.repeats.length };
            return (Finding { score: run_score, record: Some(&mut self.episode.record) }, band);
        }

        let value = rate - self.origin;
        let error = value - expected.usual;
        let residual = expected.residual(error);
        // The first weekend is unlike the days before it. It is no incident, and widens no band.
        let may_be_new =
            !self.episode.is_open() && self.views.is_in_range(value - self.baseline.shift);
        if self.baseline.learn_new_phase(seasons, &expected, value, may_be_new) {
            return (Finding::default(), [f64::NAN; 3]);
        }
        let innovation = expected.innovation(residual);
        let (rows, in_incident) = (self.rows, self.episode.is_open());
        let reading = Reading {
            value: value - error * (1.0 - 1.0 / size_spread.max(1.0)) - self.baseline.shift,
            residual: residual / expected.scale,
            innovation,
            resolution,
            coarseness: resolution / expected.innovation_scale,
            persistence: self.baseline.persistence(),
            novelty: expected.effects.novelty,
            clustering: self.clustering.update(&expected, residual, innovation, rows, in_incident),
            ratio: self.clustering.ratio(),
            doubt: expected.effects.doubt(expected.scale),
            youth,
            rows,
            in_incident,
            moment,
        };
        let mut scores = self.views.judge(&reading);
        if rows < WARMUP {
            scores.score = f64::NEG_INFINITY;
        }

        let [low, high] = self.views.band();
        let departure = Departure {
            value: count,
            units,
            error,
            expected: &expected,
            band: high.min(-low),
            origin: self.origin,
            floor,
            moment,
        };
        // A value that froze may leave the band before its run is long enough to be called stuck.
        scores.start = self.repeats.run_start().or(scores.start);
        let status = self.episode.update(&scores, &departure, threshold);

        if rows > 4.0 {
            self.views.learn(
                &reading,
                &scores,
                self.episode.is_open(),
                self.episode.is_frequent(),
                threshold,
            );
        }
        if !self.episode.is_open() || self.episode.is_frequent() {
            self.resolution.learn(count, false);
        }
        let outcome = Outcome {
            value,
            residual,
            innovation,
            bounded: clip(innovation, low, high),
            band: high.max(-low),
            weight: (units / self.mean_size).min(1.0),
            incident_age: self.episode.age(),
        };
        self.baseline.learn(seasons, &expected, &outcome, step);
        if status == Status::Accepted {
            self.baseline.accept(
                std::mem::take(&mut self.episode.shift),
                self.episode.spread,
                &expected,
            );
            self.forget_recent();
        }
        let record = (status != Status::Calm).then_some(&mut self.episode.record);
        (Finding { score: scores.score.max(run_score), record }, band)
    }
}
