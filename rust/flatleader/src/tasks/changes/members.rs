//! Segments that are each one member of a family.

use std::cell::RefCell;
use std::f64::consts::{E, PI};
use std::ops::Range;

use super::partition::Partition;
use super::search::{Cost, Search, parameter_price, spans};
use super::series::Series;
use crate::data::rows::{Input, Rows};
use crate::data::run::Run;
use crate::engine::model::Model;
use crate::engine::{Forecaster, Merge, Pass, Workspace};
use crate::error::Result;

/// The code of a segment that no member fits. It is finite, so that differences are never NaN.
const UNFIT: f64 = 1e30;

struct Members<'a> {
    family: &'a dyn Forecaster,
    rows: Rows<'a>,
    /// The least step between unequal neighbours, if outcomes are single numbers and there is one.
    step: Option<f64>,
}

pub(super) fn partition(model: &Model, series: &Series<'_>, run: Run<'_>) -> Result<Partition> {
    let (chunk, family) = (series.chunk(), &*model.forecaster);
    let steps = chunk.outcomes.windows(2).map(|pair| (pair[1] - pair[0]).abs());
    let step = steps.filter(|&step| step > 0.0 && chunk.width == 1).reduce(f64::min);
    let members =
        Members { family, rows: chunk.rows().without(Input::Time).without(Input::UtcOffset), step };
    // Whatever is wrong with the rows shows here, so the summaries of their parts cannot fail.
    let mut whole = vec![0.0; family.state_len()];
    members.learn(&mut whole, 0..chunk.len, run)?;
    if family.score(&whole)?.hindsight == f64::NEG_INFINITY {
        let segments = vec![series.segment(0..chunk.len, family.parameters(&whole))];
        return Ok(Partition { segments, ..Partition::default() });
    }
    let search = Search::new(members, run)?;
    let changes = search.date(&search.partition()?)?;
    let segments = spans(&changes, chunk.len)
        .map(|own| series.segment(own.clone(), family.parameters(&search.summary(own))));
    let segments = segments.collect();
    Ok(Partition { changes: series.changes(&changes), segments, ..Partition::default() })
}

impl Members<'_> {
    fn learn(&self, state: &mut [f64], rows: Range<usize>, run: Run<'_>) -> Result<()> {
        thread_local!(static WORKSPACE: RefCell<Workspace> = RefCell::default());
        WORKSPACE.with_borrow_mut(|workspace| {
            let rows = self.rows.window(rows);
            self.family.feed(state, Pass { rows, outputs: None, run, workspace })
        })
    }
}

impl Cost for Members<'_> {
    /// The family's state, or NaN where that could not be had.
    type Summary = Vec<f64>;

    fn rows(&self) -> usize {
        self.rows.len()
    }

    /// A density with several parameters fits a few rows far too well.
    fn shortest(&self) -> usize {
        let about = self.family.description();
        if about.is_density() && about.parameters > 1 { about.parameters + 3 } else { 2 }
    }

    /// The summaries then take a few times the memory of the rows, at most.
    fn block(&self) -> usize {
        (self.family.state_len() / (4 * self.rows.width())).next_power_of_two().max(8)
    }

    fn dearest_parameters(&self) -> f64 {
        parameter_price(self.family.description().parameters as f64, self.rows() as f64)
    }

    fn summarise(&self, rows: Range<usize>) -> Vec<f64> {
        let mut state = vec![0.0; self.family.state_len()];
        if !rows.is_empty() && self.learn(&mut state, rows, Run::on_threads(1)).is_err() {
            state.fill(f64::NAN);
        }
        state
    }

    fn merge(&self, state: &mut Vec<f64>, other: &Vec<f64>) {
        if self.family.merging().is_none_or(|family| Merge::merge(family, state, other).is_err()) {
            state.fill(f64::NAN);
        }
    }

    fn code(&self, state: &Vec<f64>) -> f64 {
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
}
