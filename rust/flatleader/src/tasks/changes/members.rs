//! Segments that are each one member of a family, or one for each place in a season.

use std::cell::RefCell;
use std::f64::consts::{E, PI};
use std::ops::Range;

use super::partition::Partition;
use super::search::{Cost, Search, parameter_price, spans};
use super::series::Series;
use super::timing::Timing;
use crate::data::calendar::Season;
use crate::data::rows::{Input, Rows};
use crate::data::run::Run;
use crate::engine::model::Model;
use crate::engine::{Forecaster, Merge, Pass, Workspace};
use crate::error::{Error, Result};

/// The code of a segment that no member fits. It is finite, so that differences are never NaN.
const UNFIT: f64 = 1e30;

/// The most places in the seasons: a year of days, or a week of half hours.
const MOST_PLACES: usize = 400;

#[derive(Clone, Copy)]
struct Members<'a> {
    family: &'a dyn Forecaster,
    rows: Rows<'a>,
    /// The least step between unequal neighbours, if outcomes are single numbers and there is one.
    step: Option<f64>,
    /// Each row's place in the seasons, if there are any, and the number of places.
    places: &'a [usize],
    place_count: usize,
}

pub(super) fn partition(
    model: &Model,
    series: &Series<'_>,
    timing: &Timing<'_>,
    seasons: &[Season],
    run: Run<'_>,
) -> Result<Partition> {
    let (chunk, family) = (series.chunk(), &*model.forecaster);
    let steps = chunk.outcomes.windows(2).map(|pair| (pair[1] - pair[0]).abs());
    let step = steps.filter(|&step| step > 0.0 && chunk.width == 1).reduce(f64::min);
    let members = Members {
        family,
        rows: chunk.rows().without(Input::Time).without(Input::UtcOffset),
        step,
        places: &[],
        place_count: 1,
    };
    // Whatever is wrong with the rows shows here, so the summaries of their parts cannot fail.
    let mut whole = vec![0.0; family.state_len()];
    members.learn(&mut whole, 0..chunk.len, run)?;
    if family.score(&whole)?.hindsight == f64::NEG_INFINITY {
        let segments = vec![series.segment(0..chunk.len, family.parameters(&whole))];
        return Ok(Partition { segments, ..Partition::default() });
    }
    let (places, place_count) = places(timing, seasons, chunk.len)?;
    let search = Search::new(Members { places: &places, place_count, ..members }, run)?;
    let changes = search.date(&search.partition()?)?;
    let segments = spans(&changes, chunk.len).map(|own| {
        let mut states = search.summary(own.clone());
        let (all, others) = states.split_at_mut(family.state_len());
        others.chunks_exact(all.len()).for_each(|other| members.join(all, other));
        series.segment(own, family.parameters(all))
    });
    let (segments, seasons) = (segments.collect(), seasons.to_vec());
    Ok(Partition { changes: series.changes(&changes), segments, seasons, ..Partition::default() })
}

/// Numbers the places in all the seasons together, in order of first appearance.
fn places(timing: &Timing<'_>, seasons: &[Season], rows: usize) -> Result<(Vec<usize>, usize)> {
    let mut known = hashbrown::HashMap::new();
    let slots =
        |&season: &Season| (season, timing.steps_in(season).round().clamp(1.0, 1e9) as usize);
    let seasons: Vec<_> = seasons.iter().map(slots).collect();
    let mut places = Vec::new();
    for row in (0..rows).take_while(|_| !seasons.is_empty()) {
        let slot = |&(season, slots): &(Season, usize)| season.slot(timing.moment(row), slots);
        let next = known.len();
        places.push(*known.entry(seasons.iter().map(slot).collect::<Vec<_>>()).or_insert(next));
        if known.len() > MOST_PLACES {
            return Err(Error::argument(format!(
                "with a family, the seasons may have {MOST_PLACES} places together: leave out the longest, or the family"
            )));
        }
    }
    Ok((places, known.len().max(1)))
}

impl Members<'_> {
    fn join(&self, state: &mut [f64], other: &[f64]) {
        if self.family.merging().is_none_or(|family| Merge::merge(family, state, other).is_err()) {
            state.fill(f64::NAN);
        }
    }

    /// The code of the rows at one place.
    fn code_of(&self, state: &[f64]) -> f64 {
        let score = self.family.score(state).ok().filter(|_| !state[0].is_nan());
        let Some(score) = score else { return UNFIT };
        let (n, k) = (score.n as f64, self.family.description().parameters as f64);
        let loss = match (score.hindsight, self.step) {
            (loss, _) if loss.is_finite() => loss,
            // Equal values have no finite density. They are coded as normal ones whose squared
            // deviations add up to half a squared step: less than one unequal value would make it.
            (_, Some(step)) => n * (step.ln() + 0.5 * (PI * E / n).ln()),
            _ => UNFIT,
        };
        loss + parameter_price(k, n)
    }
    fn learn(&self, state: &mut [f64], rows: Range<usize>, run: Run<'_>) -> Result<()> {
        thread_local!(static WORKSPACE: RefCell<Workspace> = RefCell::default());
        WORKSPACE.with_borrow_mut(|workspace| {
            let rows = self.rows.window(rows);
            self.family.feed(state, Pass { rows, outputs: None, run, workspace })
        })
    }
}

impl Cost for Members<'_> {
    /// The family's state at each place, or NaN where that could not be had.
    type Summary = Vec<f64>;

    fn rows(&self) -> usize {
        self.rows.len()
    }

    /// A density with several parameters fits a few rows far too well.
    fn shortest(&self) -> usize {
        let about = self.family.description();
        let each =
            if about.is_density() && about.parameters > 1 { about.parameters + 3 } else { 2 };
        each * self.place_count
    }

    /// The summaries then take a few times the memory of the rows, at most.
    fn block(&self) -> usize {
        (self.place_count * self.family.state_len() / (4 * self.rows.width()))
            .next_power_of_two()
            .max(8)
    }

    fn dearest_parameters(&self) -> f64 {
        let parameters = self.place_count * self.family.description().parameters;
        parameter_price(parameters as f64, self.rows() as f64)
    }

    fn summarise(&self, rows: Range<usize>) -> Vec<f64> {
        let len = self.family.state_len();
        let mut states = vec![0.0; self.place_count * len];
        let together = if self.places.is_empty() { rows.len().max(1) } else { 1 };
        for first in rows.step_by(together) {
            let state = &mut states[self.places.get(first).unwrap_or(&0) * len..][..len];
            if self.learn(state, first..first + together, Run::on_threads(1)).is_err() {
                state.fill(f64::NAN);
            }
        }
        states
    }

    fn merge(&self, states: &mut Vec<f64>, others: &Vec<f64>) {
        let len = self.family.state_len();
        states
            .chunks_exact_mut(len)
            .zip(others.chunks_exact(len))
            .for_each(|(own, other)| self.join(own, other));
    }

    fn code(&self, state: &Vec<f64>) -> f64 {
        let each = state.chunks_exact(self.family.state_len());
        each.filter(|own| own[0].is_nan() || self.family.rows(own) > 0)
            .map(|own| self.code_of(own))
            .sum()
    }
}
