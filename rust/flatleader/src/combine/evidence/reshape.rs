//! Forecasts that belong to no family.
//!
//! If a forecast p with distribution function F is right, F(x) is uniform. So for any density g on
//! the unit interval, p(x)·g(F(x)) is a forecast too, and a histogram of the earlier F(x) learns
//! whatever shape p lacks. A count covers the interval from F(x − 1) to F(x), and gets the mean of
//! g over that.

use std::sync::Arc;

use super::histograms::{BINS, FORECASTS, bend};
use crate::combine::fixed_share::Member;
use crate::data::outputs::Outputs;
use crate::data::rows::Input;
use crate::data::score::{Parameters, Score};
use crate::engine::model::Model;
use crate::engine::state::MOST_COUNTED;
use crate::engine::{Forecaster, Pass};
use crate::error::Result;
use crate::family::Description;

/// The losses of a model's own forecast, and of that forecast bent by each histogram.
const LOSSES: [&str; 1 + FORECASTS] = ["losses", "folded_3", "folded_8", "cells_6", "cells_16"];

/// Its state is the model's, and then the number of outcomes in each bin.
struct Reshaped(Arc<dyn Forecaster>);

pub(super) fn reshaped(model: Model) -> Member {
    Member {
        forecaster: Arc::new(Reshaped(model.for_losses().forecaster)),
        losses: &LOSSES,
        is_reserve: false,
    }
}

impl Forecaster for Reshaped {
    fn description(&self) -> &Description {
        self.0.description()
    }

    fn state_len(&self) -> usize {
        self.0.state_len() + BINS
    }

    fn is_state(&self, state: &[f64]) -> bool {
        let (own, counts) = state.split_at(self.0.state_len());
        self.0.is_state(own) && counts.iter().all(|count| (0.0..=MOST_COUNTED).contains(count))
    }

    fn migrate(&self, saved: &mut &[f64], state: &mut [f64]) -> Option<()> {
        let (own, counts) = state.split_at_mut(self.0.state_len());
        self.0.migrate(saved, own)?;
        saved.split_off(..BINS).map(|saved| counts.copy_from_slice(saved))
    }

    fn takes(&self, input: Input) -> bool {
        self.0.takes(input)
    }

    fn rows(&self, state: &[f64]) -> u64 {
        self.0.rows(&state[..self.0.state_len()])
    }

    fn is_ready(&self, state: &[f64]) -> bool {
        self.0.is_ready(&state[..self.0.state_len()])
    }

    fn feed(&self, state: &mut [f64], mut pass: Pass<'_>) -> Result<()> {
        let (own, counts) = state.split_at_mut(self.0.state_len());
        let Outputs { losses, mut others, .. } = pass.outputs.take().unwrap_or_default();
        let (losses, mut tails) = (losses.unwrap_or_default(), vec![0.0; 2 * pass.rows.len()]);
        let (lower, upper) = tails.split_at_mut(pass.rows.len());
        let wanted = Outputs::losses(losses).with("lower_tails", lower).with("upper_tails", upper);
        self.0.feed(own, pass.writing(wanted))?;
        bend(counts, (lower, upper), losses, &mut others, pass.run.instructions);
        Ok(())
    }

    fn score(&self, state: &[f64]) -> Result<Score> {
        self.0.score(&state[..self.0.state_len()])
    }

    fn parameters(&self, state: &[f64]) -> Parameters {
        self.0.parameters(&state[..self.0.state_len()])
    }
}
