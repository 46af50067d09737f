//! Several regressions on one series, each on some of its covariates, for a selection among them.
//!
//! The state is the usual totals; the least and the greatest outcome, and whether any had a
//! fraction; for each candidate the row and the outcome at which it dropped out; and the ensemble's.

use std::sync::Arc;

use serde::Deserialize;

use crate::combine::Ensemble;
use crate::data::design::Design;
use crate::data::outputs::Outputs;
use crate::data::rows::{Chunk, Input};
use crate::data::score::{Parameter, Parameters, Score};
use crate::engine::model::{Build, Model, Spec};
use crate::engine::state::{self, COUNT, MISSING, TOTALS};
use crate::engine::{Forecaster, Pass};
use crate::error::{Error, Result};
use crate::family::{Description, Family, Normal};

pub(crate) const NAME: &str = "regressions";

/// The rows that every candidate reads before any goes on.
const WINDOW: usize = 4096;

const LEAST: usize = TOTALS;
const GREATEST: usize = TOTALS + 1;
const HAS_FRACTIONS: usize = TOTALS + 2;
const EXITS: usize = TOTALS + 3;

/// A model, and the places of its covariates among those of a row.
#[derive(Deserialize)]
pub(crate) struct Candidate {
    model: Spec,
    columns: Vec<usize>,
}

struct Regressions {
    about: Description,
    design: Design,
    ensemble: Ensemble,
    columns: Vec<Vec<usize>>,
}

/// The model that `spec` describes. It keeps any further arguments for whoever ranks the results.
pub(crate) fn model(spec: &Spec, candidates: Vec<Candidate>, build: Build) -> Result<Model> {
    let design = Design::of(&spec.arguments)?;
    let (mut members, mut columns) = (Vec::new(), Vec::new());
    for Candidate { model, columns: own } in candidates {
        let model = build(model)?;
        if model.description().width != 1 || own.iter().any(|&place| place >= design.width()) {
            return Err(Error::argument("a candidate does not suit the rows of its selection"));
        }
        members.push(model.forecaster);
        columns.push(own);
    }
    let about = Description { name: NAME, arguments: spec.arguments.clone(), ..Normal.describe() };
    let regressions = Regressions { about, design, ensemble: Ensemble::new(members)?, columns };
    Ok(Model::of(Arc::new(regressions), spec.options.clone()))
}

impl Regressions {
    fn members_start(&self) -> usize {
        EXITS + 2 * self.ensemble.len()
    }

    /// Feeds every candidate rows in which a missing covariate has made the outcome missing.
    fn feed_all(&self, state: &mut [f64], rows: &Chunk<'_>, mut pass: Pass<'_>) -> Result<()> {
        let (all, width) =
            (rows.inputs[Input::Covariates as usize].unwrap_or_default(), self.design.width());
        if all.len() != rows.len * width {
            return Err(Error::argument(format!("each row needs {width} covariates")));
        }
        let (own, members) = state.split_at_mut(self.members_start());
        let mut chosen = Vec::new();
        for (index, columns) in self.columns.iter().enumerate() {
            let Some((member, _)) = self.ensemble.get(index, members) else { continue };
            chosen.clear();
            for row in all.chunks_exact(width.max(1)) {
                chosen.extend(columns.iter().map(|&place| row[place]));
            }
            let mut inputs =
                Input::ALL.map(|input| rows.inputs[input as usize].filter(|_| member.takes(input)));
            inputs[Input::Covariates as usize] = Some(&chosen[..]).filter(|own| !own.is_empty());
            let chunk = Chunk { inputs, ..*rows };
            let pass = Pass { rows: chunk.rows(), ..pass.writing(Outputs::default()) };
            let Some(exit) = self.ensemble.feed(index, members, pass)? else { continue };
            let y = rows.outcomes[exit.row];
            let outside = exit.error.is_outside_support();
            // A bad input is the caller's mistake, and no reason to prefer another family.
            if matches!(&exit.error, Error::Value(bad) if !outside && bad.value != crate::error::show(y))
            {
                return Err(exit.error);
            }
            let found = if outside {
                [(state::rows(own) as usize + exit.row) as f64, y]
            } else {
                [-1.0, 0.0]
            };
            own[EXITS + 2 * index..][..2].copy_from_slice(&found);
        }
        Ok(())
    }
}

