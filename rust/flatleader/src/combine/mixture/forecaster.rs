//! A mixture as a [`Forecaster`].

use super::Mixture;
use super::weights::{Best, Weights, behind};
use crate::data::rows::{Chunk, Input, Rows};
use crate::data::run::Run;
use crate::data::score::{Parameter, Parameters, Score};
use crate::engine::forecast::Laws;
use crate::engine::{Fit, Forecaster, Hindsight, LogDensity, Merge, Pass, Predict, Watchable};
use crate::error::{Error, Result};
use crate::family::Description;
use crate::math::log_space::log_sum_exp_in_lanes;

impl Forecaster for Mixture {
    fn description(&self) -> &Description {
        &self.about
    }

    fn state_len(&self) -> usize {
        self.ensemble.state_len()
    }

    fn is_state(&self, state: &[f64]) -> bool {
        let least_live = if self.grid.is_some() { self.ensemble.len() } else { 1 };
        self.ensemble.is_state(state) && self.ensemble.live(state).count() >= least_live
    }

    fn migrate(&self, saved: &mut &[f64], state: &mut [f64]) -> Option<()> {
        match self.grid {
            Some(_) => self.migrate_dispersions(saved, state),
            None => self.ensemble.migrate(saved, state),
        }
    }

    fn takes(&self, input: Input) -> bool {
        self.ensemble.takes(input)
    }

    fn rows(&self, state: &[f64]) -> u64 {
        self.ensemble.live(state).next().map_or(0, |(member, own)| member.rows(own))
    }

    fn is_ready(&self, state: &[f64]) -> bool {
        self.ensemble.live(state).all(|(member, own)| member.is_ready(own))
    }

    fn feed(&self, state: &mut [f64], pass: Pass<'_>) -> Result<()> {
        self.feed_rows(state, pass)
    }

    fn score(&self, state: &[f64]) -> Result<Score> {
        let scores = self.scores(state)?;
        let Best { index: best, fall, .. } = Best::of(&scores, self.grid);
        let least = scores[best].hindsight;
        let mix = |loss: &dyn Fn(&Score) -> f64| {
            let terms: Vec<f64> = scores.iter().map(|score| -loss(score)).collect();
            (terms.len() as f64).ln() - log_sum_exp_in_lanes(0.0, &terms)
        };
        Ok(Score {
            warmup: scores.iter().map(|score| score.warmup).max().unwrap_or_default(),
            codelength: mix(&|score| score.codelength),
            hindsight: least - fall,
            regret: mix(&|score| score.regret + behind(score.hindsight, least)) + fall,
            ..scores[best]
        })
    }

    fn parameters(&self, state: &[f64]) -> Parameters {
        let Ok(scores) = self.scores(state) else { return Vec::new() };
        let Best { index: best, position, .. } = Best::of(&scores, self.grid);
        if let Some((grid, (member, own))) = self.grid.zip(self.ensemble.get(best, state)) {
            let mut parameters = member.parameters(own);
            if !parameters.is_empty() {
                parameters.retain(|(name, _)| *name != grid.name);
                parameters.push((grid.name, Parameter::Number(grid.at(position))));
            }
            return parameters;
        }
        vec![("weights", Parameter::Vector(Weights::of(&scores).shares()))]
    }

    fn merging(&self) -> Option<&dyn Merge> {
        self.ensemble.members().all(|member| member.merging().is_some()).then_some(self)
    }

    fn hindsight(&self) -> Option<&dyn Hindsight> {
        self.ensemble.members().all(|member| member.hindsight().is_some()).then_some(self)
    }

    fn predicting(&self) -> Option<&dyn Predict> {
        Some(self)
    }

    fn watchable(&self) -> Option<&dyn Watchable> {
        self.about.is_ordered().then_some(self)
    }
}

impl Merge for Mixture {
    fn merge(&self, state: &mut [f64], later: &[f64]) -> Result<()> {
        (0..self.ensemble.len()).try_for_each(|index| self.ensemble.merge(index, state, later))?;
        let none_left =
            || Error::argument("no component of the mixture supports all of the outcomes");
        self.ensemble.live(state).next().map(drop).ok_or_else(none_left)
    }

    fn append(&self, state: &mut [f64], later: &[f64]) {
        self.ensemble.append(state, later);
    }

    fn needs_totals(&self) -> bool {
        true
    }
}

impl Hindsight for Mixture {
    /// On a grid, that of the best point.
    fn best_member<'a>(&'a self, state: &'a [f64]) -> Option<LogDensity<'a>> {
        let scores = self.grid.and(self.scores(state).ok())?;
        let (member, own) = self.ensemble.get(Best::of(&scores, self.grid).index, state)?;
        member.hindsight()?.best_member(own)
    }

    /// On a grid, that of the best point, from where r is free.
    fn refit(&self, state: &[f64], rows: Rows<'_>, _: bool, run: Run<'_>) -> Result<Option<Fit>> {
        let Some(grid) = self.grid else { return Ok(None) };
        let best = Best::of(&self.scores(state)?, self.grid).index.min(grid.points as usize - 1);
        let member = self
            .ensemble
            .get(best, state)
            .and_then(|(member, own)| Some((member.hindsight()?, own)));
        member.map_or(Ok(None), |(member, own)| member.refit(own, rows, true, run))
    }
}

impl Predict for Mixture {
    fn supports(&self, x: &[f64]) -> bool {
        self.ensemble.members().filter_map(Forecaster::predicting).any(|member| member.supports(x))
    }

    fn laws<'a>(&'a self, state: &'a [f64]) -> Result<Laws<'a>> {
        self.laws_at(state, &Chunk::NONE)
    }

    fn laws_at<'a>(&'a self, state: &'a [f64], given: &Chunk<'_>) -> Result<Laws<'a>> {
        let (log_weights, _) = Weights::of(&self.scores(state)?).log_shares(0.0);
        self.weighed(&log_weights, |index| Some(self.ensemble.get(index, state)?.1), given)
    }
}
