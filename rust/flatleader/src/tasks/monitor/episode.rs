//! The course of an incident in the values: when it opens, what it is, and when it is over.

use bytemuck::{Pod, Zeroable};

use super::average::{follow, limit};
use super::baseline::{ACCEPTED_AFTER, Expectation, WINSOR};
use super::incident::{Kind, Moment, Record};
use super::views::Scores;

/// A row is calm if its score is this far below the threshold.
const CALM: f64 = 2.0;
/// The calm rows that end an incident.
const QUIET_ROWS: f64 = 10.0;
/// The rows for which more spikes are part of an incident's opening.
const OPENING_ROWS: f64 = 12.0;
/// Incidents are learnt in full while there have been more than this in the last 2,000 rows or so.
const FREQUENT: f64 = 5.0;

/// What a row does to the episode.
#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Calm,
    /// It is part of the incident in `record`.
    Odd,
    /// It is, and the incident has lasted so long that it is the new normal.
    Accepted,
}

/// One row against its forecast.
pub struct Departure<'a> {
    pub value: f64,
    /// Its exposure or trials, or 1. All else is of the rate.
    pub units: f64,
    /// The rate less the usual one.
    pub error: f64,
    pub expected: &'a Expectation,
    /// The narrower half of the band, in scales.
    pub band: f64,
    /// What has been taken off every rate.
    pub origin: f64,
    /// The least that a value can be.
    pub floor: f64,
    pub moment: Moment,
}

impl Departure<'_> {
    /// The usual rate with something added, in the units of the value.
    fn in_units(&self, added: f64) -> f64 {
        self.floor.max(self.units * (self.origin + self.expected.usual + added))
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Episode {
    pub record: Record,
    is_open: f64,
    /// The rows since it opened or was last accepted, since the last report, and of calm.
    age: f64,
    since_report: f64,
    calm_rows: f64,
    /// The rows since a value was odd in itself.
    since_odd: f64,
    /// The mean error since it opened, and the mean distance from that.
    pub shift: f64,
    pub spread: f64,
    /// The sums of the residuals and of their sizes since the last report, and the large ones.
    residuals: [f64; 3],
    recent_incidents: f64,
}

impl Episode {
    pub fn is_open(&self) -> bool {
        self.is_open > 0.0
    }

    pub fn age(&self) -> Option<f64> {
        self.is_open().then_some(self.age)
    }

    pub fn is_frequent(&self) -> bool {
        self.recent_incidents > FREQUENT
    }

    pub fn close(&mut self) {
        self.is_open = 0.0;
    }

    /// Reports a stuck value, unless an incident that began with its run has been reported.
    pub fn stick(&mut self, record: Record, repeats: f64) {
        if self.is_open() && self.since_report <= repeats + 1.0 {
            self.record.kind = record.kind;
        } else {
            self.report(record);
        }
        self.close();
    }

    fn report(&mut self, record: Record) {
        (self.record, self.since_report, self.residuals) = (record, 0.0, [0.0; 3]);
        self.recent_incidents += 1.0;
    }

    #[inline(always)]
    pub fn update(&mut self, scores: &Scores, row: &Departure<'_>, threshold: f64) -> Status {
        let Expectation { carried, spread, scale, innovation_scale, .. } = *row.expected;
        self.recent_incidents *= 1.0 - 1.0 / 2000.0;
        self.since_report += 1.0;
        self.since_odd += 1.0;
        if !self.is_open() {
            if scores.score <= threshold {
                return Status::Calm;
            }
            let expected =
                row.in_units(if scores.start.is_none() { spread * carried } else { 0.0 });
            self.report(Record::new(
                scores.kind,
                scores.start.unwrap_or(row.moment),
                expected,
                row.value,
            ));
            (self.is_open, self.age, self.shift, self.spread) =
                (1.0, 0.0, row.error, innovation_scale);
        } else {
            self.age += 1.0;
            // A spike on top of an incident is one of its own, if it stands out from that too.
            let distance = (row.error - self.shift) / spread;
            if self.since_report >= OPENING_ROWS
                && scores.sudden > threshold
                && distance.abs() > 1.3 * row.band * self.spread.max(innovation_scale)
                && distance * row.error > 0.0
                && row.error.abs() > self.shift.abs()
            {
                let kind = if distance > 0.0 { Kind::Spike } else { Kind::Dip };
                self.report(Record::new(kind, row.moment, row.in_units(self.shift), row.value));
            }
            follow(&mut self.spread, distance.abs(), self.age + 1.0, 33.0);
            follow(&mut self.shift, row.error, self.age, 20.0);
        }
        if scores.score.max(scores.lasting) <= threshold - CALM {
            self.calm_rows += 1.0;
            if self.calm_rows >= QUIET_ROWS {
                self.close();
            }
            return Status::Calm;
        }
        self.calm_rows = 0.0;
        if self.age >= ACCEPTED_AFTER && self.since_report > 0.0 {
            self.age = 0.0;
            self.recent_incidents += 1.0;
            return Status::Accepted;
        }
        // The sums and the means stay high for a while after the values are back to normal.
        let residual = limit(row.error / (spread * scale), 5.0 * WINSOR);
        let is_still = Kind::of(self.record.kind) == Kind::LessSpread;
        if self.since_report > 0.0 && (residual.abs() < 2.0) != is_still {
            return Status::Calm;
        }
        let has_recovered = self.since_report > 0.0 && self.since_odd > QUIET_ROWS;
        if has_recovered && scores.score > threshold && residual.abs() > WINSOR {
            let kind = if residual > 0.0 { Kind::Spike } else { Kind::Dip };
            self.report(Record::new(kind, row.moment, row.in_units(0.0), row.value));
        }
        self.since_odd = 0.0;
        let distance = row.error.abs() / (row.band * scale * spread.max(1.0));
        self.record.add(if is_still { 0.1 } else { distance });
        self.revise(residual);
        Status::Odd
    }

    /// What opened as a spike may turn out to be a shift, or a change of spread.
    fn revise(&mut self, residual: f64) {
        let [sum, size, rows] = self.residuals;
        self.residuals = [sum + residual, size + residual.abs(), rows + 1.0];
        let [sum, size, rows] = self.residuals;
        let kind = match Kind::of(self.record.kind) {
            kind if rows < 6.0 || kind == Kind::LessSpread => kind,
            _ if sum > 0.6 * size => Kind::ShiftUp,
            _ if sum < -0.6 * size => Kind::ShiftDown,
            _ => Kind::MoreSpread,
        };
        self.record.kind = kind.code();
    }
}
