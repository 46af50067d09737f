//! All the candidates of a selection, as one [`Forecaster`].

use std::sync::Arc;

use super::labels::{Alphabet, LabelCounts};
use super::state::{Declared, State};
use super::{Candidate, Criterion, Profile};
use crate::combine::Ensemble;
use crate::combine::evidence::p_value;
use crate::data::key::Key;
use crate::data::rows::{Chunk, Input};
use crate::data::score::{Parameters, Score};
use crate::engine::model::Model;
use crate::engine::{Forecaster, Merge, Pass};
use crate::error::{Error, Result};
use crate::family::Description;

/// The numbers that are converted at once, and then shown to every candidate.
const CHUNK: usize = 1 << 20;
/// The rows between looks at whether a test is settled.
const TEST_ROWS: usize = 1 << 14;

/// The candidates, and how they are ranked.
pub(crate) struct Candidates {
    pub(super) about: Description,
    pub(super) all: Arc<[Candidate]>,
    pub(super) criterion: Criterion,
    /// Whether only those compete that suit the kind of column.
    pub(super) is_automatic: bool,
    /// Its members are the candidates that are models, in order.
    pub(super) models: Ensemble,
    /// The labels of each of those members, if it has any.
    pub(super) alphabets: Vec<Option<Alphabet>>,
    /// The test of each member, if p-values are wanted.
    pub(super) tests: Ensemble,
}

impl Candidates {
    fn feed_chunk(
        &self,
        state: &mut State,
        chunk: &Chunk<'_>,
        position: &dyn Fn(usize) -> usize,
        mut pass: Pass<'_>,
    ) -> Result<()> {
        let profile = Profile::of(chunk.outcomes, pass.run.instructions);
        let (declared, labels) = match chunk.labels {
            None => (Declared::Numbers, LabelCounts::default()),
            Some([Key::Bool(false), Key::Bool(true)]) => {
                (Declared::Booleans, LabelCounts::default())
            }
            // Labels are counted where they are scored, so that a summary stays small.
            Some(_) if pass.outputs.is_none() => (Declared::Labels, LabelCounts::default()),
            Some(labels) => (Declared::Labels, LabelCounts::of(chunk.outcomes, labels)?),
        };
        state.add(&profile, (profile.count > 0).then_some(declared), &labels)?;
        self.prepare(state);

        for (member, model) in self.all.iter().filter_map(Candidate::model).enumerate() {
            let alphabet = self.alphabets[member].as_ref();
            if state.exit(member).is_some() || (declared == Declared::Labels && alphabet.is_none())
            {
                continue;
            }
            let codes = match alphabet {
                Some(alphabet) => alphabet.codes(chunk).map(Some),
                None => check_support(model, chunk.outcomes, &profile).map(|()| None),
            };
            let failure = match codes {
                Ok(codes) => {
                    let own =
                        Chunk { outcomes: codes.as_deref().unwrap_or(chunk.outcomes), ..*chunk };
                    let pass = Pass { rows: own.rows(), ..pass.window(0..chunk.len) };
                    self.models.feed(member, &mut state.models, pass)?.map(|exit| exit.error)
                }
                Err(error) => Some(error),
            };
            if let Some(error) = failure {
                self.models.drop_out(member, &mut state.models);
                state.note_exit(member, error.at_row(position).into());
            } else if self.tests.len() > 0 && alphabet.is_none() {
                self.test(member, &mut state.tests, &mut pass)?;
            }
        }
        Ok(())
    }

    /// Runs a member's test until its p-value has reached 0.
    fn test(&self, member: usize, tests: &mut [f64], pass: &mut Pass<'_>) -> Result<()> {
        let rows = pass.rows.len();
        for first in (0..rows).step_by(TEST_ROWS) {
            if self.tests.get(member, tests).is_some_and(|(_, own)| p_value(own) > 0.0) {
                self.tests.feed(member, tests, pass.window(first..rows.min(first + TEST_ROWS)))?;
            }
        }
        Ok(())
    }

    pub(super) fn prepare(&self, state: &mut State) {
        state.models.resize(self.models.state_len(), 0.0);
        state.tests.resize(self.tests.state_len(), 0.0);
    }
}

