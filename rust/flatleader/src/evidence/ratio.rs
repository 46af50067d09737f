//! The ratio of the rivals' forecast probability to a family's maximum likelihood.
//!
//! The state is the usual totals, whose ledger sums the rivals' losses; then the peak and the fate;
//! the panel's state; and the family's own state, which has learnt the predicted outcomes alone.

use super::panel::Panel;
use crate::engine::state::{self, COUNT, MISSING, TOTALS, WARMUP};
use crate::engine::{Coder, LogDensity, Pass, Workspace, missing, read_rows};
use crate::error::{Error, Result};
use crate::family::Description;
use crate::forecast::Laws;
use crate::model::Model;
use crate::outputs::{Outputs, put};
use crate::run::Run;
use crate::score::{Parameters, Score, numbers};

/// The numbers whose losses are held for every rival at once.
const WINDOW: usize = 2048;

/// The greatest log e-value so far.
const PEAK: usize = TOTALS;
/// 0 while the test is open, and otherwise one of the two below.
const FATE: usize = TOTALS + 1;
/// The rivals gave an outcome no probability, so e = 0.
const LOST: f64 = 1.0;
/// The family gave an outcome no probability, so e = ∞.
const REFUTED: f64 = 2.0;
const PANEL: usize = TOTALS + 2;

pub(super) struct Ratio {
    about: Description,
    pub family: Model,
    panel: Panel,
    /// Whether an outcome outside the family's support is a refutation, and not an error.
    is_test: bool,
}

fn peak(state: &[f64]) -> f64 {
    if state[FATE] == REFUTED { f64::INFINITY } else { state[PEAK] }
}

pub(super) fn p_value(state: &[f64]) -> f64 {
    (-peak(state)).exp()
}

/// The rivals' total loss, the family's least loss, and the first less the second.
fn totals(state: &[f64], hindsight: f64) -> [f64; 3] {
    match state[FATE] {
        REFUTED => [state::ledger(state), f64::INFINITY, f64::NEG_INFINITY],
        LOST => [f64::INFINITY, hindsight, f64::INFINITY],
        _ => [state::ledger(state), hindsight, state::ledger(state) - hindsight],
    }
}

fn is_refutation(error: &Error) -> bool {
    matches!(error, Error::Value(invalid) if invalid.outside_support)
}

impl Ratio {
    pub fn new(about: Description, family: Model, panel: Panel, is_test: bool) -> Self {
        Self { about, family, panel, is_test }
    }

    /// The family's own state.
    pub fn predicted<'a>(&self, state: &'a [f64]) -> &'a [f64] {
        &state[PANEL + self.panel.state_len()..]
    }

    /// Cuts a pass into windows, and hands `act` the rows of each that are not missing.
    pub fn in_windows(
        &self,
        state: &mut [f64],
        pass: Pass<'_>,
        act: impl Fn(&mut [f64], &[f64], Outputs<'_>, Run<'_>, &mut Workspace) -> Result<()>,
    ) -> Result<()> {
        let Pass { column, outputs, run, workspace } = pass;
        let mut outputs = outputs.ok_or_else(|| self.in_order_only())?;
        let (width, mut converted, mut present) = (self.about.width, Vec::new(), Vec::new());
        let (rows, window) = (column.size() / width, WINDOW.div_ceil(width));
        for first in (0..rows).step_by(window) {
            run.check()?;
            let end = rows.min(first + window);
            let all = read_rows(column, first..end, width, &mut converted)?;
            let values = missing::squeeze(all, width, &mut present);
            let (count, mut outputs) = (values.len() / width, outputs.rows(first..end));
            if count > 0 {
                act(state, values, outputs.rows(0..count), run, workspace).map_err(|error| {
                    error.at_row(|row| first + missing::original_row(all, width, row))
                })?;
            }
            state[MISSING] += (end - first - count) as f64;
            outputs.columns().for_each(|column| missing::spread(column, count, all, width));
        }
        Ok(())
    }

    fn in_order_only(&self) -> Error {
        let name = self.about.name;
        Error::argument(format!("{name} reads a series in order, so it cannot be split or merged"))
    }

    /// Learns predicted rows up to the first that refutes the family, and returns the family's
    /// least loss after each.
    fn hindsights(
        &self,
        own: &mut [f64],
        values: &[f64],
        run: Run<'_>,
        workspace: &mut Workspace,
    ) -> Result<Vec<f64>> {
        let (saved, width) = (own.to_vec(), self.about.width);
        let mut hindsights = vec![0.0; values.len() / width];
        loop {
            let column = &&values[..hindsights.len() * width];
            let outputs = Some(Outputs { hindsights: Some(&mut hindsights), ..Outputs::default() });
            match self.family.coder.feed(own, Pass { column, outputs, run, workspace }) {
                Ok(()) => return Ok(hindsights),
                Err(Error::Value(invalid)) if invalid.outside_support => {
                    hindsights.truncate(invalid.row);
                }
                Err(error) => return Err(error),
            }
            own.copy_from_slice(&saved);
        }
    }

    /// Scores and learns at least one row, of which none is missing.
    pub fn score_rows(
        &self,
        state: &mut [f64],
        values: &[f64],
        mut outputs: Outputs<'_>,
        run: Run<'_>,
        workspace: &mut Workspace,
    ) -> Result<()> {
        let (width, rows) = (self.about.width, values.len() / self.about.width);
        if let Some(position) = values.iter().position(|value| value.is_infinite()) {
            let error = Error::value(&values[position..=position], "is not finite".into(), false);
            return Err(error.at_row(|_| position / width));
        }
        let (books, rest) = state.split_at_mut(PANEL);
        let (panel, own) = rest.split_at_mut(self.panel.state_len());

        let (mut losses, mut warmup) = (vec![f64::INFINITY; rows], 0);
        if books[FATE] == 0.0 {
            match self.panel.feed(panel, values, &mut losses, run, workspace)? {
                Some((row, error)) if self.is_test && is_refutation(&error) => {
                    losses[row..].fill(f64::INFINITY);
                }
                Some((_, error)) => return Err(error),
                None => {}
            }
            if books[COUNT] == books[WARMUP] {
                warmup = losses.iter().take_while(|loss| loss.is_nan()).count();
            }
        }

        let (unpredicted, predicted) = values.split_at(warmup * width);
        let supported = unpredicted.chunks_exact(width).take_while(|x| self.supports(x)).count();
        let mut hindsights = vec![0.0; supported];
        if books[FATE] != REFUTED && supported == warmup {
            let later = self.hindsights(own, predicted, run, workspace);
            hindsights.extend(later.map_err(|error| error.at_row(|row| warmup + row))?);
        }

        for (row, &loss) in losses.iter().enumerate() {
            if row == hindsights.len() {
                books[FATE] = REFUTED;
            }
            match books[FATE] {
                0.0 if row < warmup => books[WARMUP] += 1.0,
                0.0 if loss.is_finite() => state::book(books, loss),
                0.0 => books[FATE] = LOST,
                _ => {}
            }
            let [_, hindsight, regret] = totals(books, hindsights.get(row).map_or(0.0, |&h| h));
            if books[FATE] == 0.0 {
                books[PEAK] = books[PEAK].max(0.0 - regret);
            }
            put(&mut outputs.losses, row, if books[FATE] == REFUTED { f64::NAN } else { loss });
            put(&mut outputs.regrets, row, regret);
            put(&mut outputs.hindsights, row, hindsight);
        }
        books[COUNT] += rows as f64;
        if books[FATE] == REFUTED {
            // The rivals have read on to the end of the window, which no saved state should show.
            rest.fill(0.0);
        }
        if state::is_finite(books) { Ok(()) } else { Err(Error::Range(self.about.name.into())) }
    }
}

