//! When the rows of a series happen.

use std::borrow::Cow;

use super::series::Series;
use crate::data::calendar::{Clock, Moment, Season};
use crate::data::rows::Input;
use crate::error::Result;

pub(super) struct Timing<'a> {
    /// The usual seconds between rows, or infinity if that is not known.
    pub step: f64,
    /// The time of each row in usual steps. Without times, a row is a step.
    pub steps: Cow<'a, [f64]>,
    places: &'a [f64],
    times: Option<&'a [f64]>,
    offsets: Option<&'a [f64]>,
}

impl<'a> Timing<'a> {
    /// A time that is missing or runs backwards is an error.
    pub fn of(series: &'a Series<'_>) -> Result<Self> {
        let (inputs, places) = (series.chunk().inputs, &series.places[..]);
        let (times, offsets) = (inputs[Input::Time as usize], inputs[Input::UtcOffset as usize]);
        let mut timing = Self { step: f64::INFINITY, steps: places.into(), places, times, offsets };
        let Some(times) = times else { return Ok(timing) };
        let mut clock = Clock::default();
        for (row, &time) in times.iter().enumerate() {
            clock.tick(time, timing.offset(row)).map_err(|error| error.at_row(|_| row))?;
        }
        let gaps = times.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > 0.0);
        let mut gaps: Vec<_> = gaps.collect();
        if !gaps.is_empty() {
            let middle = (gaps.len() - 1) / 2;
            timing.step = *gaps.select_nth_unstable_by(middle, f64::total_cmp).1;
            timing.steps = times.iter().map(|time| (time - times[0]) / timing.step).collect();
        }
        Ok(timing)
    }

    /// The usual steps in one cycle.
    pub fn steps_in(&self, season: Season) -> f64 {
        season.period() / if season.needs_time() { self.step } else { 1.0 }
    }

    pub fn moment(&self, row: usize) -> Moment {
        let local = self.times.map_or(0.0, |times| times[row] + self.offset(row));
        Moment { row: self.places[row], local }
    }

    fn offset(&self, row: usize) -> f64 {
        self.offsets.map_or(0.0, |offsets| offsets[row])
    }
}
