//! One watched series: the layout of its state, and all the checks of one row.

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut, from_bytes, from_bytes_mut};

use super::arrivals::{Arrivals, WEEK_HOURS};
use super::incident::{Finding, Kind, Moment, Record};
use super::labels::Labels;
use super::missing::Missing;
use super::numbers::{Band, Numbers, Size};
use super::seasons::{self, MOST_SEASONS, Phase, Seasons};
use super::settings::{Settings, Timing};
use crate::data::calendar::{self, DAY, Season};
use crate::error::Result;
use crate::math::lanes::Instructions;

/// The most slots in the profile of a season that is counted in rows.
const MOST_SLOTS: f64 = 2016.0;

/// The state is the counts, the missing values, any arrivals, then labels or numbers and profiles.
#[derive(Clone, Debug)]
pub struct Layout {
    /// −log alpha.
    pub threshold: f64,
    pub time: Timing,
    pub has_labels: bool,
    /// Shortest first.
    pub seasons: Vec<Season>,
}

pub struct Row {
    pub value: f64,
    pub size: Size,
    pub moment: Moment,
    pub utc_offset: f64,
    pub begins_batch: bool,
    pub wants_band: bool,
}

/// All that is said of one row.
pub struct Report {
    pub band: Band,
    /// −log of the chance per row of anything so odd. NaN for a row that is not judged.
    pub score: f64,
    pub is_alert: bool,
    pub is_skipped: bool,
    /// The time after which the next row is late.
    pub due: f64,
    pub incident: Option<Record>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Counts {
    /// The rows, skipped ones included.
    pub rows: f64,
    pub skipped: f64,
}

impl Counts {
    pub fn of(state: &[f64]) -> &Self {
        from_bytes(cast_slice(&state[..len_of::<Self>()]))
    }
}

const fn len_of<T>() -> usize {
    size_of::<T>() / size_of::<f64>()
}

/// Takes a `T` off the front of a state.
fn take<'a, T: Pod>(state: &mut &'a mut [f64]) -> &'a mut T {
    let (own, rest) = std::mem::take(state).split_at_mut(len_of::<T>());
    *state = rest;
    from_bytes_mut(cast_slice_mut(own))
}

fn slots(season: Season) -> usize {
    match season {
        Season::Day => 288,
        Season::Week => WEEK_HOURS,
        Season::Year => 48,
        Season::Rows(period) => period.min(MOST_SLOTS).round() as usize,
    }
}

impl Layout {
    pub fn new(settings: &Settings) -> Self {
        let (time, seasons) = (settings.time, settings.seasons().to_vec());
        Self { threshold: -settings.alpha.ln(), time, has_labels: settings.labels, seasons }
    }

