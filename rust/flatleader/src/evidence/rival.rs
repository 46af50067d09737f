//! One model that forecasts against the family under test, until it meets an outcome that it
//! gives no probability.

use super::reshape;
use crate::engine::{Pass, Workspace};
use crate::error::{Error, Result};
use crate::model::Model;
use crate::outputs::Outputs;
use crate::run::Run;

/// Fewer rows than this are scored faster by steps than by a pass.
const LEAST_FOR_A_PASS: usize = 4;

/// Its state is a flag that is 1 once it has dropped out, the model's state, and any histograms.
pub(super) struct Rival {
    model: Model,
    is_reshaped: bool,
}

/// The row at which a rival dropped out, and why.
pub(super) type Exit = (usize, Error);

impl Rival {
    pub fn plain(model: Model) -> Self {
        Self { model, is_reshaped: false }
    }

    /// The model's own forecast, and that forecast bent towards the shape of the data.
    pub fn reshaped(model: Model) -> Self {
        Self { model, is_reshaped: true }
    }

    /// The number of forecasts that it makes of each outcome.
    pub fn forecasts(&self) -> usize {
        1 + if self.is_reshaped { reshape::FORECASTS } else { 0 }
    }

    pub fn state_len(&self) -> usize {
        1 + self.model.coder.state_len() + if self.is_reshaped { reshape::STATE_LEN } else { 0 }
    }

    pub fn is_out(state: &[f64]) -> bool {
        state[0] == 1.0
    }

    pub fn is_state(&self, state: &[f64]) -> bool {
        let (own, histograms) = state[1..].split_at(self.model.coder.state_len());
        Self::is_out(state)
            || (state[0] == 0.0 && self.model.coder.is_state(own) && reshape::is_state(histograms))
    }

    pub fn is_ready(&self, state: &[f64]) -> bool {
        !Self::is_out(state) && self.model.coder.is_ready(&state[1..=self.model.coder.state_len()])
    }

    /// Learns rows that hold no missing value, and writes a column of `losses` for each forecast.
    /// A loss is NaN where there was no forecast, which never depends on that row's outcome.
    pub fn feed(
        &self,
        state: &mut [f64],
        values: &[f64],
        losses: &mut [f64],
        run: Run<'_>,
        workspace: &mut Workspace,
    ) -> Result<Option<Exit>> {
        losses.fill(f64::NAN);
        if Self::is_out(state) {
            return Ok(None);
        }
        let (coder, width) = (&self.model.coder, self.model.description().width);
        let rows = values.len() / width;
        let (own, histograms) = state[1..].split_at_mut(coder.state_len());
        let mut tails = vec![0.0; if self.is_reshaped { 2 * rows } else { 0 }];

        let mut outcome = Ok(());
        if rows < LEAST_FOR_A_PASS && !self.is_reshaped {
            outcome = values.chunks_exact(width).enumerate().try_for_each(|(row, x)| {
                losses[row] = coder.step(own, x).map_err(|error| error.at_row(|_| row))?;
                Ok(())
            });
        } else {
            let (saved, mut end) = (own.to_vec(), rows);
            // A pass checks every outcome before it scores one, so a shorter one may fail too.
            loop {
                let mut outputs = Outputs::losses(losses);
                if self.is_reshaped {
                    let (lower, upper) = tails.split_at_mut(rows);
                    (outputs.lower_tails, outputs.upper_tails) = (Some(lower), Some(upper));
                }
                let (column, outputs) = (&&values[..end * width], Some(outputs.rows(0..end)));
                match coder.feed(own, Pass { column, outputs, run, workspace }) {
                    Ok(()) => break,
                    Err(Error::Value(invalid)) => {
                        (end, outcome) = (invalid.row, Err(Error::Value(invalid)));
                        own.copy_from_slice(&saved);
                        losses[end..].fill(f64::NAN);
                    }
                    Err(error) => return Err(error),
                }
            }
            if self.is_reshaped {
                reshape::feed(histograms, tails.split_at(rows), losses);
            }
        }

        match outcome {
            Ok(()) => Ok(None),
            Err(Error::Value(invalid)) => {
                if coder.is_ready(own) {
                    let column = losses[invalid.row..].iter_mut().step_by(rows);
                    column.for_each(|loss| *loss = f64::INFINITY);
                }
                state.fill(0.0);
                state[0] = 1.0;
                Ok(Some((invalid.row, Error::Value(invalid))))
            }
            Err(error) => Err(error),
        }
    }
}
