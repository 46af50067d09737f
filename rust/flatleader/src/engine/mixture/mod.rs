//! A mixture forecasts with the average of its components' forecasts, each weighed by
//! exp(−codelength so far). A component that gives an outcome no probability drops out for good.

mod average;
mod pass;
mod standing;

use std::ops::Range;
use std::sync::Arc;

use self::standing::{Best, Weights, behind};
use super::{Coder, Grid, LogDensity, Pass};
use crate::error::{Error, Result};
use crate::family::Description;
use crate::forecast::Laws;
use crate::log_space::log_sum_exp_in_lanes;
use crate::score::{Parameter, Parameters, Score};

pub(crate) struct Mixture {
    about: Description,
    /// Each component, and where its state lies, just after its [`flag`].
    components: Vec<(Arc<dyn Coder>, Range<usize>)>,
    grid: Option<Grid>,
}

/// Where the float lies that is 1 once the component with this state has dropped out.
fn flag(range: &Range<usize>) -> usize {
    range.start - 1
}

impl Mixture {
    /// `coders` is not empty.
    pub fn new(about: Description, coders: Vec<Arc<dyn Coder>>, grid: Option<Grid>) -> Self {
        let mut end = 0;
        let place = |coder: Arc<dyn Coder>| {
            let range = end + 1..end + 1 + coder.state_len();
            end = range.end;
            (coder, range)
        };
        Self { about, components: coders.into_iter().map(place).collect(), grid }
    }

    /// The components that are still in: their index, coder and state.
    fn live<'a>(
        &'a self,
        state: &'a [f64],
    ) -> impl Iterator<Item = (usize, &'a dyn Coder, &'a [f64])> {
        let all = self.components.iter().enumerate();
        all.filter(|(_, (_, range))| state[flag(range)] == 0.0)
            .map(|(index, (coder, range))| (index, &**coder, &state[range.clone()]))
    }

    /// Each component's score. One that has dropped out has infinite losses.
    fn scores(&self, state: &[f64]) -> Result<Vec<Score>> {
        let (codelength, hindsight) = (f64::INFINITY, f64::INFINITY);
        let mut scores =
            vec![Score { codelength, hindsight, ..Score::default() }; self.components.len()];
        for (index, coder, state) in self.live(state) {
            scores[index] = coder.score(state)?;
        }
        Ok(scores)
    }
}

impl Coder for Mixture {
    fn description(&self) -> &Description {
        &self.about
    }

    fn state_len(&self) -> usize {
        self.components.last().map_or(0, |(_, range)| range.end)
    }

    fn is_state(&self, state: &[f64]) -> bool {
        let is_flag = |value: f64| value == 0.0 || (value == 1.0 && self.grid.is_none());
        self.components.iter().all(|(_, range)| is_flag(state[flag(range)]))
            && self.live(state).next().is_some()
            && self.live(state).all(|(_, coder, state)| coder.is_state(state))
    }

    fn rows(&self, state: &[f64]) -> u64 {
        self.live(state).next().map_or(0, |(_, coder, state)| coder.rows(state))
    }

    fn is_mixture(&self) -> bool {
        true
    }

    fn is_ready(&self, state: &[f64]) -> bool {
        self.live(state).all(|(_, coder, state)| coder.is_ready(state))
    }

    fn feed(&self, state: &mut [f64], pass: Pass<'_>) -> Result<()> {
        self.feed_in_windows(state, pass)
    }

    fn merge(&self, state: &mut [f64], later: &[f64]) -> Result<()> {
        for (coder, range) in &self.components {
            if state[flag(range)] + later[flag(range)] > 0.0 {
                state[flag(range)] = 1.0;
            } else {
                coder.merge(&mut state[range.clone()], &later[range.clone()])?;
            }
        }
        let none_left =
            || Error::argument("no component of the mixture supports all of the outcomes");
        self.live(state).next().map(drop).ok_or_else(none_left)
    }

    fn append(&self, state: &mut [f64], later: &[f64]) {
        for (coder, range) in &self.components {
            state[flag(range)] = later[flag(range)];
            coder.append(&mut state[range.clone()], &later[range.clone()]);
        }
    }

    fn laws<'a>(&'a self, state: &'a [f64]) -> Result<Laws<'a>> {
        let (log_weights, _) = Weights::of(&self.scores(state)?).log_shares(0.0);
        let mut laws = Laws::new();
        for (index, coder, state) in self.live(state) {
            let own = coder.laws(state)?.into_iter();
            laws.extend(own.map(|(weight, law)| (weight + log_weights[index], law)));
        }
        Ok(laws)
    }

    fn supports(&self, x: &[f64]) -> bool {
        self.components.iter().any(|(coder, _)| coder.supports(x))
    }

    /// On a grid, that of the best point.
    fn best_member<'a>(&'a self, state: &'a [f64]) -> Option<LogDensity<'a>> {
        let scores = self.grid.and(self.scores(state).ok())?;
        let (coder, range) = &self.components[Best::of(&scores, self.grid).index];
        coder.best_member(&state[range.clone()])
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
        let (coder, range) = &self.components[best];
        let mut parameters = coder.parameters(&state[range.clone()]);
        if let Some(grid) = self.grid {
            for (_, value) in parameters.iter_mut().filter(|(name, _)| *name == grid.name) {
                *value = Parameter::Number(grid.at(position));
            }
            return parameters;
        }
        vec![("weights", Parameter::Vector(Weights::of(&scores).shares()))]
    }
}