fn note(state: &mut [f64], y: f64) {
    if y.is_nan() {
        state[MISSING] += 1.0;
        return;
    }
    if state[COUNT] == 0.0 {
        state[LEAST..=GREATEST].fill(y);
    }
    state[COUNT] += 1.0;
    (state[LEAST], state[GREATEST]) = (state[LEAST].min(y), state[GREATEST].max(y));
    state[HAS_FRACTIONS] = state[HAS_FRACTIONS].max(f64::from(y.fract() != 0.0));
}

impl Forecaster for Regressions {
    fn description(&self) -> &Description {
        &self.about
    }

    fn state_len(&self) -> usize {
        self.members_start() + self.ensemble.state_len()
    }

    fn is_state(&self, state: &[f64]) -> bool {
        let (own, members) = state.split_at(self.members_start());
        state::is_finite(own) && state::has_valid_counts(own) && self.ensemble.is_state(members)
    }

    fn takes(&self, input: Input) -> bool {
        self.design.takes(input) || self.ensemble.members().any(|member| member.takes(input))
    }

    fn outputs(&self) -> &[&'static str] {
        &[]
    }

    fn rows(&self, state: &[f64]) -> u64 {
        state::rows(state)
    }

    fn is_ready(&self, _: &[f64]) -> bool {
        true
    }

    fn feed(&self, state: &mut [f64], pass: Pass<'_>) -> Result<()> {
        let mut masked = Vec::new();
        pass.in_chunks(WINDOW, |all, pass| {
            let rows = all.masked(&mut masked);
            if let Some(row) = rows.outcomes.iter().position(|y| y.is_infinite()) {
                let error = Error::value(&rows.outcomes[row..=row], "is not finite".into(), false);
                return Err(error.at_row(|_| row));
            }
            self.feed_all(state, &rows, pass)?;
            rows.outcomes.iter().for_each(|&y| note(state, y));
            Ok(())
        })
    }

    fn score(&self, state: &[f64]) -> Result<Score> {
        let [n, missing, warmup] = state::counts(state);
        Ok(Score {
            n,
            missing,
            warmup,
            codelength: f64::NAN,
            hindsight: f64::NAN,
            regret: f64::NAN,
        })
    }

    /// `outcomes` and `exits` are as in the state, where a row of −1 stands for numbers out of range.
    /// Each of the rest has as many places for every candidate, with NaN in those that it leaves.
    fn parameters(&self, state: &[f64]) -> Parameters {
        let (own, members) = state.split_at(self.members_start());
        let (count, places) = (self.ensemble.len(), (self.design.width() + 1).max(4));
        let mut all =
            vec![("outcomes", own[LEAST..EXITS].to_vec()), ("exits", own[EXITS..].to_vec())];
        for index in 0..count {
            let Some((member, own)) = self.ensemble.get(index, members) else { continue };
            let Ok(Score { warmup, codelength, hindsight, regret, .. }) = member.score(own) else {
                continue;
            };
            let totals =
                ("totals", Parameter::Vector(vec![warmup as f64, codelength, hindsight, regret]));
            for (name, parameter) in member.parameters(own).into_iter().chain([totals]) {
                let values = match parameter {
                    Parameter::Number(number) => vec![number],
                    Parameter::Vector(vector) if vector.len() <= places => vector,
                    _ => continue,
                };
                let known = all.iter().position(|(known, _)| *known == name).unwrap_or(all.len());
                if known == all.len() {
                    all.push((name, vec![f64::NAN; count * places]));
                }
                all[known].1[index * places..][..values.len()].copy_from_slice(&values);
            }
        }
        all.into_iter().map(|(name, values)| (name, Parameter::Vector(values))).collect()
    }
}
