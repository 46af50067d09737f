//! All the candidates of a selection, and how they take in rows.

use std::sync::Arc;

use super::labels::{Alphabet, LabelCounts};
use super::state::{Declared, State};
use super::weighted::Weighted;
use super::{Candidate, Criterion, Exclusion, Profile};
use crate::combine::Ensemble;
use crate::combine::evidence::p_value;
use crate::data::key::Key;
use crate::data::rows::{Chunk, INPUTS};
use crate::data::run::{Run, each_in_parallel};
use crate::data::sketch::Extent;
use crate::engine::Pass;
use crate::engine::model::Model;
use crate::error::{Error, Result};
use crate::family::Description;
use crate::fit::{Form, Sketch};

/// Longer chunks are profiled and sketched in pieces of this many values, side by side.
const PIECE: usize = 1 << 18;
/// The rows between looks at whether a test is settled.
const TEST_ROWS: usize = 1 << 14;

const NO_WEIGHTS: &str = "weights and censoring need a sketch of every row, which a selector \
    does not keep with a half-life, or if it was begun by version 0.1";

/// The candidates, and how they are ranked.
pub(crate) struct Candidates {
    pub(super) about: Description,
    pub(super) all: Arc<[Candidate]>,
    /// Each candidate as a family that can be fitted from the sketch, if it is one.
    pub(super) forms: Arc<[Option<Form>]>,
    /// Each candidate's place in the ensemble of models, if it is a model.
    pub(super) members: Vec<Option<usize>>,
    /// Whether some candidate can only be fitted from the sketch.
    pub(super) needs_sketch: bool,
    pub(super) keeps_sketch: bool,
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
    /// A candidate's model, if it is one, with its state or why it dropped out.
    pub(super) fn model<'a>(
        &'a self,
        candidate: usize,
        state: &'a State,
    ) -> Option<(&'a Model, Result<&'a [f64], Exclusion>)> {
        let (model, member) = (self.all.get(candidate)?.model()?, self.members[candidate]?);
        let exit = || state.exit(member).cloned().unwrap_or(Exclusion::NotEntered);
        Some((model, self.models.get(member, &state.models).map(|(_, own)| own).ok_or_else(exit)))
    }

    /// Whether both are default candidates with the same models, as those of two versions are.
    pub(super) fn shares_state_with(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|one| one.all.iter().filter_map(Candidate::model));
        self.is_automatic
            && other.is_automatic
            && (self.criterion, self.tests.len()) == (other.criterion, other.tests.len())
            && own.eq(others)
    }

    pub(super) fn p_value(&self, member: usize, state: &State) -> Option<f64> {
        (self.tests.len() > 0 && self.alphabets[member].is_none()).then_some(())?;
        self.tests.get(member, &state.tests).map(|(_, test)| p_value(test))
    }

    pub(super) fn feed_chunk(
        &self,
        state: &mut State,
        chunk: &Chunk<'_>,
        position: &dyn Fn(usize) -> usize,
        mut pass: Pass<'_>,
    ) -> Result<()> {
        let weighted = Weighted::of(chunk)?;
        let values = weighted.as_ref().map_or(chunk.outcomes, |own| &own.values);
        let profile = profile(values, pass.run)?;
        let (declared, labels) = match chunk.labels {
            None => (Declared::Numbers, LabelCounts::default()),
            Some([Key::Bool(false), Key::Bool(true)]) => {
                (Declared::Booleans, LabelCounts::default())
            }
            // Labels are counted where they are scored, so that a summary stays small.
            Some(_) if pass.outputs.is_none() => (Declared::Labels, LabelCounts::default()),
            Some(labels) => match &weighted {
                Some(own) => {
                    (Declared::Labels, LabelCounts::of(own.exact.iter().copied(), labels)?)
                }
                None => {
                    (Declared::Labels, LabelCounts::of(values.iter().map(|&x| (x, 1.0)), labels)?)
                }
            },
        };
        state.add(&profile, (profile.count > 0).then_some(declared), &labels)?;
        self.prepare(state);
        state.lacks_sketch |= !self.keeps_sketch;
        let is_sketched = !state.lacks_sketch && declared != Declared::Labels;
        match weighted {
            Some(_) if state.lacks_sketch => return Err(Error::argument(NO_WEIGHTS)),
            Some(Weighted { exact, intervals, .. }) => {
                state.is_weighted = true;
                state
                    .sketch
                    .extend(exact[..exact.len() * usize::from(is_sketched)].iter().copied());
                state.censored.extend(intervals);
            }
            None if is_sketched => sketch(&mut state.sketch, chunk.outcomes, &profile, pass.run)?,
            None => {}
        }
        if state.is_weighted {
            return Ok(());
        }

        let chunk = &Chunk { inputs: [None; INPUTS], ..*chunk };
        let mut pass = Pass { rows: chunk.rows(), ..pass.window(0..chunk.len) };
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

fn profile(values: &[f64], run: Run<'_>) -> Result<Profile> {
    if values.len() <= PIECE {
        return Ok(Profile::of(values, run.instructions));
    }
    let of = |piece| Ok(Profile::of(piece, run.instructions));
    let mut whole = Profile::default();
    each_in_parallel(run, values.chunks(PIECE / 4), of)?
        .iter()
        .for_each(|piece| whole.merge(piece));
    Ok(whole)
}

fn sketch(sketch: &mut Sketch, values: &[f64], profile: &Profile, run: Run<'_>) -> Result<()> {
    if let Some(tally) = &profile.tally {
        sketch.extend(tally.iter().map(|&(x, count)| (x, count as f64)));
        return Ok(());
    }
    let add = |sketch: &mut Sketch, piece: &[f64]| {
        // Counting is faster than hashing, if the values repeat.
        let extent = profile.is_whole.then(|| Extent::of(piece, run.instructions));
        match extent.filter(|extent| 4.0 * (extent.max - extent.min) < piece.len() as f64) {
            Some(extent) => sketch.extend(extent.tally(piece).into_iter()),
            None => sketch.extend(piece.iter().map(|&x| (x, 1.0))),
        }
    };
    if values.len() <= PIECE {
        add(sketch, values);
        return Ok(());
    }
    let pieces = each_in_parallel(run, values.chunks(PIECE), |piece| {
        let mut own = Sketch::default();
        add(&mut own, piece);
        Ok(own)
    })?;
    pieces.iter().for_each(|piece| sketch.merge(piece));
    Ok(())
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