    pub fn arrivals<'a>(&self, state: &'a mut [f64]) -> Option<&'a mut Arrivals> {
        let mut rest = &mut state[len_of::<Counts>() + len_of::<Missing>()..];
        (self.time != Timing::None).then(|| take(&mut rest))
    }

    /// The codes of the labels that a series follows.
    pub fn labels<'a>(&self, state: &'a [f64]) -> &'a [f64] {
        if !self.has_labels {
            return &[];
        }
        from_bytes::<Labels>(cast_slice(&state[state.len() - len_of::<Labels>()..])).codes()
    }

    pub fn state_len(&self) -> usize {
        let profiles: usize =
            self.seasons.iter().map(|&season| seasons::state_len(slots(season))).sum();
        let values =
            if self.has_labels { len_of::<Labels>() } else { len_of::<Numbers>() + profiles };
        len_of::<Counts>()
            + len_of::<Missing>()
            + usize::from(self.time != Timing::None) * len_of::<Arrivals>()
            + values
    }

    /// Writes where a row falls in each season, and returns how many seasons apply.
    #[inline(always)]
    fn place(&self, phases: &mut [Phase], at: calendar::Moment, step: f64, age: f64) -> usize {
        let mut start = 0;
        for (index, (&season, phase)) in self.seasons.iter().zip(phases).enumerate() {
            // With a row every few days or more often, the level follows the year by itself.
            if season == Season::Year && index > 0 && step < 6.0 * DAY {
                return index;
            }
            let (slots, period) = (slots(season), season.period());
            let (step, age) = if season.needs_time() { (step, age) } else { (1.0, at.row) };
            let share = step * slots as f64 / period;
            *phase = Phase {
                start,
                slots,
                slot: season.slot(at, slots),
                share: if share > 0.9 { 1.0 } else { share },
                has_cycled: age >= period,
                is_week: season == Season::Week,
            };
            start += seasons::state_len(slots);
        }
        self.seasons.len()
    }

    /// Judges and learns one row. NaN is a missing value.
    #[inline]
    pub fn update(&self, state: &mut [f64], row: &Row, on: Instructions) -> Result<Report> {
        on.run_plain(
            #[inline(always)]
            || self.check(state, row),
        )
    }

    #[inline(always)]
    fn check(&self, mut state: &mut [f64], row: &Row) -> Result<Report> {
        let (counts, missing): (&mut Counts, &mut Missing) = (take(&mut state), take(&mut state));
        let (moment, threshold, nan) = (row.moment, self.threshold, f64::NAN);
        let mut report = Report {
            band: [nan; 3],
            score: nan,
            is_alert: false,
            is_skipped: false,
            due: nan,
            incident: None,
        };
        let mut at = calendar::Moment {
            row: counts.rows - counts.skipped,
            local: moment.time + row.utc_offset,
        };
        counts.rows += 1.0;

        let (mut step, mut age) = (1.0, 0.0);
        if self.time != Timing::None {
            let arrivals: &mut Arrivals = take(&mut state);
            if arrivals.has_seen(moment.time, row.value, row.begins_batch) {
                counts.skipped += 1.0;
                return Ok(Report { is_skipped: true, ..report });
            }
            report.add(
                arrivals.update(moment, row.utc_offset, self.time == Timing::Dates, threshold)?,
                moment,
            );
            at.row += arrivals.left_out;
            (step, age, report.due) = (arrivals.step(), arrivals.age(), arrivals.due());
        }
        report.add(missing.update(row.value.is_nan(), moment, threshold), moment);

        let is_empty = matches!(row.size, Size::Exposure(0.0) | Size::Trials(0.0));
        let is_judged = if row.value.is_nan() || is_empty {
            false
        } else if self.has_labels {
            let labels: &mut Labels = take(&mut state);
            report.add(labels.update(row.value, moment, threshold), moment);
            labels.is_ready()
        } else {
            let numbers: &mut Numbers = take(&mut state);
            let mut phases = [Phase::default(); MOST_SEASONS];
            let count = self.place(&mut phases, at, step, age);
            let seasons = &mut Seasons { state, phases: &phases[..count] };
            let (finding, band) =
                numbers.update(row.value, row.size, moment, seasons, threshold, row.wants_band);
            report.add(finding, moment);
            report.band = band;
            numbers.is_ready()
        };
        if !is_judged && report.incident.is_none() {
            report.score = nan;
        }
        Ok(report)
    }
}

impl Report {
    /// Takes in what a check found. A row reports one incident at most: another one waits for its
    /// own next row.
    #[inline(always)]
    fn add(&mut self, finding: Finding<'_>, moment: Moment) {
        self.score = self.score.max(finding.score).max(0.0);
        let ends_silence = self.incident.is_some_and(|first| Kind::of(first.kind) == Kind::Silence);
        if let Some(record) = finding.record.filter(|_| !self.is_alert && !ends_silence) {
            if record.is_reported == 0.0 {
                (record.is_reported, record.opened, self.is_alert) = (1.0, moment, true);
            }
            self.incident = Some(*record);
        }
    }
}
