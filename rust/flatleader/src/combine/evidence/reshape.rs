//! Forecasts that belong to no family.
//!
//! If a forecast p with distribution function F is right, F(x) is uniform. So for any density g on
//! the unit interval, p(x)·g(F(x)) is a forecast too, and a histogram of the earlier F(x) learns
//! whatever shape p lacks. A count covers the interval from F(x − 1) to F(x), and gets the mean of
//! g over that.

use std::sync::Arc;

use crate::combine::fixed_share::Member;
use crate::data::outputs::Outputs;
use crate::data::rows::Input;
use crate::data::score::{Parameters, Score};
use crate::engine::model::Model;
use crate::engine::state::MOST_COUNTED;
use crate::engine::{Forecaster, Pass};
use crate::error::Result;
use crate::family::Description;

const BINS: usize = 16;

/// Finer towards the ends, where families differ most.
const EDGES: [f64; BINS + 1] = [
    0.0, 0.002, 0.01, 0.03, 0.075, 0.15, 0.25, 0.375, 0.5, 0.625, 0.75, 0.85, 0.925, 0.97, 0.99,
    0.998, 1.0,
];

/// The cell of each bin in each histogram. Few cells learn fast, and many learn more. The first
/// two are symmetric, for peaks and tails; the others also see skew and several modes.
const CELLS: [[usize; BINS]; FORECASTS] = [
    [0, 0, 0, 1, 1, 1, 2, 2, 2, 2, 1, 1, 1, 0, 0, 0],
    [0, 1, 2, 3, 4, 5, 6, 7, 7, 6, 5, 4, 3, 2, 1, 0],
    [0, 0, 0, 1, 1, 1, 2, 2, 3, 3, 4, 4, 4, 5, 5, 5],
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15],
];

/// The number of uniform outcomes that each histogram starts with.
const PRIORS: [f64; FORECASTS] = [6.0, 16.0, 12.0, 32.0];

const FORECASTS: usize = 4;

/// The losses of a model's own forecast, and of that forecast bent by each histogram.
const LOSSES: [&str; 1 + FORECASTS] = ["losses", "folded_3", "folded_8", "cells_6", "cells_16"];

/// Its state is the model's, and then the number of outcomes in each bin.
struct Reshaped(Arc<dyn Forecaster>);

pub(super) fn reshaped(model: Model) -> Member {
    (Arc::new(Reshaped(model.forecaster)), &LOSSES)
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
        bend(counts, (lower, upper), losses, &mut others);
        Ok(())
    }

    fn score(&self, state: &[f64]) -> Result<Score> {
        self.0.score(&state[..self.0.state_len()])
    }

    fn parameters(&self, state: &[f64]) -> Parameters {
        self.0.parameters(&state[..self.0.state_len()])
    }
}

/// Each bin's share of the interval from `low` to `high`.
fn shares(low: f64, high: f64) -> impl Iterator<Item = (usize, f64)> + Clone {
    let bin_of = |u: f64| EDGES[1..BINS].iter().filter(|&&edge| edge <= u).count();
    let (first, last) = (bin_of(low.min(high)), bin_of(high));
    (first..=last).map(move |bin| {
        let overlap = high.min(EDGES[bin + 1]) - low.max(EDGES[bin]);
        (bin, if first == last { 1.0 } else { overlap / (high - low) })
    })
}

/// Given the log tails and the losses, writes the losses under each histogram.
fn bend(
    counts: &mut [f64],
    (lower, upper): (&[f64], &[f64]),
    losses: &[f64],
    bent: &mut [(&str, &mut [f64])],
) {
    let widths = CELLS.map(|cells| {
        let mut widths = [0.0; BINS];
        (0..BINS).for_each(|bin| widths[cells[bin]] += EDGES[bin + 1] - EDGES[bin]);
        widths
    });
    let mut filled = CELLS.map(|cells| {
        let mut filled = [0.0; BINS];
        (0..BINS).for_each(|bin| filled[cells[bin]] += counts[bin]);
        filled
    });
    let mut seen: f64 = counts.iter().sum();

    for (row, &loss) in losses.iter().enumerate() {
        if loss.is_nan() {
            bent.iter_mut().for_each(|(_, column)| column[row] = loss);
            continue;
        }
        let shares = shares(1.0 - upper[row].exp(), lower[row].exp());
        for (index, (cells, prior)) in CELLS.iter().zip(PRIORS).enumerate() {
            let height = |cell: usize| filled[index][cell] / widths[index][cell] + prior;
            let mean: f64 = shares.clone().map(|(bin, share)| share * height(cells[bin])).sum();
            bent[index].1[row] = loss - (mean / (seen + prior)).ln();
        }
        for (bin, share) in shares {
            counts[bin] += share;
            filled.iter_mut().zip(&CELLS).for_each(|(filled, cells)| filled[cells[bin]] += share);
        }
        seen += 1.0;
    }
}
