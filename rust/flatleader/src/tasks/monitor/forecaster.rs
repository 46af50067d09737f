//! The checks of one series as a model, which gives them keys, threads and checkpoints.

use std::sync::{Arc, Mutex, PoisonError};

use serde_json::Value;

use super::average::flag;
use super::incident::{Moment, Record};
use super::numbers::Size;
use super::series::{Counts, Layout, Report, Row};
use super::settings::{Settings, Timing};
use crate::data::outputs::put;
use crate::data::rows::{Chunk, Input};
use crate::data::score::{Parameters, Score};
use crate::engine::model::{Model, Spec};
use crate::engine::{Forecaster, Pass, state};
use crate::error::{Error, Result};
use crate::family::{Description, Outcomes};
use crate::method::options::Options;

const NAME: &str = "monitor";
const CHUNK: usize = 4096;

/// The results for users, and then the time when the next row is due. `alert` is 1 or 0, and NaN
/// for a row that was skipped.
const OUTPUTS: [&str; 6] = ["alert", "expected", "lower", "upper", "tail", "due"];

/// A row's position in the stream, and the incident that it is part of.
pub type Odd = (f64, Record);

impl Report {
    /// The results for users.
    #[inline]
    pub fn results(&self) -> [f64; 5] {
        let alert = if self.is_skipped { f64::NAN } else { flag(self.is_alert) };
        let [expected, lower, upper] = self.band;
        [alert, expected, lower, upper, if self.score == 0.0 { 1.0 } else { (-self.score).exp() }]
    }
}

pub struct Checks {
    about: Description,
    layout: Layout,
    /// Few rows are odd, so they are listed here and take no columns.
    odd: Mutex<Vec<Odd>>,
}

impl Checks {
    pub fn new(about: Description, layout: Layout) -> Arc<Self> {
        Arc::new(Self { about, layout, odd: Mutex::default() })
    }

    /// The odd rows that it has been fed, in order.
    pub fn take_odd(&self) -> Vec<Odd> {
        let mut odd = std::mem::take(&mut *self.odd.lock().unwrap_or_else(PoisonError::into_inner));
        odd.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        odd
    }
}

/// The model of a monitor.
pub fn build(settings: &Settings) -> Result<Model> {
    settings.check()?;
    let mut about = Description::new(NAME, 0, Outcomes::Continuous, "any number");
    if let Ok(Value::Object(arguments)) = serde_json::to_value(settings) {
        about.arguments = arguments;
    }
    Ok(Model::of(Checks::new(about, Layout::new(settings)), Options::default()))
}

/// The settings that `spec` describes.
pub fn settings(spec: &Spec) -> Result<Settings> {
    if spec.family != NAME {
        return Err(Error::argument(format!("it is of {}, not of a monitor", spec.family)));
    }
    serde_json::from_value(spec.arguments.clone().into()).map_err(Error::argument)
}

/// The model that `spec` describes.
pub fn model(spec: Spec) -> Result<Model> {
    build(&settings(&spec)?)
}

/// What a value is a rate of. A missing exposure makes the value missing.
fn size(chunk: &Chunk<'_>, row: usize) -> Result<(f64, Size)> {
    let (value, given) = (chunk.outcomes[row], |input: Input| chunk.inputs[input as usize]);
    let (input, size) = match (given(Input::Exposure), given(Input::Trials)) {
        (None, None) => return Ok((value, Size::One)),
        (Some(exposure), None) => (Input::Exposure, exposure[row]),
        (None, Some(trials)) => (Input::Trials, trials[row]),
        _ => return Err(Error::argument("give exposure or trials, not both")),
    };
    let refuse = |x: f64, reason: String| Err(Error::value(&[x], reason, true));
    match input {
        _ if size.is_nan() || value.is_nan() => Ok((f64::NAN, Size::One)),
        _ if size < 0.0 || size.is_infinite() => {
            refuse(size, format!("cannot be the {input} of a row"))
        }
        Input::Exposure => Ok((value, Size::Exposure(size))),
        _ if (0.0..=size).contains(&value) => Ok((value, Size::Trials(size))),
        _ => refuse(value, format!("is not from 0 to its {size} trials")),
    }
}

impl Forecaster for Checks {
    fn description(&self) -> &Description {
        &self.about
    }

    fn state_len(&self) -> usize {
        self.layout.state_len()
    }

    fn is_state(&self, state: &[f64]) -> bool {
        state::is_finite(state)
    }

    fn takes(&self, input: Input) -> bool {
        match input {
            Input::Time | Input::UtcOffset => self.layout.time != Timing::None,
            Input::Exposure | Input::Trials => !self.layout.has_labels,
            other => other == Input::Position,
        }
    }

    fn outputs(&self) -> &[&'static str] {
        &OUTPUTS
    }

    fn rows(&self, state: &[f64]) -> u64 {
        Counts::of(state).rows as u64
    }

    fn is_ready(&self, state: &[f64]) -> bool {
        Counts::of(state).rows > 0.0
    }

    fn feed(&self, state: &mut [f64], pass: Pass<'_>) -> Result<()> {
        let (mut begins_batch, mut odd) = (true, Vec::new());
        pass.in_chunks(CHUNK, |chunk, pass| {
            let mut wanted = pass.outputs.unwrap_or_default();
            let mut columns = OUTPUTS.map(|name| wanted.take(name));
            let wants_band = columns[1..4].iter().any(Option::is_some);
            for row in 0..chunk.len {
                let input = |input: Input| chunk.inputs[input as usize].map_or(0.0, |all| all[row]);
                let moment = Moment { row: input(Input::Position), time: input(Input::Time) };
                let (utc_offset, begins_batch) =
                    (input(Input::UtcOffset), std::mem::take(&mut begins_batch));
                let report = size(chunk, row).and_then(|(value, size)| {
                    self.layout.update(
                        state,
                        &Row { value, size, moment, utc_offset, begins_batch, wants_band },
                        pass.run.instructions,
                    )
                });
                let report = report.map_err(|error| error.at_row(|_| row))?;
                let [results @ .., due] = &mut columns;
                results.iter_mut().zip(report.results()).for_each(|(all, one)| put(all, row, one));
                put(due, row, report.due);
                odd.extend(report.incident.map(|record| (moment.row, record)));
            }
            Ok(())
        })?;
        self.odd.lock().unwrap_or_else(PoisonError::into_inner).append(&mut odd);
        if self.is_state(state) { Ok(()) } else { Err(Error::Range(NAME.into())) }
    }

    fn score(&self, _: &[f64]) -> Result<Score> {
        Err(Error::argument("a monitor has no codelength"))
    }

    fn parameters(&self, _: &[f64]) -> Parameters {
        Parameters::new()
    }
}
