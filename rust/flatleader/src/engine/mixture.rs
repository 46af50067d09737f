//! A mixture forecasts with the average of its components' forecasts, each weighed by
//! exp(−codelength so far). A component that gives an outcome no probability drops out for good.

use std::ops::Range;
use std::sync::Arc;

use super::grid::{Grid, refine};
use super::{Coder, LogDensity, Pass, Workspace};
use crate::column::{Column, Window};
use crate::error::{Error, Result};
use crate::family::Description;
use crate::forecast::{Forecast, Laws};
use crate::lanes::{Kernel, MAX_LANES, Real};
use crate::outputs::{KINDS, Outputs, put};
use crate::run::Run;
use crate::score::{Parameter, Parameters, Score};
use crate::special::exp;
use crate::tails::Tails;

/// The rows whose results are held for every component at once.
const WINDOW: usize = 2048;

pub(crate) struct Mixture {
    about: Description,
    /// Each component, and where its state lies. The float before that is 1 once it has dropped out.
    components: Vec<(Arc<dyn Coder>, Range<usize>)>,
    grid: Option<Grid>,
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
        all.filter(|(_, (_, range))| state[range.start - 1] == 0.0)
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

    /// The component that is best in hindsight, where on the grid the best member lies, and how
    /// much better that is.
    fn best(&self, hindsights: &[f64]) -> (usize, f64, f64) {
        let best = (0..hindsights.len()).min_by(|&a, &b| hindsights[a].total_cmp(&hindsights[b]));
        let best = best.unwrap_or_default();
        let (position, fall) = self.grid.map_or((0.0, 0.0), |_| refine(hindsights, best));
        (best, position, fall)
    }

    /// Feeds each live component, writing its results to its share of `results`.
    fn feed_components(
        &self,
        state: &mut [f64],
        column: &dyn Column,
        mut results: Option<Outputs<'_>>,
        run: Run<'_>,
        workspace: &mut Workspace,
    ) -> Result<()> {
        let (rows, width) = (column.size() / self.about.width, self.about.width);
        let (mut last_out, mut saved) = (None::<(usize, Error)>, Vec::new());
        for (coder, range) in &self.components {
            let mut share = results.as_mut().map(|results| results.take_front(rows));
            let (mut scored, mut parting) = (0, None);
            if state[range.start - 1] == 0.0 {
                let own = &mut state[range.clone()];
                own.clone_into(&mut saved);
                let mut feed = |own: &mut [f64], rows: usize| {
                    let column = &Window { column, range: 0..rows * width };
                    let outputs = share.as_mut().map(|share| share.rows(0..rows));
                    coder.feed(own, Pass { column, outputs, run, workspace })
                };
                scored = match feed(own, rows) {
                    Ok(()) => rows,
                    Err(Error::Value(invalid)) if invalid.outside_support => {
                        let row = invalid.row;
                        own.copy_from_slice(&saved);
                        feed(own, row)?;
                        if share.as_ref().is_some_and(Outputs::wants_tails) && coder.is_ready(own) {
                            parting = Some(parting_tails(&**coder, own, column, row)?);
                        }
                        state[range.start - 1..range.end].fill(0.0);
                        state[range.start - 1] = 1.0;
                        if last_out.as_ref().is_none_or(|(last, _)| row >= *last) {
                            last_out = Some((row, Error::Value(invalid)));
                        }
                        row
                    }
                    Err(error) => return Err(error),
                };
            }
            share
                .iter_mut()
                .flat_map(Outputs::columns)
                .for_each(|column| column[scored..].fill(f64::INFINITY));
            if let (Some(share), Some(Tails { lower, upper })) = (&mut share, parting) {
                put(&mut share.lower_tails, scored, lower);
                put(&mut share.upper_tails, scored, upper);
            }
        }
        match last_out {
            Some((_, error)) if self.live(state).next().is_none() => Err(error),
            _ => Ok(()),
        }
    }

