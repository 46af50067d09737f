//! The answer to each question about a whole column, in one call and with the default settings.

use crate::data::calendar::Season;
use crate::data::column::Column;
use crate::data::key::Key;
use crate::data::run::Run;
use crate::engine::model::Model;
use crate::error::Result;
use crate::fit::Fitted;
use crate::tasks::changes::{Partition, Segmenter};
use crate::tasks::horizon::{Forecasts, Horizon};
use crate::tasks::monitor::{Incident, Monitor, Settings};
use crate::tasks::select::{Selection, Selector};

impl Selection {
    /// Ranks the default candidates on a column.
    pub fn of(values: &(impl Column + ?Sized)) -> Result<Self> {
        let mut selector: Selector = Selector::automatic()?;
        selector.feed(None, &values, Run::default())?;
        selector.selection(0, |_| true)
    }

    /// The name of the winner, unless every candidate is excluded.
    pub fn best_name(&self) -> Option<&str> {
        Some(self.name(self.best()?))
    }

    /// The winner's best member, with its parameters and its distribution.
    pub fn best_fit(&self) -> Option<Fitted> {
        self.fitted(self.best()?)
    }
}

impl Forecasts {
    /// What [the adaptive model](Model::auto) expects after a column, whose `seasons` are periods
    /// in rows.
    pub fn of(
        values: &(impl Column + ?Sized),
        seasons: &[f64],
        horizon: &Horizon<'_>,
    ) -> Result<Self> {
        let seasons: Vec<_> = seasons.iter().copied().map(Season::Rows).collect();
        let mut predictor = Model::auto(&seasons)?.predictor();
        predictor.extend(values)?;
        predictor.forecast_ahead(horizon, Run::default())
    }

    /// The mean and the quantiles of each row in turn.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = (f64, &[f64])> {
        let width = self.quantiles.len() / self.means.len().max(1);
        let each = self.means.iter().enumerate();
        each.map(move |(row, &mean)| (mean, &self.quantiles[row * width..][..width]))
    }
}

impl Incident<Key> {
    /// The incidents that a new [`Monitor`] finds in a column.
    pub fn all_in(values: &(impl Column + ?Sized)) -> Result<Vec<Self>> {
        Monitor::new(Settings::default())?.update(&values)
    }
}

impl Partition {
    /// A column cut at its changes of level, trend and spread, by the default [`Segmenter`].
    pub fn of(values: &(impl Column + ?Sized)) -> Result<Self> {
        Segmenter::default().partition(&values, Run::default())
    }
}
