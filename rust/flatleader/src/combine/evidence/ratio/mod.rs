//! The ratio of the rivals' forecast probability to a family's maximum likelihood.
//!
//! The state is the `totals`; the rivals' state; the family's own state, which has learnt the
//! predicted outcomes alone; and in a test of a density, the state of the test of a flat start.

mod forecaster;
mod totals;

pub(crate) use self::totals::p_value;
use self::totals::{LOST, PEAK, REFUTED, RIVALS, VERDICT, add_ordinary, compared, log_e_of};
use super::bounds::Bounds;
use super::flat;
use crate::combine::ensemble::feed_while_possible;
use crate::combine::fixed_share::FixedShare;
use crate::data::outputs::{Outputs, put};
use crate::engine::Pass;
use crate::engine::model::Model;
use crate::engine::state::{self, COUNT, WARMUP};
use crate::error::{Error, Result};
use crate::family::Description;

pub(super) struct Ratio {
    pub about: Description,
    pub family: Model,
    pub rivals: FixedShare,
    /// With bounds it is no test, so an outcome outside the support is an error, not a refutation.
    pub bounds: Option<Bounds>,
    /// Whether the rivals are the default ones.
    pub has_panel: bool,
}

impl Ratio {
    /// The family's own state.
    fn predicted<'a>(&self, state: &'a [f64]) -> &'a [f64] {
        &state[RIVALS + self.rivals.state_len()..self.flat_start()]
    }

    /// Where the state of the test of a flat start begins.
    fn flat_start(&self) -> usize {
        RIVALS + self.rivals.state_len() + self.family.forecaster.state_len()
    }

    /// Learns `x` in the test of a flat start. A rival of the caller's is left to itself, unless
    /// ties at the first outcome blind it by making the family's likelihood unbounded.
    fn learn_flat(&self, state: &mut [f64], x: &[f64]) {
        let is_first = state.iter().all(|&value| value == 0.0);
        flat::learn(state, x);
        if is_first && !self.has_panel {
            let family = &self.family.forecaster;
            let mut own = vec![0.0; family.state_len()];
            let score = family.step(&mut own, x).and_then(|_| family.score(&own));
            if score.is_ok_and(|score| score.hindsight.is_finite()) {
                flat::end(state);
            }
        }
    }

    /// Learns predicted rows up to the first that refutes the family, and returns the family's
    /// least loss after each.
    fn hindsights(&self, own: &mut [f64], mut pass: Pass<'_>) -> Result<Vec<f64>> {
        let mut hindsights = vec![0.0; pass.rows.len()];
        let pass = &mut pass.writing(Outputs::default().with("hindsights", &mut hindsights));
        match feed_while_possible(&*self.family.forecaster, own, pass)? {
            Some(exit) if exit.error.is_outside_support() => hindsights.truncate(exit.row),
            Some(exit) => return Err(exit.error),
            None => {}
        }
        Ok(hindsights)
    }

    /// As [`score_rows`](Self::score_rows), with the bounds too if they are wanted.
    fn bound_rows(&self, state: &mut [f64], values: &[f64], mut pass: Pass<'_>) -> Result<()> {
        let mut outputs = pass.outputs.take().unwrap_or_default();
        let (mut lowers, mut uppers) = (outputs.take("lower"), outputs.take("upper"));
        let Some(bounds) = self.bounds.as_ref().filter(|_| lowers.is_some() || uppers.is_some())
        else {
            return self.score_rows(state, values, pass.writing(outputs));
        };
        let (mut predicted, rows) = (self.predicted(state).to_vec(), pass.rows.len());
        let [mut losses, mut regrets] = [(); 2].map(|()| vec![0.0; rows]);
        let losses = outputs.losses.take().unwrap_or(&mut losses);
        let regrets = outputs.regrets.take().unwrap_or(&mut regrets);
        let wanted = outputs.rows(0..rows).with("losses", losses).with("regrets", regrets);
        self.score_rows(state, values, pass.writing(wanted))?;

        for (row, &x) in values.iter().enumerate() {
            if !losses[row].is_nan() {
                let learnt = self.family.forecaster.step(&mut predicted, &[x]);
                learnt.map_err(|error| error.at_row(|_| row))?;
            }
            let [lower, upper] = bounds.at(&self.family, &predicted, regrets[row])?;
            put(&mut lowers, row, lower);
            put(&mut uppers, row, upper);
        }
        Ok(())
    }

    /// Scores and learns at least one row, of which none is missing. `values` are the outcomes.
    fn score_rows(&self, state: &mut [f64], values: &[f64], mut pass: Pass<'_>) -> Result<()> {
        let (width, rows) = (self.about.width, pass.rows.len());
        let mut outputs = pass.outputs.take().unwrap_or_default();
        let (mut log_e, family) = (outputs.take("log_e"), self.family.predicting()?);
        let has_infinity = values.iter().fold(false, |found, value| found | value.is_infinite());
        let mut suspects = values.iter().take_while(|_| has_infinity);
        if let Some(position) = suspects.position(|value| value.is_infinite()) {
            let error = Error::value(&values[position..=position], "is not finite".into(), false);
            return Err(error.at_row(|_| position / width));
        }
        let (ratio, flat) = state.split_at_mut(self.flat_start());
        let (totals, rest) = ratio.split_at_mut(RIVALS);
        let (rivals, own) = rest.split_at_mut(self.rivals.state_len());

        let (mut losses, mut warmup) = (vec![f64::INFINITY; rows], 0);
        if totals[VERDICT] == 0.0 {
            match self.rivals.feed(rivals, &mut pass, &mut losses)? {
                Some(exit) if self.bounds.is_none() && exit.error.is_outside_support() => {
                    losses[exit.row..].fill(f64::INFINITY);
                }
                Some(exit) => return Err(exit.error),
                None => {}
            }
            if totals[COUNT] == totals[WARMUP] {
                warmup = losses.iter().take_while(|loss| loss.is_nan()).count();
            }
        }

        let unpredicted = values[..warmup * width].chunks_exact(width);
        let supported = unpredicted.take_while(|x| family.supports(x)).count();
        let mut hindsights = vec![0.0; supported];
        if totals[VERDICT] != REFUTED && supported == warmup {
            let later = self.hindsights(own, pass.window(warmup..rows));
            hindsights.extend(later.map_err(|error| error.at_row(|row| warmup + row))?);
        }

        let mut row = 0;
        while row < rows {
            if totals[VERDICT] == 0.0 && row >= warmup && flat::is_over(flat) {
                let (losses, hindsights) =
                    (&losses[row..], hindsights.get(row..).unwrap_or_default());
                let log_e = log_e.as_mut().map(|all| &mut all[row..]);
                row += add_ordinary(totals, losses, hindsights, outputs.rows(row..rows), log_e);
            }
            let Some(&loss) = losses.get(row) else { break };
            if row == hindsights.len() {
                totals[VERDICT] = REFUTED;
            }
            match totals[VERDICT] {
                0.0 if row < warmup => totals[WARMUP] += 1.0,
                0.0 if loss.is_finite() => state::add(totals, loss),
                0.0 => totals[VERDICT] = LOST,
                _ => {}
            }
            let [_, hindsight, regret] = compared(totals, hindsights.get(row).map_or(0.0, |&h| h));
            if totals[VERDICT] != REFUTED && !flat::is_over(flat) {
                self.learn_flat(flat, &values[row * width..][..width]);
            }
            let evidence = log_e_of(regret, flat);
            if totals[VERDICT] != REFUTED {
                totals[PEAK] = totals[PEAK].max(evidence);
            }
            put(&mut outputs.losses, row, if totals[VERDICT] == REFUTED { f64::NAN } else { loss });
            put(&mut outputs.regrets, row, regret);
            put(&mut log_e, row, evidence);
            put(&mut outputs.hindsights, row, hindsight);
            row += 1;
        }
        totals[COUNT] += rows as f64;
        if totals[VERDICT] == REFUTED {
            // The rivals have read on to the end of the window, which no saved state should show.
            rest.fill(0.0);
        }
        if state::is_finite(totals) { Ok(()) } else { Err(Error::Range(self.about.name.into())) }
    }
}
