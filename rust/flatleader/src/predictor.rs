//! One series, in constant memory.

use crate::column::Column;
use crate::engine::{Pass, Workspace};
use crate::error::Result;
use crate::model::Model;
use crate::outputs::Outputs;
use crate::run::Run;
use crate::score::{Parameters, Score};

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
        Self { state: vec![0.0; model.coder.state_len()], model }
    }

    /// The model that it forecasts with.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The number of rows that it has seen, missing ones included.
    pub fn rows(&self) -> u64 {
        self.model.coder.rows(&self.state)
    }

    /// Whether the warm-up is over, so that the next outcome is predicted.
    pub fn is_ready(&self) -> bool {
        self.model.coder.is_ready(&self.state)
    }

    /// Learns `x` and returns its loss, which is NaN in the warm-up.
    #[inline]
    pub fn update(&mut self, x: f64) -> Result<f64> {
        self.update_row(&[x])
    }

    /// As [`update`](Self::update), for a family whose outcomes are vectors.
    #[inline]
    pub fn update_row(&mut self, x: &[f64]) -> Result<f64> {
        self.model.coder.step(&mut self.state, x)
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
    pub fn feed(
        &mut self,
        column: &dyn Column,
        mut outputs: Outputs<'_>,
        run: Run<'_>,
    ) -> Result<()> {
        let rows = self.model.rows(column.size())?;
        outputs.check_rows(rows)?;
        let (mut later, workspace) = (self.state.clone(), &mut Workspace::default());
        let outputs = Some(outputs.rows(0..rows));
        self.model.coder.feed(&mut later, Pass { column, outputs, run, workspace })?;
        self.state = later;
        Ok(())
    }

    /// The totals so far.
    pub fn score(&self) -> Result<Score> {
        self.model.coder.score(&self.state)
    }

    /// The maximum-likelihood parameters of all the outcomes so far, by name.
    pub fn parameters(&self) -> Parameters {
        self.model.coder.parameters(&self.state)
    }
}
