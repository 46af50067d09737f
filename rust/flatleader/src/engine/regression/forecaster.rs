//! A regression as a [`Forecaster`].

use std::sync::Arc;

use super::counts::Counts;
use super::estimate::Estimate;
use super::learner::Work;
use super::next::Next;
use super::rate::{Rate, Totals};
use super::response::Row;
use super::steps::Regression;
use crate::data::rows::{Buffers, Chunk, Input, Rows};
use crate::data::run::Run;
use crate::data::score::{Parameters, Score};
use crate::engine::forecast::Laws;
use crate::engine::state::{self, COUNT, MISSING, TOTALS};
use crate::engine::{
    Fit, Forecaster, Hindsight, LogDensity, Merge, Pass, Predict, Watchable, scan,
};
use crate::error::{Error, Result};
use crate::family::Description;
use crate::math::tails::Tails;

/// The numbers that are read at once.
const CHUNK: usize = 1 << 15;
/// Fewer rows than this are scored faster one at a time.
const LEAST_FOR_VECTORS: usize = 8;

impl Regression {
    pub(super) fn chunk_rows(&self) -> usize {
        (CHUNK / (self.reader.width + 1)).max(256)
    }

    /// What the past says about the first row of `given`, whose outcome is not read.
    fn estimate_at(&self, state: &[f64], given: &Chunk<'_>) -> Result<Estimate> {
        let is_count = !self.reader.about.is_density();
        let given = Chunk { outcomes: if is_count { &[0.0] } else { &[1.0] }, len: 1, ..*given };
        self.reader.check(&given.rows())?;
        let missing = || {
            Error::argument(
                "a forecast needs covariates that are not missing, and an exposure or trials above zero",
            )
        };
        let row = self.reader.row(&given, 0)?.ok_or_else(missing)?;
        let estimate =
            self.learner.estimate(&mut self.recent(state).to_vec(), &row, &mut Work::default());
        estimate.ok_or_else(|| Error::Range(self.reader.about.name.into()))
    }
}

impl Forecaster for Regression {
    fn description(&self) -> &Description {
        &self.reader.about
    }

    fn state_len(&self) -> usize {
        let [all, discounted] = self.learner.summary_lens(self.reader.width);
        TOTALS + all + if self.decay.is_some() { discounted } else { 0 }
    }

    fn is_state(&self, state: &[f64]) -> bool {
        let is_summary =
            |summary: &[f64]| summary[0] == state[COUNT] && self.learner.is_summary(summary);
        state::is_finite(state)
            && state::has_valid_counts(state)
            && state[TOTALS..].chunks(self.summary_len).all(is_summary)
    }

    fn widen(&self, narrow: &[f64], places: &[usize], state: &mut [f64]) -> bool {
        state[..TOTALS].copy_from_slice(&narrow[..TOTALS]);
        let old = narrow[TOTALS..].chunks(self.learner.summary_lens(places.len())[0]);
        old.zip(state[TOTALS..].chunks_mut(self.summary_len))
            .for_each(|(old, new)| self.learner.widen(old, places, new));
        true
    }

    fn takes(&self, input: Input) -> bool {
        self.reader.design.takes(input)
    }

    fn rows(&self, state: &[f64]) -> u64 {
        state::rows(state)
    }

    fn is_ready(&self, state: &[f64]) -> bool {
        self.has_warmed_up(state)
    }

    fn feed(&self, state: &mut [f64], pass: Pass<'_>) -> Result<()> {
        self.reader.check(&pass.rows)?;
        if let Some(rate) = self.rate.filter(|_| pass.rows.len() >= LEAST_FOR_VECTORS) {
            return scan::feed(self, state, pass, &|turn, outputs, workspace| {
                self.score_block((rate, self), turn, outputs, workspace)
            });
        }
        let work = &mut Work {
            instructions: pass.run.instructions,
            skips_hindsight: self.skips_hindsight,
            ..Work::default()
        };
        pass.in_chunks(self.chunk_rows(), |chunk, mut pass| {
            self.step_through(state, chunk, (0, false), pass.outputs.as_mut(), work).map(drop)
        })
    }

    fn score(&self, state: &[f64]) -> Result<Score> {
        let [n, missing, warmup] = state::counts(state);
        let hindsight = if n > 0 { self.learner.hindsight(self.seen(state)) } else { 0.0 };
        let (codelength, regret) = match self.has_warmed_up(state) {
            true => (state::sum(state), state::sum(state) - hindsight),
            false => (hindsight + self.parameter_cost(state), self.parameter_cost(state)),
        };
        if (hindsight - f64::INFINITY).is_nan() {
            return Err(Error::Range(self.reader.about.name.into()));
        }
        Ok(Score { n, missing, warmup, codelength, hindsight, regret })
    }

