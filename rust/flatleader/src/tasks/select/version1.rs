//! The state of a selector as version 0.1 wrote it, which is also within its pickles.

use std::hash::Hash;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::candidates::Candidates;
use super::labels::LabelCounts;
use super::series;
use super::state::{Declared, State};
use super::{Exclusion, Profile};
use crate::engine::model::Model;
use crate::error::{InvalidValue, Result};
use crate::store::document::{Contents, damaged, index};
use crate::store::{Bank, Store};

#[derive(Deserialize)]
struct Saved<K> {
    rows: u64,
    unscored: u64,
    keys: Option<Vec<K>>,
    series: Vec<Series>,
}

/// Python kept the last three beside the state, and adds them.
#[derive(Deserialize)]
struct Series {
    profile: Profile,
    /// One for each candidate that was not refused. It is empty until it is needed.
    states: Vec<Result<Vec<f64>, Failure>>,
    declared: Option<Declared>,
    #[serde(default)]
    labels: LabelCounts,
    /// The state of each model's test, if it has one, already in today's format.
    #[serde(default)]
    tests: Vec<Option<Vec<f64>>>,
}

#[derive(Deserialize)]
struct Failure {
    row: Option<usize>,
    message: String,
}

/// `None` if `text` is not of that version.
pub(super) fn read<K: Hash + Eq + DeserializeOwned>(
    text: &str,
    candidates: &Candidates,
    model: &Model<series::Series>,
) -> Option<Result<Contents<K, series::Series>>> {
    let Saved::<K> { rows, unscored, keys, series } = serde_json::from_str(text).ok()?;
    let is_whole = series.len() == keys.as_ref().map_or(1, Vec::len);
    let states = series.into_iter().map(|own| {
        let state = [series::Series::Long(Arc::new(migrate(own, candidates)?))];
        model.forecaster.is_state(&state).then(|| state[0].clone())
    });
    let Some(states) = states.collect::<Option<_>>().filter(|_| is_whole) else {
        return Some(Err(damaged("it is not that of these candidates")));
    };
    let bank = Bank { model: model.clone(), states };
    let series = keys.map(index).transpose().map(|index| Store { index, bank });
    Some(series.map(|series| Contents { series, origins: vec![unscored, rows] }))
}

fn migrate(
    Series { profile, states, declared, labels, tests }: Series,
    candidates: &Candidates,
) -> Option<State> {
    let declared = declared.filter(|_| profile.count > 0);
    let mut state = State { profile, declared, labels, lacks_sketch: true, ..State::default() };
    candidates.prepare(&mut state);
    let entered = candidates.all.iter().filter(|one| !matches!(one, super::Candidate::Refused(..)));
    (entered.clone().count() == states.len()).then_some(())?;
    for (member, (_, saved)) in
        entered.zip(states).filter(|(one, _)| one.model().is_some()).enumerate()
    {
        match saved {
            Ok(saved) if saved.is_empty() => {}
            Ok(saved) => {
                let mut rest = &saved[..];
                candidates
                    .models
                    .migrate_member(member, &mut rest, &mut state.models)
                    .filter(|()| rest.is_empty())?;
            }
            Err(failure) => {
                candidates.models.drop_out(member, &mut state.models);
                state.note_exit(member, failure.into());
            }
        }
    }
    if !tests.is_empty() {
        let each = tests.into_iter().zip(candidates.tests.members());
        state.tests = each
            .flat_map(|(saved, test)| {
                let flag = f64::from(saved.is_none());
                [flag].into_iter().chain(saved.unwrap_or_else(|| vec![0.0; test.state_len()]))
            })
            .collect();
    }
    Some(state)
}

impl From<Failure> for Exclusion {
    fn from(Failure { row, message }: Failure) -> Self {
        let Some((row, (value, rest))) = row.zip(message.split_once(" is ")) else {
            return Self::Failed(row.map(|row| format!("row {row}: {message}")).unwrap_or(message));
        };
        let (reason, outside_support) = (format!("is {rest}"), rest.starts_with("outside"));
        Self::Invalid(Box::new(InvalidValue { row, value: value.into(), reason, outside_support }))
    }
}
