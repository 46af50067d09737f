//! One series, in constant memory.

use crate::data::column::Column;
use crate::data::outputs::Outputs;
use crate::data::rows::{Buffers, Chunk, Input, Rows};
use crate::data::run::Run;
use crate::data::score::{Parameters, Score};
use crate::engine::forecast::Forecast;
use crate::engine::model::Model;
use crate::engine::watch::Watch;
use crate::engine::{Pass, Workspace};
use crate::error::{Error, Result};

/// Forecasts, scores and learns a series, one outcome or one chunk at a time.
///
/// NaN is a missing outcome: it is counted and skipped. Any error leaves the predictor as it was.
///
/// ```
/// use flatleader::{Model, family::Normal};
///
/// let mut predictor = Model::new(Normal).predictor();
/// predictor.extend(&[4.9, 5.2, 5.0, 4.8, 5.1, 5.3, 4.7, 5.0])?;
/// let usual = predictor.update(5.1)?;
/// let wild = predictor.update(9.0)?;
/// assert!(wild > usual + 100.0);
/// # Ok::<(), flatleader::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Predictor {
    pub(crate) model: Model,
    pub(crate) state: Vec<f64>,
}

impl Predictor {
    /// A predictor that has seen nothing.
    pub fn new(model: Model) -> Self {
        Self { state: vec![0.0; model.forecaster.state_len()], model }
    }

    /// The model that it forecasts with.
    pub fn model(&self) -> &Model {
        self.model.plain()
    }

    /// This predictor, if its model has this name.
    pub(crate) fn of_kind(self, name: &str) -> Result<Self> {
        match self.model.description().name {
            found if found == name => Ok(self),
            found => Err(Error::argument(format!("this predictor is for {found}, not for {name}"))),
        }
    }

    /// The number of rows that it has seen, missing ones included.
    pub fn rows(&self) -> u64 {
        self.model.forecaster.rows(&self.state)
    }

    /// Whether the warm-up is over, so that the next outcome is predicted.
    pub fn is_ready(&self) -> bool {
        self.model.forecaster.is_ready(&self.state)
    }

    /// Learns `x` and returns its loss, which is NaN in the warm-up.
    #[inline]
    pub fn update(&mut self, x: f64) -> Result<f64> {
        self.update_row(&[x])
    }

    /// As [`update`](Self::update), for a family whose outcomes are vectors.
    #[inline]
    pub fn update_row(&mut self, x: &[f64]) -> Result<f64> {
        self.model.forecaster.step(&mut self.state, x)
    }

    /// Scores and learns a chunk of outcomes.
    pub fn extend(&mut self, values: &(impl Column + ?Sized)) -> Result<()> {
        self.feed(&values, Outputs::default(), Run::default())
    }

    /// Learns a chunk of outcomes and returns their losses.
    pub fn losses(&mut self, values: &(impl Column + ?Sized)) -> Result<Vec<f64>> {
        let mut losses = vec![0.0; self.model.rows(values.size())?];
        self.feed(&values, Outputs::losses(&mut losses), Run::default())?;
        Ok(losses)
    }

    /// Learns a chunk of outcomes and returns the regret after each.
    pub fn regrets(&mut self, values: &(impl Column + ?Sized)) -> Result<Vec<f64>> {
        let mut regrets = vec![0.0; self.model.rows(values.size())?];
        self.feed(&values, Outputs::regrets(&mut regrets), Run::default())?;
        Ok(regrets)
    }