/// Finds the first value outside the support, where the profile hints at one. That spares the
/// scoring of all the values before it.
fn check_support(model: &Model, values: &[f64], profile: &Profile) -> Result<()> {
    let (about, own) = (model.description(), model.predicting()?);
    let is_outside = |x: f64| !x.is_nan() && !own.supports(&[x]);
    let is_suspect = about.width == 1
        && (is_outside(profile.min)
            || is_outside(profile.max)
            || !(profile.is_whole || about.is_density()));
    match is_suspect.then(|| values.iter().position(|&x| is_outside(x))).flatten() {
        Some(row) => Err(about.outside_support(&values[row..=row]).at_row(|_| row)),
        None => Ok(()),
    }
}

impl Forecaster<Arc<State>> for Candidates {
    fn description(&self) -> &Description {
        &self.about
    }

    fn state_len(&self) -> usize {
        1
    }

    fn state_bytes(&self) -> usize {
        // The rest is for the tally, and for the words in which each candidate may drop out.
        let floats = self.models.state_len() + self.tests.state_len();
        floats * size_of::<f64>() + size_of::<State>() + 64 * self.all.len()
    }

    fn is_state(&self, state: &[Arc<State>]) -> bool {
        let State { profile, models, exits, tests, .. } = &*state[0];
        let suits = |ensemble: &Ensemble, own: &[f64]| {
            (own.is_empty() && profile.count == 0)
                || (own.len() == ensemble.state_len() && ensemble.is_state(own))
        };
        profile.is_valid()
            && suits(&self.models, models)
            && suits(&self.tests, tests)
            && exits.is_sorted_by(|a, b| a.0 < b.0)
    }

    fn takes(&self, input: Input) -> bool {
        input == Input::Position
    }

    fn outputs(&self) -> &[&'static str] {
        &[]
    }

    fn rows(&self, state: &[Arc<State>]) -> u64 {
        (state[0].profile.count + state[0].profile.missing) / self.about.width as u64
    }

    fn is_ready(&self, state: &[Arc<State>]) -> bool {
        state[0].profile.count > 0
    }

    fn feed(&self, state: &mut [Arc<State>], pass: Pass<'_>) -> Result<()> {
        let (state, all, mut first) = (Arc::make_mut(&mut state[0]), pass.rows, 0);
        // Positions are read only for a row that ends a candidate.
        let rows = all.without(Input::Position);
        Pass { rows, ..pass }.in_chunks(CHUNK, |chunk, pass| {
            self.feed_chunk(state, chunk, &|row| all.position(first + row), pass)?;
            first += chunk.len;
            Ok(())
        })
    }

    /// The winner's.
    fn score(&self, state: &[Arc<State>]) -> Result<Score> {
        let winner = self.rank(&state[0], |_| true).into_winner();
        winner.map(|winner| winner.score).ok_or_else(|| Error::argument("there is no winner"))
    }

    fn parameters(&self, state: &[Arc<State>]) -> Parameters {
        self.rank(&state[0], |_| true).into_winner().map_or(Vec::new(), |winner| winner.parameters)
    }

    /// A test reads a series in order.
    fn merging(&self) -> Option<&dyn Merge<Arc<State>>> {
        let merges = self.models.members().all(|member| member.merging().is_some());
        (merges && self.tests.len() == 0).then_some(self)
    }
}

impl Merge<Arc<State>> for Candidates {
    fn merge(&self, state: &mut [Arc<State>], later: &[Arc<State>]) -> Result<()> {
        let (own, later) = (Arc::make_mut(&mut state[0]), &later[0]);
        own.add(&later.profile, later.declared, &later.labels)?;
        later.exits.iter().for_each(|(member, why)| own.note_exit(*member, why.clone()));
        if !later.models.is_empty() {
            self.prepare(own);
            for member in 0..self.models.len() {
                if let Err(error) = self.models.merge(member, &mut own.models, &later.models) {
                    own.note_exit(member, error.into());
                }
            }
        }
        Ok(())
    }

    fn append(&self, state: &mut [Arc<State>], later: &[Arc<State>]) {
        let (own, later) = (Arc::make_mut(&mut state[0]), &later[0]);
        (own.profile, own.declared) = (later.profile.clone(), later.declared.or(own.declared));
        own.labels.merge(&later.labels);
        later.exits.iter().for_each(|(member, why)| own.note_exit(*member, why.clone()));
        if !later.models.is_empty() {
            self.prepare(own);
            self.models.append(&mut own.models, &later.models);
        }
    }
}
