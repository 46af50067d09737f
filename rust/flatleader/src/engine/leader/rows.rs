//! The single step, repeated over the rows that the block scan hands it.

use super::Leader;
use super::blocks::Stepwise;
use super::step::Latest;
use crate::data::outputs::{Outputs, put};
use crate::data::score::Score;
use crate::engine::Forecaster;
use crate::engine::state::{COUNT, WARMUP};
use crate::error::{Error, Result};
use crate::family::{Blocks, Family, Settings};

impl<F: Family> Stepwise for Leader<F> {
    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn opening(&self) -> f64 {
        self.opening
    }

    fn blocks(&self) -> Option<&dyn Blocks> {
        self.family.blocks()
    }

    fn learn_rows(&self, state: &mut [f64], rows: &[f64]) -> Result<()> {
        rows.chunks_exact(self.about.width).enumerate().try_for_each(|(row, x)| {
            self.check(x)
                .and_then(|()| self.observe(state, x))
                .map_err(|error| error.at_row(|_| row))
        })
    }

    fn close_warm_up(&self, state: &mut [f64]) -> Option<()> {
        state[WARMUP] = state[COUNT];
        (self.is_ready(state) && self.charge_warm_up(state)).then_some(())
    }

    fn score_rows(
        &self,
        state: &mut [f64],
        rows: &[f64],
        outputs: &mut Outputs<'_>,
        until_settled: bool,
    ) -> Result<usize> {
        let mut latest = Latest::new();
        let mut is_ready = self.is_ready(state);
        let mut totals: Option<Score> = None;
        for (row, x) in rows.chunks_exact(self.about.width).enumerate() {
            if until_settled && is_ready && state[COUNT] > 0.0 {
                return Ok(row);
            }
            let (mut loss, mut tails) = (f64::NAN, [f64::NAN; 2]);
            let at_row = |error: Error| error.at_row(|_| row);
            let growth = totals
                .filter(|_| is_ready)
                .and_then(|_| self.family.hindsight_growth(self.seen(state), x));
            if is_ready {
                let tails = outputs.wants_tails().then_some(&mut tails);
                loss = self.predict(state, &mut latest, x, tails).map_err(at_row)?;
            } else {
                self.warm_up(state, x).map_err(at_row)?;
                is_ready = self.is_ready(state);
            }
            put(&mut outputs.losses, row, loss);
            put(&mut outputs.lower_tails, row, tails[0]);
            put(&mut outputs.upper_tails, row, tails[1]);
            if outputs.wants_totals() {
                let score = match totals.zip(growth) {
                    Some((last, growth)) => Score {
                        hindsight: last.hindsight + growth,
                        regret: last.regret + (loss - growth),
                        ..last
                    },
                    None => self.score(state)?,
                };
                totals = Some(score);
                put(&mut outputs.regrets, row, score.regret);
                put(&mut outputs.hindsights, row, score.hindsight);
            }
        }
        Ok(rows.len() / self.about.width)
    }
}
