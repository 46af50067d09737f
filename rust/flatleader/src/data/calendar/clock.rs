//! The times of one series: their order, their usual step, and those to come.

use bytemuck::{Pod, Zeroable};

use super::dates::{DAY, first_day, floor, month_of, show_time};
use crate::error::{Error, InvalidValue, Result};

const MONTH: f64 = 365.25 / 12.0 * DAY;

/// No time lies further from 1970 than this: about 300,000 years.
const LATEST: f64 = 1e13;

/// A time zone, as its offsets from UTC. The default knows none, and changes no offset.
#[derive(Clone, Debug, Default)]
pub struct Zone {
    /// `[time, offset]` for each time from which a new offset holds, in order.
    pub changes: Vec<[f64; 2]>,
}

impl Zone {
    fn offset(&self, time: f64) -> Option<f64> {
        let passed = self.changes.partition_point(|change| change[0] <= time);
        self.changes.get(passed.saturating_sub(1)).map(|change| change[1])
    }
}

/// What a series remembers of its times. It starts as zeros, as part of a flat state.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Clock {
    /// How many times it has seen.
    pub ticks: f64,
    /// The latest time.
    pub time: f64,
    /// The latest offset from UTC.
    pub offset: f64,
    /// The gap that leads a majority vote, and its lead.
    common_gap: f64,
    votes: f64,
    mean_gap: f64,
    /// A bit for each day of the week that has had a row.
    weekdays: f64,
    first_time: f64,
    /// The latest day of a month that has had a row, from 0.
    latest_day: f64,
    /// The earliest and the latest second of the local day that has had a row.
    opening: [f64; 2],
}

impl Clock {
    /// The floats that it takes in a state, from which `bytemuck` casts it.
    pub const LEN: usize = size_of::<Self>() / size_of::<f64>();

    /// Takes the next row's time, and returns how many usual steps it lies after the one before.
    /// Equal times are allowed. A missing time, or one that runs backwards, is an error that
    /// names row 0 and changes nothing.
    #[inline(always)]
    pub fn tick(&mut self, time: f64, offset: f64) -> Result<f64> {
        self.check(time, offset)?;
        let gap = if self.ticks == 0.0 { 0.0 } else { time - self.time };
        let steps = self.step().map_or(1.0, |step| gap / step);
        if gap > 0.0 {
            self.vote(gap, offset - self.offset);
        }
        let second = second_of_day(time + offset);
        if self.ticks == 0.0 {
            (self.first_time, self.opening) = (time, [second; 2]);
        } else if second < self.opening[0] {
            self.opening[0] = second;
        } else if second > self.opening[1] {
            self.opening[1] = second;
        }
        if self.ticks == 0.0 || gap > 27.0 * DAY {
            let day = floor((time + offset) / DAY) - month_of(time + offset).1[0];
            self.latest_day = self.latest_day.max(day as f64);
        }
        self.weekdays = f64::from(self.weekdays as u8 | weekday_bit(time + offset));
        (self.ticks, self.time, self.offset) = (self.ticks + 1.0, time, offset);
        Ok(steps)
    }

    /// The error that [`tick`](Self::tick) would return.
    #[inline]
    pub fn check(&self, time: f64, offset: f64) -> Result<()> {
        let is_later = self.ticks == 0.0 || time >= self.time;
        if is_later && time.abs() <= LATEST && offset.abs() <= DAY {
            Ok(())
        } else {
            Err(self.refusal(time, offset))
        }
    }

    #[cold]
    fn refusal(&self, time: f64, offset: f64) -> Error {
        let (value, reason) = if time.is_nan() || offset.is_nan() {
            ("the time".into(), "is missing".into())
        } else if time.abs() > LATEST || offset.abs() > DAY {
            (format!("the time {time:e}"), "is too large for seconds since 1970".into())
        } else {
            let before = show_time(self.time + self.offset);
            let reason =
                format!("runs backwards from {before}: sort the rows of each series by time");
            (format!("the time {}", show_time(time + offset)), reason)
        };
        Error::Value(Box::new(InvalidValue { row: 0, value, reason, outside_support: false }))
    }

