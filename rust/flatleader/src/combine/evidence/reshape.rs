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
use crate::math::lanes::{Kernel, Real, cursors};
use crate::math::special::{Ratio, exp};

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
    Member { forecaster: Arc::new(Reshaped(model.forecaster)), losses: &LOSSES, is_reserve: false }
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
        pass.run.instructions.run(Bend { counts, lower, upper, losses, bent: &mut others });
        Ok(())
    }

    fn score(&self, state: &[f64]) -> Result<Score> {
        self.0.score(&state[..self.0.state_len()])
    }

    fn parameters(&self, state: &[f64]) -> Parameters {
        self.0.parameters(&state[..self.0.state_len()])
    }
}

/// One over the width of each cell in each histogram.
const PER_WIDTH: [[f64; BINS]; FORECASTS] = {
    let (mut widths, mut index) = ([[0.0; BINS]; FORECASTS], 0);
    while index < FORECASTS * BINS {
        let (histogram, bin) = (index / BINS, index % BINS);
        widths[histogram][CELLS[histogram][bin]] += EDGES[bin + 1] - EDGES[bin];
        index += 1;
    }
    while index > 0 {
        index -= 1;
        widths[index / BINS][index % BINS] = 1.0 / widths[index / BINS][index % BINS];
    }
    widths
};

/// Given the log tails and the losses, writes the losses under each histogram, and fills the bins.
struct Bend<'a, 'b> {
    counts: &'a mut [f64],
    lower: &'a mut [f64],
    upper: &'a mut [f64],
    losses: &'a [f64],
    bent: &'a mut [(&'b str, &'b mut [f64])],
}

impl Kernel for Bend<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<T: Real>(self, zero: T) {
        let Self { counts, lower, upper, losses, bent } = self;
        let (rows, one) = (losses.len(), zero.splat(1.0));
        // The tails give way to where each row's interval starts, and to one over its length.
        for at in cursors(zero, 0..rows, rows) {
            let high = exp(at.load(lower));
            let low = (one - exp(at.load(upper))).at_most(high);
            at.store(low, lower);
            at.store((high - low).at_least(zero.splat(1e-300)).inverse(), upper);
        }
        let mut filled = [zero; BINS];
        for (filled, &count) in filled.iter_mut().zip(&*counts) {
            *filled = zero.splat(count);
        }
        for at in cursors(zero, 0..rows, rows) {
            let (low, per_length, loss) = (at.load(lower), at.load(upper), at.load(losses));
            let whole = at.live(T::select(loss.equals(loss), one, zero));
            let (mut shares, mut before, mut below, mut seen) = (filled, filled, zero, zero);
            for bin in 0..BINS {
                let part = ((-low + EDGES[bin + 1]) * per_length).at_least(zero);
                let part =
                    if bin == BINS - 1 { whole } else { T::select(part.below(whole), part, whole) };
                (shares[bin], below) = (part - below, part);
                let after = filled[bin] + shares[bin].running_sums(None);
                (before[bin], filled[bin]) = (after - shares[bin], after.last());
                seen = seen + before[bin];
            }
            at.store(height::<T, 0>(&shares, &before), bent[0].1);
            at.store(height::<T, 1>(&shares, &before), bent[1].1);
            at.store(height::<T, 2>(&shares, &before), bent[2].1);
            at.store(height::<T, 3>(&shares, &before), bent[3].1);
            at.store(seen, lower);
        }
        for ((_, column), prior) in bent.iter_mut().zip(PRIORS) {
            for at in cursors(zero, 0..rows, rows) {
                let bend = Ratio::of(at.load(column) + prior, at.load(lower) + prior).ln();
                at.store(at.load(losses) - bend, column);
            }
        }
        counts.iter_mut().zip(filled).for_each(|(count, filled)| *count = filled.first());
    }
}

/// The mean height of a histogram of these counts, over an interval with these shares in the bins.
#[inline(always)]
fn height<T: Real, const HISTOGRAM: usize>(shares: &[T; BINS], counts: &[T; BINS]) -> T {
    // Adding −0 changes nothing, so the compiler drops it.
    let nothing = shares[0].splat(-0.0);
    let (mut own, mut filled, mut mean) = ([nothing; BINS], [nothing; BINS], nothing);
    for (bin, &cell) in CELLS[HISTOGRAM].iter().enumerate() {
        (own[cell], filled[cell]) = (own[cell] + shares[bin], filled[cell] + counts[bin]);
    }
    for (cell, &per_width) in PER_WIDTH[HISTOGRAM].iter().enumerate() {
        if per_width.is_finite() {
            mean = own[cell].fma(filled[cell] * per_width, mean);
        }
    }
    mean
}
