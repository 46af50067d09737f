//! The ratio of the rivals' forecast probability to a family's maximum likelihood.
//!
//! The state is the usual totals, whose sum sums the rivals' losses; then the peak and the verdict;
//! the rivals' state; the family's own state, which has learnt the predicted outcomes alone; and in
//! a test of a density, the state of the test of a flat start.

use super::bounds::Bounds;
use super::flat;
use crate::combine::ensemble::feed_while_possible;
use crate::combine::fixed_share::FixedShare;
use crate::data::missing;
use crate::data::outputs::{Outputs, put};
use crate::data::rows::{Buffers, Input};
use crate::data::score::{Parameters, Score, numbers};
use crate::engine::model::Model;
use crate::engine::state::{self, COUNT, MISSING, TOTALS, WARMUP};
use crate::engine::{Forecaster, Pass};
use crate::error::{Error, Result};
use crate::family::Description;
use crate::math::lanes::Real;

/// The numbers whose losses are held for every rival at once. It is no power of two, since that
/// would make their columns collide in cache.
const WINDOW: usize = 120_000;

/// The greatest log e-value so far.
const PEAK: usize = TOTALS;
/// 0 while the test is open, and otherwise one of the two below.
const VERDICT: usize = TOTALS + 1;
/// The rivals gave an outcome no probability, so e = 0.
const LOST: f64 = 1.0;
/// The family gave an outcome no probability, so e = ∞.
const REFUTED: f64 = 2.0;
const RIVALS: usize = TOTALS + 2;

pub(super) struct Ratio {
    pub about: Description,
    pub family: Model,
    pub rivals: FixedShare,
    /// With bounds it is no test, so an outcome outside the support is an error, not a refutation.
    pub bounds: Option<Bounds>,
    /// Whether the rivals are the default ones.
    pub has_panel: bool,
}

fn peak(state: &[f64]) -> f64 {
    if state[VERDICT] == REFUTED { f64::INFINITY } else { state[PEAK] }
}

/// The p-value of a test with this state.
pub(crate) fn p_value(state: &[f64]) -> f64 {
    (-peak(state)).exp()
}

/// The rivals' total loss, the family's least loss, and the first less the second.
fn compared(state: &[f64], hindsight: f64) -> [f64; 3] {
    match state[VERDICT] {
        REFUTED => [state::sum(state), f64::INFINITY, f64::NEG_INFINITY],
        LOST => [f64::INFINITY, hindsight, f64::INFINITY],
        _ => [state::sum(state), hindsight, state::sum(state) - hindsight],
    }
}

/// The ratio's log e-value, or that of the end of a flat start where it says more.
fn log_e_of(regret: f64, flat: &[f64]) -> f64 {
    let ended = if flat::is_over(flat) { 0.0 } else { flat::log_e(flat) };
    if ended > 0.0 { ended.max(0.0 - regret) } else { 0.0 - regret }
}

