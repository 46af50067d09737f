//! The ratio as a [`Forecaster`].

use super::Ratio;
use super::totals::{LOST, PEAK, REFUTED, RIVALS, VERDICT, compared, log_e_of, p_value, peak};
use crate::combine::evidence::flat;
use crate::data::missing;
use crate::data::outputs::Outputs;
use crate::data::rows::{Buffers, Input};
use crate::data::score::{Parameters, Score, numbers};
use crate::engine::state::{self, COUNT, MISSING, WARMUP};
use crate::engine::{Forecaster, Pass};
use crate::error::Result;
use crate::family::Description;

/// The numbers whose losses are held for every rival at once. It is no power of two, since that
/// would make their columns collide in cache.
const WINDOW: usize = 120_000;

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
