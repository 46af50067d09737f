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
use crate::error::{Error, Result};
use crate::family::Description;

/// The losses of a model's own forecast, and of that forecast bent by each histogram.
const LOSSES: [&str; 1 + FORECASTS] = ["losses", "folded_3", "folded_8", "cells_6", "cells_16"];

/// Until a series has this many rows, a forecast that allows for the doubt in the estimate is worth
/// its slow tails.
const YOUNG: u64 = 256;

/// Its state is the model's, and then the number of outcomes in each bin.
struct Reshaped {
    model: Arc<dyn Forecaster>,
    /// The same family under the strategy for a young series.
    young: Arc<dyn Forecaster>,
}

pub(super) fn reshaped(model: &Model, young: &Model) -> Member {
    let [model, young] = [model, young].map(|own| own.for_losses().forecaster);
    Member { forecaster: Arc::new(Reshaped { model, young }), losses: &LOSSES, is_reserve: false }
}

impl Forecaster for Reshaped {
    fn description(&self) -> &Description {
        self.model.description()
    }

    fn state_len(&self) -> usize {
        self.model.state_len() + BINS
    }

    fn is_state(&self, state: &[f64]) -> bool {
        let (own, counts) = state.split_at(self.model.state_len());
        self.model.is_state(own) && counts.iter().all(|count| (0.0..=MOST_COUNTED).contains(count))
    }

    fn migrate(&self, saved: &mut &[f64], state: &mut [f64]) -> Option<()> {
        let (own, counts) = state.split_at_mut(self.model.state_len());
        self.model.migrate(saved, own)?;
        saved.split_off(..BINS).map(|saved| counts.copy_from_slice(saved))
    }

    fn takes(&self, input: Input) -> bool {
        self.model.takes(input)
    }

    fn rows(&self, state: &[f64]) -> u64 {
        self.model.rows(&state[..self.model.state_len()])
    }

    fn is_ready(&self, state: &[f64]) -> bool {
        self.model.is_ready(&state[..self.model.state_len()])
    }

    fn feed(&self, state: &mut [f64], mut pass: Pass<'_>) -> Result<()> {
        let (own, counts) = state.split_at_mut(self.model.state_len());
        let Outputs { losses, mut others, .. } = pass.outputs.take().unwrap_or_default();
        let (losses, mut tails) = (losses.unwrap_or_default(), vec![0.0; 2 * pass.rows.len()]);
        let (lower, upper) = tails.split_at_mut(pass.rows.len());
        let wanted = Outputs::losses(losses).with("lower_tails", lower).with("upper_tails", upper);
        let (rows, mut all) = (pass.rows.len(), pass.writing(wanted));
        let early = rows.min(YOUNG.saturating_sub(self.model.rows(own)) as usize);
        for (model, part) in [(&self.young, 0..early), (&self.model, early..rows)] {
            if !part.is_empty() {
                let moved = |error: Error| error.at_row(|row| part.start + row);
                model.feed(own, all.window(part.clone())).map_err(moved)?;
            }
        }
        let on = all.run.instructions;
        drop(all);
        bend(counts, (lower, upper), losses, &mut others, on);
        Ok(())
    }

    fn score(&self, state: &[f64]) -> Result<Score> {
        self.model.score(&state[..self.model.state_len()])
    }

    fn parameters(&self, state: &[f64]) -> Parameters {
        self.model.parameters(&state[..self.model.state_len()])
    }
}