    fn parameters(&self, state: &[f64]) -> Parameters {
        if state[COUNT] > 0.0 { self.learner.parameters(self.seen(state)) } else { Vec::new() }
    }

    fn for_losses(&self) -> Option<Arc<dyn Forecaster>> {
        Some(Arc::new(Self { skips_hindsight: true, ..self.clone() }))
    }

    fn merging(&self) -> Option<&dyn Merge> {
        self.learner.merging().and(Some(self))
    }

    fn hindsight(&self) -> Option<&dyn Hindsight> {
        Some(self)
    }

    fn predicting(&self) -> Option<&dyn Predict> {
        Some(self)
    }

    fn watchable(&self) -> Option<&dyn Watchable> {
        (self.reader.about.parameters > 0).then_some(self)
    }
}

impl Watchable for Regression {
    fn is_calibrated(&self) -> bool {
        self.calibrates
    }

    fn judge(&self, with_losses: bool) -> Arc<dyn Forecaster> {
        Arc::new(Self { is_judge: self.calibrates, skips_losses: !with_losses, ..self.clone() })
    }

    fn warm_up_left(&self, state: &[f64]) -> u64 {
        self.rows_to_wait(state) as u64
    }

    /// As for a plain family: the chance of that many ties.
    fn break_tails(&self, state: &[f64], x: f64) -> Option<Tails> {
        let tie = self.learner.tie(self.seen(state)).filter(|_| self.reader.supports(x))?;
        let far = (state[COUNT] - 1.0) * f64::EPSILON.ln();
        ((x - tie).abs() > 1e-12 * tie.abs()).then(|| Tails::from_far(x > tie, far))
    }
}

impl Merge for Regression {
    fn merge(&self, state: &mut [f64], later: &[f64]) -> Result<()> {
        let decays = [1.0, self.decay.unwrap_or(1.0).powf(later[COUNT])];
        let pairs = state[TOTALS..]
            .chunks_mut(self.summary_len)
            .zip(later[TOTALS..].chunks(self.summary_len));
        for ((own, later), decay) in pairs.zip(decays) {
            self.learner.merging().inspect(|learner| learner.merge(own, later, decay));
        }
        state[COUNT] += later[COUNT];
        state[MISSING] += later[MISSING];
        if state::is_finite(state) {
            Ok(())
        } else {
            Err(Error::Range(self.reader.about.name.into()))
        }
    }

    fn append(&self, state: &mut [f64], later: &[f64]) {
        state::append(state, later);
    }
}

impl Hindsight for Regression {
    /// There is one for each row.
    fn best_member<'a>(&'a self, _: &'a [f64]) -> Option<LogDensity<'a>> {
        None
    }

    fn cautious(&self) -> Option<Arc<dyn Forecaster>> {
        let learner = self.learner.cautious()?;
        Some(Arc::new(Self { learner, skips_losses: true, ..self.clone() }))
    }

    fn refit(
        &self,
        state: &[f64],
        rows: Rows<'_>,
        frees_r: bool,
        run: Run<'_>,
    ) -> Result<Option<Fit>> {
        if state[COUNT] == 0.0 {
            return Ok(None);
        }
        // The pooled rate is the best one, except for the negative binomial.
        if let Some(Rate(Counts::NegativeBinomial(r))) = self.rate {
            return self.best_rate(Totals::load(self.seen(state)), (r, frees_r), rows, run);
        }
        let each = |visit: &mut dyn FnMut(Row<'_>)| {
            let (mut buffers, step) = (Buffers::default(), self.chunk_rows());
            for first in (0..rows.len()).step_by(step) {
                run.check()?;
                let chunk = rows.chunk(first..rows.len().min(first + step), &mut buffers)?;
                for index in 0..chunk.len {
                    self.reader.row(&chunk, index)?.map(&mut *visit);
                }
            }
            Ok(())
        };
        self.learner.refit(self.seen(state), &each)
    }
}

impl Predict for Regression {
    fn supports(&self, x: &[f64]) -> bool {
        self.reader.supports(x[0])
    }

    fn laws<'a>(&'a self, state: &'a [f64]) -> Result<Laws<'a>> {
        self.laws_at(state, &Chunk::NONE)
    }

    fn laws_at<'a>(&'a self, state: &'a [f64], given: &Chunk<'_>) -> Result<Laws<'a>> {
        let estimate = self.estimate_at(state, given)?;
        let grid = self.is_judge.then(|| self.learner.grid(self.recent(state)));
        Ok(vec![(
            0.0,
            Box::new(Next {
                prediction: estimate.predict(self.strategy),
                judged: grid.map(|grid| (estimate, grid)),
            }),
        )])
    }
}