    /// Scores rows that all lie after the warm-up, or one row within it.
    fn feed_window(
        &self,
        state: &mut [f64],
        pass: Pass<'_>,
        results: &mut [Vec<f64>; KINDS],
    ) -> Result<()> {
        let Pass { column, outputs, run, workspace } = pass;
        let mut outputs = outputs.unwrap_or_default();
        let rows = column.size() / self.about.width;
        let scores = self.is_ready(state).then(|| self.scores(state)).transpose()?;

        let mut wanted = outputs.slots().map(|slot| slot.is_some());
        (wanted[0], wanted[1], wanted[2]) = (true, false, outputs.wants_totals());
        let mut wanted = wanted.into_iter();
        let mut results = Outputs::from_slots(results.each_mut().map(|result| {
            wanted.next()?.then(|| {
                result.resize(rows * self.components.len(), 0.0);
                result.as_mut_slice()
            })
        }));
        let shares = results.rows(0..rows * self.components.len());
        self.feed_components(state, column, Some(shares), run, workspace)?;

        let Some(scores) = scores else {
            outputs.columns().for_each(|column| column.fill(f64::NAN));
            if results.hindsights.is_some_and(|all| !all.iter().any(|value| value.is_nan())) {
                let score = self.score(state)?;
                put(&mut outputs.regrets, 0, score.regret);
                put(&mut outputs.hindsights, 0, score.hindsight);
            }
            return Ok(());
        };
        run.instructions.run(Average { mixture: self, scores: &scores, results, outputs, rows });
        Ok(())
    }
}

/// The logarithm of each component's share of the next forecast.
fn log_weights(scores: &[Score]) -> Vec<f64> {
    let shortest = scores.iter().map(|score| score.codelength).fold(f64::INFINITY, f64::min);
    let leads: Vec<f64> = scores.iter().map(|score| shortest - score.codelength).collect();
    let total = log_sum_exp(0.0, &leads);
    leads.iter().map(|lead| lead - total).collect()
}

/// At the outcome that puts a component out, its forecast still counts towards the tails.
fn parting_tails(
    coder: &dyn Coder,
    state: &[f64],
    column: &dyn Column,
    row: usize,
) -> Result<Tails> {
    let x = column.read(row..row + 1, &mut Vec::new())?[0];
    Forecast::new(coder.description(), coder.laws(state)?).tails(x)
}

/// log Σ exp(terms), where the number of terms is a multiple of the lanes.
#[inline(always)]
fn log_sum_exp<T: Real>(zero: T, terms: &[f64]) -> f64 {
    let largest = terms.iter().fold(f64::NEG_INFINITY, |a, &b| if b > a { b } else { a });
    if largest.is_infinite() {
        return largest;
    }
    let mut sum = zero;
    for lanes in terms.chunks_exact(T::LANES) {
        sum = sum + exp((zero.load(lanes) - largest).at_least(zero.splat(-700.0)));
    }
    largest + sum.total().ln()
}

/// Averages the components' results row by row, with the components across the lanes.
struct Average<'a> {
    mixture: &'a Mixture,
    scores: &'a [Score],
    /// All the rows of the first component, then those of the second, and so on.
    results: Outputs<'a>,
    outputs: Outputs<'a>,
    rows: usize,
}

