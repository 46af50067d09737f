//! When rows come: those that were seen before, and silences.

use bytemuck::{Pod, Zeroable};

use super::average::{clip, flag};
use super::incident::{Finding, Moment, Record, Wait};
use super::spells::Spells;
use crate::data::calendar::{Clock, DAY, floor};
use crate::error::Result;

const HOUR: f64 = 3600.0;
pub const WEEK_HOURS: usize = 168;
/// The gaps before a silence can be judged.
const LEAST_GAPS: f64 = 10.0;
/// An hour of the week is unknown at 0, idle at 1, and busy up to this.
const BUSIEST: f64 = 3.0;

/// The longest ordinary wait is worked out anew after this many ordinary gaps.
const REFIT: u64 = 16;

/// The hour of the week, from midnight on Monday, of an hour since 1970.
fn hour_of_week(hour: i64) -> usize {
    hour.wrapping_add(72).rem_euclid(WEEK_HOURS as i64) as usize
}

/// Silence is measured in the hours of the week in which the series usually reports, so a shop
/// that closes at night is late by noon.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Arrivals {
    clock: Clock,
    last: Moment,
    /// The different times so far, and the first of them.
    times: f64,
    first_time: f64,
    /// The rows at the last time, the first of their values, and how many have come again.
    ties: f64,
    first_value: f64,
    replayed: f64,
    is_replaying: f64,
    hours: [f64; WEEK_HOURS],
    /// Whether any hour has passed without a row.
    has_paused: f64,
    has_dates: f64,
    gaps: Spells,
    /// The longest ordinary wait, in busy seconds.
    allowed: f64,
    /// The time after which the next row is late, or 0 while that is unknown.
    due: f64,
    /// Whether the silence since the last row has been reported.
    is_silent: f64,
    record: Record,
    /// The rows that a regular series has left out.
    pub left_out: f64,
}

impl Arrivals {
    /// Whether the row has been seen. Rows may share a time, so one at the very last time is a
    /// repeat only if it follows repeats, or if it begins a batch with the value that began that time.
    #[inline(always)]
    pub fn has_seen(&mut self, time: f64, value: f64, begins_batch: bool) -> bool {
        let value = if value.is_finite() { value } else { f64::MAX };
        if self.times == 0.0 || time > self.last.time || time.is_nan() {
            (self.ties, self.first_value, self.is_replaying) = (1.0, value, 0.0);
            return false;
        }
        if time < self.last.time
            || (begins_batch
                && value == self.first_value
                && (self.is_replaying == 0.0 || self.replayed >= self.ties))
        {
            (self.is_replaying, self.replayed) = (1.0, 0.0);
        }
        if time == self.last.time {
            self.is_replaying *= flag(self.replayed < self.ties);
            self.replayed += 1.0;
            self.ties += 1.0 - self.is_replaying;
        }
        self.is_replaying > 0.0
    }

    /// The usual seconds from row to row.
    pub fn step(&self) -> f64 {
        self.clock.step().unwrap_or(f64::INFINITY)
    }

    /// The seconds from the first row to the last.
    pub fn age(&self) -> f64 {
        self.last.time - self.first_time
    }

    /// The time after which the next row is late.
    pub fn due(&self) -> f64 {
        if self.due == 0.0 { f64::NAN } else { self.due }
    }

    /// The wait for the next row, if there has been one.
    pub fn wait(&self) -> Option<Wait> {
        let due = if self.is_silent > 0.0 { f64::NAN } else { self.due() };
        (self.times > 0.0).then_some(Wait { last: self.last, due })
    }

    pub fn fall_silent(&mut self, record: Record) {
        (self.is_silent, self.record) = (1.0, Record { is_reported: 1.0, ..record });
    }

    /// The hours that count as one. A daily series has one for each day, kept at its midnight.
    fn stride(&self) -> i64 {
        if self.clock.step().is_some_and(|step| step > 0.9 * DAY) { 24 } else { 1 }
    }

    #[inline]
    fn is_idle(&self, hour: i64) -> bool {
        let own = hour_of_week(hour);
        if self.hours[own] > 0.0 {
            return self.hours[own] == 1.0;
        }
        // A daily series, or one that rests at night, is given its first weekend off.
        let rests = self.stride() > 1 || self.hours[4 * 24 + 3] == 1.0;
        let mut days = (1..7).map(|days| self.hours[(own + WEEK_HOURS - 24 * days) % WEEK_HOURS]);
        (own >= 5 * 24 && rests) || days.find(|&state| state > 0.0) == Some(1.0)
    }