impl Coder for Ratio {
    fn description(&self) -> &Description {
        &self.about
    }

    fn state_len(&self) -> usize {
        PANEL + self.panel.state_len() + self.family.coder.state_len()
    }

    fn is_state(&self, state: &[f64]) -> bool {
        let is_settled = self.is_test && [LOST, REFUTED].contains(&state[FATE]);
        state::is_finite(state)
            && state::has_valid_counts(state)
            && state[PEAK] >= 0.0
            && (state[FATE] == 0.0 || is_settled)
            && self.panel.is_state(&state[PANEL..])
            && self.family.coder.is_state(self.predicted(state))
    }

    fn rows(&self, state: &[f64]) -> u64 {
        state::rows(state)
    }

    fn is_ready(&self, state: &[f64]) -> bool {
        state[FATE] != 0.0 || self.panel.is_ready(&state[PANEL..])
    }

    fn feed(&self, state: &mut [f64], pass: Pass<'_>) -> Result<()> {
        if pass.outputs.as_ref().is_some_and(Outputs::wants_tails) {
            return Err(Error::argument("evidence has no tails"));
        }
        self.in_windows(state, pass, |state, values, outputs, run, workspace| {
            self.score_rows(state, values, outputs, run, workspace)
        })
    }

    fn merge(&self, _: &mut [f64], _: &[f64]) -> Result<()> {
        Err(self.in_order_only())
    }

    fn append(&self, state: &mut [f64], later: &[f64]) {
        state.copy_from_slice(later);
    }

    fn supports(&self, x: &[f64]) -> bool {
        self.family.coder.supports(x)
    }

    fn best_member<'a>(&'a self, state: &'a [f64]) -> Option<LogDensity<'a>> {
        self.family.coder.best_member(self.predicted(state))
    }

    fn laws<'a>(&'a self, _: &'a [f64]) -> Result<Laws<'a>> {
        Err(Error::argument(format!("{} makes no forecast of its own", self.about.name)))
    }

    fn score(&self, state: &[f64]) -> Result<Score> {
        let is_fresh = state[COUNT] == state[WARMUP] || state[FATE] == REFUTED;
        let least =
            if is_fresh { 0.0 } else { self.family.coder.score(self.predicted(state))?.hindsight };
        let [codelength, hindsight, regret] = totals(state, least);
        let [n, missing, warmup] = state::counts(state);
        Ok(Score { n, missing, warmup, codelength, hindsight, regret })
    }

    fn parameters(&self, state: &[f64]) -> Parameters {
        let Ok(score) = self.score(state) else { return Vec::new() };
        numbers([("log_e", 0.0 - score.regret), ("peak", peak(state)), ("p_value", p_value(state))])
    }
}
