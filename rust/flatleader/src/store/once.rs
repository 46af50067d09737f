//! Whole series, with no state to keep.

use super::{Bank, Batch, Predictor};
use crate::data::column::Column;
use crate::data::groups::Groups;
use crate::data::outputs::Outputs;
use crate::data::rows::Rows;
use crate::data::run::Run;
use crate::data::score::{Parameters, Score};
use crate::engine::model::Model;
use crate::error::Result;

impl Model {
    /// A predictor that has seen nothing.
    pub fn predictor(&self) -> Predictor {
        Predictor::new(self.clone())
    }

    /// The totals of a whole series.
    pub fn score(&self, values: &(impl Column + ?Sized)) -> Result<Score> {
        let mut predictor = self.predictor();
        predictor.extend(values)?;
        predictor.score()
    }

    /// The totals and the maximum-likelihood parameters of a whole series, which may have inputs.
    pub fn fit<'a>(&self, rows: impl Into<Rows<'a>>) -> Result<(Score, Parameters)> {
        let mut predictor = self.whole().predictor();
        predictor.feed(rows, Outputs::default(), Run::default())?;
        Ok((predictor.score()?, predictor.parameters()))
    }

    /// Each outcome's loss, predicted from earlier outcomes only.
    pub fn losses(&self, values: &(impl Column + ?Sized)) -> Result<Vec<f64>> {
        self.for_losses().predictor().losses(values)
    }

    /// Writes the per-row results of a whole series, or of one for each group. With no state to
    /// keep, it finds losses faster than a [`Predictor`] does.
    pub fn feed<'a>(
        &self,
        rows: impl Into<Rows<'a>>,
        groups: Option<&Groups>,
        mut outputs: Outputs<'_>,
        run: Run<'_>,
    ) -> Result<()> {
        let is_lean = outputs.losses.is_some() && outputs.columns().count() == 1;
        let (model, rows) = (if is_lean { self.for_losses() } else { self.clone() }, rows.into());
        match groups {
            Some(groups) => {
                Bank::new(model).feed(Batch { rows, groups, series: None, run }, outputs)
            }
            None => Predictor::new(model).feed(rows, outputs, run),
        }
    }

    /// The regret after each outcome.
    pub fn regrets(&self, values: &(impl Column + ?Sized)) -> Result<Vec<f64>> {
        self.predictor().regrets(values)
    }
}