    /// Walks from the last row until `most_busy` busy seconds or `most` seconds have passed, and
    /// returns both. Past a week, the weeks are taken as alike.
    fn walk(&self, most_busy: f64, most: f64) -> [f64; 2] {
        let (stride, step) = (self.stride(), self.step());
        let never_rests = self.has_paused == 0.0 && (stride == 1 || self.age() > 7.0 * DAY);
        if never_rests || step > 1.5 * DAY || self.has_dates == 0.0 {
            return [most.min(most_busy); 2];
        }
        let (start, width) = (self.last.time + self.clock.offset, stride as f64 * HOUR);
        let (first, mut busy, mut passed) = (floor(start / width), 0.0, 0.0);
        let mut end = (first as f64 + 1.0) * width - start;
        for hour in (first * stride..).step_by(stride as usize).take(WEEK_HOURS / stride as usize) {
            let span = clip(end, 0.0, most) - passed;
            // A shop may open or close at any minute of its first and last hours.
            let is_edge = || step < HOUR && (self.is_idle(hour - 1) || self.is_idle(hour + 1));
            if !self.is_idle(hour) && !is_edge() {
                if busy + span >= most_busy {
                    return [most_busy, passed + most_busy - busy];
                }
                busy += span;
            }
            (passed, end) = (passed + span, end + width);
            if passed >= most {
                return [busy, passed];
            }
        }
        let weeks = (most / passed).min(most_busy / busy.max(1.0));
        [busy * weeks, passed * weeks]
    }

    /// Judges and learns the time of a row that has not been seen.
    #[inline(always)]
    pub fn update(
        &mut self,
        moment: Moment,
        offset: f64,
        has_dates: bool,
        threshold: f64,
    ) -> Result<Finding<'_>> {
        self.clock.check(moment.time, offset)?;
        let (gap, mut score, mut is_late) = (moment.time - self.last.time, 0.0, false);
        if self.times > 0.0 && gap == 0.0 {
            // A silence that was reported after the first row of this time is over.
            (self.last, self.is_silent) = (moment, 0.0);
            return Ok(Finding::default());
        }
        let last_local = self.last.time + self.clock.offset;
        let is_usual = gap <= 1.4 * self.gaps.mean() && gap <= self.step();
        if self.times > 0.0 {
            let busy = if is_usual {
                gap
            } else {
                self.walk(f64::INFINITY, gap)[0].max(gap.min(self.step()))
            };
            is_late = moment.time > self.due();
            if self.times > LEAST_GAPS {
                score = self.gaps.score(busy, self.gaps.mean() / 2.0, 1.0);
            }
            if is_late {
                score = score.max(threshold);
                let (reported, rows) = (self.record, busy / self.gaps.mean().max(1e-9));
                self.record = Record {
                    severity: rows,
                    ..Record::silence(Wait { last: self.last, due: self.due }, moment)
                };
                if self.is_silent > 0.0 {
                    (self.record.opened, self.record.is_reported) = (reported.opened, 1.0);
                }
            }
            self.is_silent = 0.0;
            if self.times > LEAST_GAPS && busy > 1.4 * self.gaps.mean() && self.gaps.is_regular() {
                self.left_out += (busy / self.gaps.mean() - 1.0).round().max(0.0);
            }
            // In the first day, hours that will prove idle still count as busy.
            let is_first_night = has_dates
                && gap > 6.0 * self.step()
                && self.stride() == 1
                && self.hours[hour_of_week(floor(last_local / HOUR) - 22)] == 0.0
                && self.times > 2.0
                && gap > 2.0 * HOUR;
            if self.times > 1.0 && !is_first_night {
                self.gaps.learn(busy, is_late, 1.0);
            }
        }
        self.clock.tick(moment.time, offset)?;
        if has_dates {
            self.mark((self.times > 0.0).then_some(last_local), moment.time + offset);
        }
        if self.times == 0.0 {
            self.first_time = moment.time;
        }
        (self.last, self.times, self.has_dates) = (moment, self.times + 1.0, flag(has_dates));
        if self.times > LEAST_GAPS && self.gaps.mean() > 0.0 {
            if !is_usual
                || self.times < 2.0 * REFIT as f64
                || (self.times as u64).is_multiple_of(REFIT)
            {
                self.allowed = self.gaps.bound(threshold, self.gaps.mean() / 2.0, 1.0);
            }
            self.due = moment.time + self.walk(self.allowed, 1e18)[1];
        }
        Ok(Finding { score, record: is_late.then_some(&mut self.record) })
    }

    /// Marks the hour of a row's local time as busier, and those since the last row as more idle.
    #[inline(always)]
    fn mark(&mut self, last: Option<f64>, local: f64) {
        let stride = self.stride();
        let place = |local: f64| floor(local / (stride as f64 * HOUR));
        let own = place(local);
        let last = last.map_or(own - 1, place);
        for silent in (last + 1..own).take(WEEK_HOURS / stride as usize) {
            let state = &mut self.hours[hour_of_week(silent * stride)];
            (*state, self.has_paused) = ((*state - 1.0).max(1.0), 1.0);
        }
        if own != last {
            let state = &mut self.hours[hour_of_week(own * stride)];
            *state = clip(*state + 1.0, 2.0, BUSIEST);
        }
    }
}