    /// Scores and learns a chunk in one pass, writing any per-row results to your own buffers.
    ///
    /// Tails are calibrated for alerts, unless the model names a strategy, and are
    /// [robust](Watch::robust). Outcomes that are learnt with no tails count as they are.
    pub fn feed<'a>(
        &mut self,
        rows: impl Into<Rows<'a>>,
        outputs: Outputs<'_>,
        run: Run<'_>,
    ) -> Result<()> {
        self.watch(rows, outputs, Watch::default(), run)
    }

    /// As [`feed`](Self::feed), with a choice of what is learnt.
    pub fn watch<'a>(
        &mut self,
        rows: impl Into<Rows<'a>>,
        outputs: Outputs<'_>,
        how: Watch,
        run: Run<'_>,
    ) -> Result<()> {
        if how.learn && !outputs.wants_tails() {
            return self.pass(rows.into(), outputs, run);
        }
        let mut later = self.watched(how.robust);
        if !how.learn {
            later.model = later.model.frozen();
            return later.pass(rows.into(), outputs, run);
        }
        later.pass(rows.into(), outputs, run)?;
        *self = later;
        Ok(())
    }

    /// The range of next outcomes whose lower tail is at least `lower` and whose upper tail is at
    /// least `upper`, as [`feed`](Self::feed) would find them. It is NaN in the warm-up.
    pub fn bounds(&self, lower: f64, upper: f64) -> Result<[f64; 2]> {
        self.bounds_given(lower, upper, &[])
    }

    /// As [`bounds`](Self::bounds), for a next row with these inputs.
    pub fn bounds_given(
        &self,
        lower: f64,
        upper: f64,
        inputs: &[(Input, &[f64])],
    ) -> Result<[f64; 2]> {
        self.model.description().check_ordered()?;
        if !((0.0..1.0).contains(&lower) && (0.0..1.0).contains(&upper)) {
            return Err(Error::argument("a tail probability must be at least 0 and below 1"));
        }
        let Self { model, state } = &self.watched(true);
        let forecast = match &model.watching {
            Some((watcher, _)) => {
                self.with_next(inputs, |given| Ok(watcher.forecast(state, given)))?
            }
            None => self.is_ready().then(|| self.forecast_given(inputs)),
        };
        forecast.map_or(Ok([f64::NAN; 2]), |forecast| forecast?.bounds([lower, upper]))
    }

    /// A copy with a second estimate for its tails, if it needs one.
    fn watched(&self, robust: bool) -> Self {
        let Some(model) = self.model.watched(robust) else { return self.clone() };
        if self.model.watching.is_some() {
            return Self { model, state: self.state.clone() };
        }
        let mut wide = Self::new(model);
        wide.model.forecaster.adopt(&self.state, &mut wide.state);
        wide
    }

    fn pass(&mut self, rows: Rows<'_>, mut outputs: Outputs<'_>, run: Run<'_>) -> Result<()> {
        let rows = self.model.check(rows, Some(&mut outputs))?;
        let (mut later, workspace) = (self.state.clone(), &mut Workspace::default());
        self.model
            .forecaster
            .feed(&mut later, Pass { rows, outputs: Some(outputs), run, workspace })?;
        self.state = later;
        Ok(())
    }

    /// The distribution of the next outcome. There is none during the warm-up.
    pub fn forecast(&self) -> Result<Forecast<'_>> {
        self.forecast_given(&[])
    }

    /// As [`forecast`](Self::forecast), for a next row with these exposure, trials or covariates.
    pub fn forecast_given(&self, inputs: &[(Input, &[f64])]) -> Result<Forecast<'_>> {
        let (about, predict) = (self.model.description(), self.model.predicting()?);
        if !self.is_ready() {
            return Err(Error::argument(format!(
                "there is no forecast yet: {} is still in its warm-up, and needs more outcomes \
                 (or more varied ones) or a start",
                about.name
            )));
        }
        self.with_next(inputs, |given| {
            Ok(Forecast::new(about, predict.laws_at(&self.state, given)?))
        })
    }

    /// Calls `act` with the inputs of the next row, once they are checked.
    fn with_next<T>(
        &self,
        inputs: &[(Input, &[f64])],
        act: impl FnOnce(&Chunk<'_>) -> Result<T>,
    ) -> Result<T> {
        if inputs.is_empty() {
            return act(&Chunk::NONE);
        }
        let rows = inputs
            .iter()
            .fold(Rows::from(&[0.0]), |rows, (input, values)| rows.with(*input, values));
        let rows = self.model.check(rows, Some(&mut Outputs::default()))?;
        act(&rows.chunk(0..1, &mut Buffers::default())?)
    }

    /// The totals so far.
    pub fn score(&self) -> Result<Score> {
        self.model.forecaster.score(&self.state)
    }

    /// The maximum-likelihood parameters of all the outcomes so far, by name.
    pub fn parameters(&self) -> Parameters {
        self.model.forecaster.parameters(&self.state)
    }
}