    #[inline]
    fn vote(&mut self, gap: f64, offset_change: f64) {
        // A day is 23 or 25 hours long when the clocks change.
        let gap = if gap > 0.9 * DAY { gap + offset_change } else { gap };
        self.mean_gap += (gap - self.mean_gap)
            * if self.mean_gap == 0.0 { 1.0 } else { self.ticks.min(64.0).recip() };
        let agrees = (gap - self.common_gap).abs() <= 0.12 * self.common_gap;
        if self.votes == 0.0 || (self.votes == 1.0 && !agrees && gap < self.common_gap) {
            (self.common_gap, self.votes) = (gap, 1.0);
        } else if agrees {
            self.votes = (self.votes + 1.0).min(64.0);
        } else {
            self.votes -= 0.5_f64.min(self.votes);
        }
    }

    /// The usual gap between rows in seconds: the most common of late, or the mean if none is.
    #[inline]
    pub fn step(&self) -> Option<f64> {
        let is_regular = self.votes >= (self.ticks / 8.0).min(4.0);
        Some(if is_regular { self.common_gap } else { self.mean_gap }).filter(|&step| step > 0.0)
    }

    /// The `[time, offset]` of the rows to come, at `step` seconds apart. A step of whole days or
    /// months keeps the local time of day, month ends stay month ends, and a series skips the
    /// days of the week on which it has had no row in a fortnight or more, and likewise the night
    /// after three days.
    pub fn future<'a>(
        &self,
        step: f64,
        zone: &'a Zone,
    ) -> impl Iterator<Item = [f64; 2]> + use<'a> {
        let clock = *self;
        let whole = |unit: f64, slack: f64| {
            Some((step / unit).round())
                .filter(|count| *count >= 1.0 && (step - count * unit).abs() <= slack)
        };
        // Four weeks are no month, once the rows have kept to one day of the week.
        let is_weekly = (clock.weekdays as u8).count_ones() == 1
            && clock.ticks > 2.0
            && step % (7.0 * DAY) == 0.0;
        let (months, days) =
            (whole(MONTH, 3.0 * DAY).filter(|_| !is_weekly), whole(DAY, 0.05 * DAY));
        let ([opens, closes], age) = (clock.opening, clock.time - clock.first_time);
        let shuts =
            step > 0.0 && age >= 2.0 * DAY && DAY - (closes - opens) > (2.5 * step).max(DAY / 12.0);
        let skips = (days == Some(1.0) || step < DAY / 2.0)
            && age >= 13.0 * DAY
            && clock.weekdays as u8 & 127 != 127;
        let (mut local, mut count) = (clock.time + clock.offset, 0.0);
        std::iter::repeat_with(move || {
            count += 1.0;
            let offset_at = |time| zone.offset(time).unwrap_or(clock.offset);
            match (months, days) {
                (Some(months), _) => local = clock.months_on(months * count),
                (_, Some(days)) => local += days * DAY,
                _ if shuts || skips => {
                    let midnight = local - second_of_day(local);
                    local += step;
                    if shuts && local - midnight > closes + 0.5 * step {
                        local = midnight + DAY + opens;
                    }
                }
                _ => return [clock.time + count * step, offset_at(clock.time + count * step)],
            }
            while skips
                && clock.weekdays as u8 & 127 != 0
                && clock.weekdays as u8 & weekday_bit(local) == 0
            {
                local += DAY;
            }
            let offset = offset_at(local - offset_at(local - clock.offset));
            [local - offset, offset]
        })
    }

    /// The local time so many months after the latest.
    fn months_on(&self, months: f64) -> f64 {
        let local = self.time + self.offset;
        let (today, (month, [first, next])) = (floor(local / DAY), month_of(local));
        let day = match today + 1 == next {
            true if self.latest_day >= 29.0 || self.ticks == 1.0 => 30,
            true => (self.latest_day as i64).max(today - first),
            false => today - first,
        };
        let month = month + months.min(1e9) as i64;
        let then = (first_day(month) + day).min(first_day(month + 1) - 1);
        local + (then - today) as f64 * DAY
    }
}

#[inline]
fn second_of_day(local: f64) -> f64 {
    local - floor(local / DAY) as f64 * DAY
}

#[inline]
fn weekday_bit(local: f64) -> u8 {
    1 << floor(local / DAY).rem_euclid(7)
}
