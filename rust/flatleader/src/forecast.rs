//! Forecasts several rows ahead, for one series or a whole panel.
//!
//! ```
//! use flatleader::{Model, Run, calendar::Season, forecast::Horizon};
//!
//! let week = [20, 22, 21, 23, 30, 45, 41];
//! let mut shop = Model::auto(&[Season::Rows(7.0)])?.predictor();
//! shop.extend(&week.repeat(8))?;
//!
//! let days = shop.forecast_ahead(&Horizon::new(7, &[0.1, 0.9]), Run::default())?;
//! assert!(days.means[5] > 1.8 * days.means[0]);
//! let totals = shop.forecast_ahead(&Horizon::new(7, &[]).cumulative(), Run::default())?;
//! assert!((totals.means[6] - 202.0).abs() < 5.0);
//! # Ok::<(), flatleader::Error>(())
//! ```

use serde_json::json;

use crate::data::calendar::Season;
use crate::data::design::Design;
use crate::data::groups::Groups;
use crate::data::rows::Rows;
use crate::data::run::Run;
use crate::engine::model::{Model, Spec};
use crate::error::Result;
use crate::store::{Bank, Predictor};
pub use crate::tasks::horizon::{Forecasts, Horizon};
use crate::tasks::{auto, forecast};

impl Model {
    /// The adaptive model with these seasons, which may be none. With the day, the week or the
    /// year among them, every row needs its [time](crate::Input::Time).
    ///
    /// For exposure, trials or covariates, use [`from_spec`](Self::from_spec) with the argument
    /// `inputs`, as for a family.
    pub fn auto(seasons: &[Season]) -> Result<Self> {
        let mut spec = Spec { family: auto::NAME.into(), ..Spec::default() };
        spec.arguments.insert("season".into(), json!(seasons));
        if seasons.iter().any(|season| season.needs_time()) {
            spec.arguments.insert(Design::ARGUMENT.into(), json!({ "time": { "calendar": true } }));
        }
        Self::from_spec(spec)
    }

    /// The forecasts of each group of `rows`. They are those of a [`Bank`] that has learnt the
    /// same rows, but the adaptive model holds no state for longer than its forecasts take.
    pub fn forecast_ahead<'a>(
        &self,
        rows: impl Into<Rows<'a>>,
        groups: &Groups,
        horizon: &Horizon<'_>,
        run: Run<'_>,
    ) -> Result<Forecasts> {
        forecast::of_rows(self, rows.into(), groups, horizon, run, Self::from_spec)
    }
}

impl Predictor {
    /// The mean and the quantiles of the next rows.
    pub fn forecast_ahead(&self, horizon: &Horizon<'_>, run: Run<'_>) -> Result<Forecasts> {
        forecast::of_states(&self.model, &self.state, horizon, run, Model::from_spec)
    }
}

impl Bank {
    /// The mean and the quantiles of each series' next rows. Under the adaptive model, the series
    /// borrow their start, their variance and their season from each other.
    pub fn forecast_ahead(&self, horizon: &Horizon<'_>, run: Run<'_>) -> Result<Forecasts> {
        forecast::of_states(&self.model, &self.states, horizon, run, Model::from_spec)
    }
}
