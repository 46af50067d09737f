//! What is fixed for every series of a monitor.

use serde::{Deserialize, Serialize};

use super::seasons::MOST_SEASONS;
use crate::data::calendar::Season;
use crate::error::{Error, Result, show};

/// What the rows have for [`Input::Time`](crate::Input::Time).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Timing {
    /// Nothing.
    #[default]
    None,
    /// Numbers in any unit.
    Numbers,
    /// Seconds since 1970 began in UTC.
    Dates,
}

/// How a [`Monitor`](super::Monitor) watches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The rate of false incidents for each row of a steady series: 10⁻⁴ by default.
    pub alpha: f64,
    /// What the times are.
    pub time: Timing,
    /// Up to four seasons, the shortest first. By default, dates imply [`Season::CLOCK`].
    pub seasons: Option<Vec<Season>>,
    /// Whether the values are the codes of labels, which have no order.
    pub labels: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { alpha: 1e-4, time: Timing::None, seasons: None, labels: false }
    }
}

impl Settings {
    pub(super) fn seasons(&self) -> &[Season] {
        let implied: &[Season] = if self.time == Timing::Dates { &Season::CLOCK } else { &[] };
        self.seasons.as_deref().unwrap_or(implied)
    }

    pub(super) fn check(&self) -> Result<()> {
        if !(1e-15..=0.1).contains(&self.alpha) {
            let alpha = show(self.alpha);
            return Err(Error::argument(format!("alpha must be from 1e-15 to 0.1, not {alpha}")));
        }
        if self.seasons().len() > MOST_SEASONS {
            return Err(Error::argument(format!(
                "a monitor follows at most {MOST_SEASONS} seasons"
            )));
        }
        self.seasons().iter().try_for_each(|&season| match season {
            _ if season.needs_time() && self.time != Timing::Dates => {
                Err(Error::argument(format!("the season \"{season}\" needs dates for time")))
            }
            _ => season.check(),
        })
    }
}
