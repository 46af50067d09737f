//! The cycles that a series may repeat, and a row's place in them.

use serde::{Deserialize, Serialize};

use super::dates::{DAY, floor, months};
use crate::error::{Error, Result, show};

/// A cycle that a series may repeat.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Season {
    /// The local day.
    Day,
    /// The local week, from Monday.
    Week,
    /// The local year, in which every month has the same share.
    Year,
    /// This many rows, missing ones included. It need not be whole.
    #[serde(untagged)]
    Rows(f64),
}

/// When a row happens.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Moment {
    /// How many rows of its series came before.
    pub row: f64,
    /// Its local time.
    pub local: f64,
}

impl Season {
    /// The seasons that times imply.
    pub const CLOCK: [Self; 3] = [Self::Day, Self::Week, Self::Year];

    /// An error if its period is out of range.
    pub(crate) fn check(self) -> Result<()> {
        match self {
            Self::Rows(period) if !(2.0..=1e9).contains(&period) => Err(Error::argument(format!(
                "a season's period must be from 2 to 10^9 rows, not {}",
                show(period)
            ))),
            _ => Ok(()),
        }
    }

    /// The length of a cycle: in seconds if it [needs time](Self::needs_time), and otherwise in rows.
    #[inline]
    pub fn period(self) -> f64 {
        match self {
            Self::Day => DAY,
            Self::Week => 7.0 * DAY,
            Self::Year => 365.0 * DAY,
            Self::Rows(period) => period,
        }
    }

    /// Whether it needs the rows' times.
    pub fn needs_time(self) -> bool {
        !matches!(self, Self::Rows(_))
    }

    /// The place of `moment` in a cycle that is cut into `slots` equal parts.
    #[inline]
    pub fn slot(self, moment: Moment, slots: usize) -> usize {
        self.slots_before(moment, slots).rem_euclid(slots as i64) as usize
    }

    /// With each cycle cut into `slots` equal parts, how many of them lie before `moment`. The
    /// remainder on division by `slots` is the place in the season.
    #[inline]
    pub fn slots_before(self, moment: Moment, slots: usize) -> i64 {
        let slots = slots as f64;
        let passed = match self {
            Self::Rows(period) => moment.row * slots / period,
            Self::Day => moment.local * slots / DAY,
            // 1970 began on a Thursday.
            Self::Week => (moment.local + 3.0 * DAY) * slots / (7.0 * DAY),
            Self::Year => months(moment.local) * slots / 12.0,
        };
        floor(passed)
    }
}

impl std::fmt::Display for Season {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Day => f.write_str("day"),
            Self::Week => f.write_str("week"),
            Self::Year => f.write_str("year"),
            Self::Rows(period) => write!(f, "{period}"),
        }
    }
}