/// Adds rows to the totals of an open test for as long as nothing settles it, and returns how many.
fn add_ordinary(
    totals: &mut [f64],
    losses: &[f64],
    hindsights: &[f64],
    mut outputs: Outputs<'_>,
    mut log_e: Option<&mut [f64]>,
) -> usize {
    let (mut own, mut rows): ([f64; RIVALS], _) = (std::array::from_fn(|index| totals[index]), 0);
    for (&loss, &hindsight) in
        losses.iter().zip(hindsights).take_while(|(loss, _)| loss.is_finite())
    {
        state::add(&mut own, loss);
        let regret = state::sum(&own) - hindsight;
        own[PEAK] = own[PEAK].at_least(0.0 - regret);
        put(&mut outputs.losses, rows, loss);
        put(&mut outputs.regrets, rows, regret);
        put(&mut outputs.hindsights, rows, hindsight);
        put(&mut log_e, rows, 0.0 - regret);
        rows += 1;
    }
    totals.copy_from_slice(&own);
    rows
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

impl Forecaster for Ratio {
    fn description(&self) -> &Description {
        &self.about
    }

    fn state_len(&self) -> usize {
        let tests_ties = self.bounds.is_none() && self.about.is_density();
        self.flat_start() + if tests_ties { flat::LEN * self.about.width } else { 0 }
    }

    fn is_state(&self, state: &[f64]) -> bool {
        let is_settled = self.bounds.is_none() && [LOST, REFUTED].contains(&state[VERDICT]);
        state::is_finite(state)
            && state::has_valid_counts(state)
            && state[PEAK] >= 0.0
            && (state[VERDICT] == 0.0 || is_settled)
            && self.rivals.is_state(&state[RIVALS..])
            && self.family.forecaster.is_state(self.predicted(state))
            && flat::is_state(&state[self.flat_start()..])
    }

    fn migrate(&self, saved: &mut &[f64], state: &mut [f64]) -> Option<()> {
        let (totals, rest) = state[..self.flat_start()].split_at_mut(RIVALS);
        let (rivals, own) = rest.split_at_mut(self.rivals.state_len());
        totals.copy_from_slice(saved.split_off(..RIVALS)?);
        self.rivals.migrate(saved, rivals)?;
        self.family.forecaster.migrate(saved, own)
    }

    fn takes(&self, input: Input) -> bool {
        // A rival may follow the clock, of which the family knows nothing.
        let is_time = matches!(input, Input::Time | Input::UtcOffset);
        self.bounds.is_none()
            && self.rivals.takes(input)
            && (is_time || self.family.forecaster.takes(input))
    }

    fn outputs(&self) -> &[&'static str] {
        let all = &["losses", "regrets", "hindsights", "log_e", "lower", "upper"];
        if self.bounds.is_some() { all } else { &all[..4] }
    }

    fn rows(&self, state: &[f64]) -> u64 {
        state::rows(state)
    }

    fn is_ready(&self, state: &[f64]) -> bool {
        state[VERDICT] != 0.0 || self.rivals.is_ready(&state[RIVALS..])
    }

    fn feed(&self, state: &mut [f64], pass: Pass<'_>) -> Result<()> {
        let (width, mut buffers, mut masked) = (self.about.width, Buffers::default(), Vec::new());
        pass.in_chunks(WINDOW, |all, mut pass| {
            let all = all.masked(&mut masked);
            let present = all.present(&mut buffers);
            if present.len > 0 {
                let pass = Pass { rows: present.rows(), ..pass.window(0..present.len) };
                self.bound_rows(state, present.outcomes, pass).map_err(|error| {
                    error.at_row(|row| missing::original_row(all.outcomes, width, row))
                })?;
            }
            state[MISSING] += (all.len - present.len) as f64;
            let columns = pass.outputs.iter_mut().flat_map(Outputs::columns);
            columns.for_each(|column| missing::spread(column, present.len, all.outcomes, width));
            Ok(())
        })
    }

    fn score(&self, state: &[f64]) -> Result<Score> {
        let is_fresh = state[COUNT] == state[WARMUP] || state[VERDICT] == REFUTED;
        let least = if is_fresh {
            0.0
        } else {
            self.family.forecaster.score(self.predicted(state))?.hindsight
        };
        let [codelength, hindsight, regret] = compared(state, least);
        let [n, missing, warmup] = state::counts(state);
        Ok(Score { n, missing, warmup, codelength, hindsight, regret })
    }

    fn parameters(&self, state: &[f64]) -> Parameters {
        let Ok(score) = self.score(state) else { return Vec::new() };
        if let Some(bounds) = &self.bounds {
            let latest = bounds.at(&self.family, self.predicted(state), score.regret);
            return latest.map_or(Vec::new(), |[lower, upper]| {
                numbers([("lower", lower), ("upper", upper)])
            });
        }
        let log_e = log_e_of(score.regret, &state[self.flat_start()..]);
        numbers([("log_e", log_e), ("peak", peak(state)), ("p_value", p_value(state))])
    }
}