impl Kernel for Average<'_> {
    type Output = ();

    #[inline(always)]
    fn run<T: Real>(self, zero: T) {
        let Self { mixture, scores, results, mut outputs, rows } = self;
        let count = scores.len();
        let mut log_weights = vec![f64::NEG_INFINITY; count.next_multiple_of(MAX_LANES)];
        let mut terms = log_weights.clone();
        let shortest = scores.iter().map(|score| score.codelength).fold(f64::INFINITY, f64::min);
        log_weights
            .iter_mut()
            .zip(scores)
            .for_each(|(weight, score)| *weight = shortest - score.codelength);
        let total = log_sum_exp(zero, &log_weights);
        log_weights.iter_mut().for_each(|weight| *weight -= total);
        let mut codelength = shortest - total + (count as f64).ln();
        let losses = results.losses.as_deref().unwrap_or_default();

        for row in 0..rows {
            if losses[row..].iter().step_by(rows).any(|loss| loss.is_nan()) {
                outputs.columns().for_each(|column| column[row] = f64::NAN);
                continue;
            }
            let tails = [
                (&results.lower_tails, &mut outputs.lower_tails),
                (&results.upper_tails, &mut outputs.upper_tails),
            ];
            for (own, mixed) in tails {
                let Some(own) = own else { continue };
                for (index, term) in terms[..count].iter_mut().enumerate() {
                    let is_out = own[index * rows + row] == f64::INFINITY;
                    *term = if is_out {
                        f64::NEG_INFINITY
                    } else {
                        log_weights[index] + own[index * rows + row]
                    };
                }
                put(mixed, row, log_sum_exp(zero, &terms).min(0.0));
            }

            for (index, weight) in log_weights[..count].iter_mut().enumerate() {
                *weight -= losses[index * rows + row];
            }
            let loss = -log_sum_exp(zero, &log_weights);
            log_weights.iter_mut().for_each(|weight| *weight += loss);
            codelength += loss;
            put(&mut outputs.losses, row, loss);

            if let Some(own) = &results.hindsights {
                (0..count).for_each(|index| terms[index] = own[index * rows + row]);
                let (best, _, fall) = mixture.best(&terms[..count]);
                put(&mut outputs.hindsights, row, terms[best] - fall);
                put(&mut outputs.regrets, row, codelength - terms[best] + fall);
            }
        }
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
        let is_flag = |flag: f64| flag == 0.0 || (flag == 1.0 && self.grid.is_none());
        self.components.iter().all(|(_, range)| is_flag(state[range.start - 1]))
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
        let Pass { column, mut outputs, run, workspace } = pass;
        let Some(outputs) = outputs.as_mut().filter(|outputs| !outputs.is_empty()) else {
            return self.feed_components(state, column, outputs, run, workspace);
        };
        let (width, mut results, mut buffer) = (self.about.width, Default::default(), Vec::new());
        let (rows, mut first) = (column.size() / width, 0);
        while first < rows {
            let end = rows.min(first + if self.is_ready(state) { WINDOW } else { 1 });
            let values = column.read(first * width..end * width, &mut buffer);
            let values = values.map_err(|error| error.at_row(|position| position / width))?;
            let pass =
                Pass { column: &values, outputs: Some(outputs.rows(first..end)), run, workspace };
            self.feed_window(state, pass, &mut results)
                .map_err(|error| error.at_row(|row| first + row))?;
            first = end;
        }
        Ok(())
    }

    fn merge(&self, state: &mut [f64], later: &[f64]) -> Result<()> {
        for (coder, range) in &self.components {
            if state[range.start - 1] + later[range.start - 1] > 0.0 {
                state[range.start - 1] = 1.0;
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
            state[range.start - 1] = later[range.start - 1];
            coder.append(&mut state[range.clone()], &later[range.clone()]);
        }
    }

    fn laws<'a>(&'a self, state: &'a [f64]) -> Result<Laws<'a>> {
        let (log_weights, mut laws) = (log_weights(&self.scores(state)?), Laws::new());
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
        let (best, ..) = self.best(&scores.iter().map(|score| score.hindsight).collect::<Vec<_>>());
        let (coder, range) = &self.components[best];
        coder.best_member(&state[range.clone()])
    }

    fn score(&self, state: &[f64]) -> Result<Score> {
        let scores = self.scores(state)?;
        let (best, _, fall) =
            self.best(&scores.iter().map(|score| score.hindsight).collect::<Vec<_>>());
        let least = scores[best].hindsight;
        let mix = |loss: &dyn Fn(&Score) -> f64| {
            let terms: Vec<f64> = scores.iter().map(|score| -loss(score)).collect();
            (terms.len() as f64).ln() - log_sum_exp(0.0, &terms)
        };
        let behind =
            |score: &Score| if score.hindsight == least { 0.0 } else { score.hindsight - least };
        Ok(Score {
            warmup: scores.iter().map(|score| score.warmup).max().unwrap_or_default(),
            codelength: mix(&|score| score.codelength),
            hindsight: least - fall,
            regret: mix(&|score| score.regret + behind(score)) + fall,
            ..scores[best]
        })
    }

    fn parameters(&self, state: &[f64]) -> Parameters {
        let Ok(scores) = self.scores(state) else { return Vec::new() };
        let (best, position, _) =
            self.best(&scores.iter().map(|score| score.hindsight).collect::<Vec<_>>());
        let (coder, range) = &self.components[best];
        let mut parameters = coder.parameters(&state[range.clone()]);
        if let Some(grid) = self.grid {
            for (_, value) in parameters.iter_mut().filter(|(name, _)| *name == grid.name) {
                *value = Parameter::Number(grid.at(position));
            }
            return parameters;
        }
        let shortest = scores.iter().map(|score| score.codelength).fold(f64::INFINITY, f64::min);
        let weigh = |score: &Score| {
            if score.codelength == shortest { 1.0 } else { (shortest - score.codelength).exp() }
        };
        let total: f64 = scores.iter().map(weigh).sum();
        vec![(
            "weights",
            Parameter::Vector(scores.iter().map(|score| weigh(score) / total).collect()),
        )]
    }
}
