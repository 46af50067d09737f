//! The forecasts of a whole panel. A sample of its series makes a [`Pool`], and every series that
//! is short enough to have kept its rows reads them again with that pool's help.

use super::ahead::Ahead;
use super::forecaster::Adaptive;
use super::layout::Row;
use super::pool::Pool;
use super::series::Series;
use super::state::{Core, core};
use crate::data::outputs::Outputs;
use crate::data::rows::{Buffers, Input, Rows};
use crate::data::run::{Run, each_in_parallel};
use crate::engine::{Forecaster, Pass, Workspace};
use crate::error::Result;
use crate::tasks::horizon::{Forecasts, Horizon, Part};

/// The most series that a pool is learnt from.
const SAMPLE: usize = 512;
/// The series that one thread takes at a time.
const TASK: usize = 16;

/// The series of a panel.
#[derive(Clone, Copy)]
#[allow(clippy::large_enum_variant, reason = "there is one for each call")]
pub(crate) enum Panel<'a> {
    /// Their states, end to end.
    States(&'a [f64]),
    /// Their rows, and where each series starts and the last one ends. No state outlives its
    /// forecast. An error names a row among these.
    Rows(Rows<'a>, &'a [usize]),
}

struct Job<'a> {
    model: &'a Adaptive,
    panel: Panel<'a>,
    len: usize,
    run: Run<'a>,
}

impl Adaptive {
    pub fn forecast(
        &self,
        panel: Panel<'_>,
        horizon: &Horizon<'_>,
        run: Run<'_>,
    ) -> Result<Forecasts> {
        let len = match panel {
            Panel::States(states) => states.len() / self.layout.state_len(),
            Panel::Rows(_, bounds) => bounds.len() - 1,
        };
        horizon.check_inputs(len, self.layout.covariates, |input| self.takes(input))?;
        let mut forecasts = Forecasts::new(len, horizon, self.layout.has_time)?;
        let job = Job { model: self, panel, len, run };
        let (pool, step) = job.pool()?;
        let levels = horizon.levels();
        each_in_parallel(run, forecasts.parts(TASK, horizon).into_iter(), |mut part| {
            let (mut state, mut table) = (Vec::new(), Vec::new());
            part.series.clone().try_for_each(|index| {
                let series = job.series(index, pool.as_ref(), true, &mut state)?;
                job.write(series, index, step, (horizon, &levels), &mut part, &mut table)
            })
        })?;
        Ok(forecasts)
    }
}

impl Job<'_> {
    /// The panel's pool, if it has several series, and its usual step in time.
    fn pool(&self) -> Result<(Option<Pool>, Option<f64>)> {
        if self.len < 2 {
            return Ok((None, None));
        }
        let (layout, count) = (&self.model.layout, self.len.min(SAMPLE));
        // Evenly spread, but with no fixed stride, which could pick one kind of series.
        let pick = |place: usize| {
            let (first, end) = (place * self.len / count, (place + 1) * self.len / count);
            first + (place.wrapping_mul(0x9E37_79B9) >> 16) % (end - first)
        };
        let read = |pool: Option<&Pool>, earlier: Vec<Vec<f64>>| {
            each_in_parallel(self.run, earlier.into_iter().enumerate(), |(place, mut state)| {
                if pool.is_none() || core(&state).rows <= layout.kept_rows as f64 {
                    // The laws of a short series are learnt when it is read again.
                    self.series(pick(place), pool, pool.is_some(), &mut state)?;
                }
                Ok(state)
            })
        };
        let alone = read(None, vec![Vec::new(); count])?;
        let mut steps: Vec<f64> =
            alone.iter().filter_map(|state| core(state).clock.step()).collect();
        steps.sort_by(f64::total_cmp);
        let step = steps.get(steps.len() / 2).copied();

        let (mut pool, (states, cores)) = (self.model.alone.clone(), informative(&alone));
        if states.is_empty() {
            return Ok((None, step));
        }
        pool.learn_moments(&cores);
        pool.learn_zeros(&cores);
        pool.learn_growth(&cores);
        pool.learn_seasons(layout, &states);
        // The shared season explains part of each variance, and changes which members are best.
        let helped = read(Some(&pool), alone)?;
        let (states, cores) = informative(&helped);
        pool.learn_moments(&cores);
        pool.learn_priors(layout, &states);
        Ok((Some(pool), step))
    }

    /// One series in `state`, having learnt all its rows.
    fn series<'s>(
        &'s self,
        index: usize,
        pool: Option<&'s Pool>,
        has_laws: bool,
        state: &'s mut Vec<f64>,
    ) -> Result<Series<'s>> {
        let (layout, on) = (&self.model.layout, self.run.instructions);
        state.clear();
        let rows = match self.panel {
            Panel::States(states) => core(&states[index * layout.state_len()..]).rows as usize,
            Panel::Rows(_, bounds) => bounds[index + 1] - bounds[index],
        };
        let is_stored = matches!(self.panel, Panel::States(_));
        if rows > layout.kept_rows || (pool.is_none() && is_stored) {
            self.learn_alone(index, state)?;
            return Ok(Series::new(layout, state, pool.unwrap_or(&self.model.alone), on));
        }
        state.resize(layout.learnt_len(), 0.0);
        let mut series = Series::new(layout, state, pool.unwrap_or(&self.model.alone), on);
        series.has_laws = has_laws;
        if let Some(pool) = pool {
            // Its own part in the panel's season is no news to it.
            series.borrowed = (1.0 - rows as f64 / pool.rows).max(0.0);
            series.first_row = -(rows as f64);
        }
        match self.panel {
            Panel::States(states) => {
                let kept = &states[index * layout.state_len() + layout.learnt_len()..];
                for record in kept.chunks_exact(layout.record_len()).take(rows) {
                    series.step(layout.unpack(record), false)?;
                }
            }
            Panel::Rows(all, bounds) => {
                let buffers = &mut Buffers::default();
                let chunk = all.chunk(bounds[index]..bounds[index + 1], buffers)?;
                layout.check(&chunk)?;
                for row in 0..rows {
                    let learnt = layout.row(&chunk, row).and_then(|row| series.step(row, false));
                    learnt.map_err(|error| error.at_row(|_| bounds[index] + row))?;
                }
            }
        }
        Ok(series)
    }

    fn learn_alone(&self, index: usize, state: &mut Vec<f64>) -> Result<()> {
        let layout = &self.model.layout;
        match self.panel {
            Panel::States(states) => {
                state.extend(&states[index * layout.state_len()..][..layout.learnt_len()])
            }
            Panel::Rows(all, bounds) => {
                state.resize(layout.state_len(), 0.0);
                let (rows, workspace) =
                    (all.window(bounds[index]..bounds[index + 1]), &mut Workspace::default());
                let pass =
                    Pass { rows, outputs: Some(Outputs::default()), run: self.run, workspace };
                self.model
                    .feed(state, pass)
                    .map_err(|error| error.at_row(|row| bounds[index] + row))?;
            }
        }
        Ok(())
    }

    /// Writes one series' forecasts. `usual_step` serves a series that has too few times for its own.
    fn write(
        &self,
        series: Series<'_>,
        index: usize,
        usual_step: Option<f64>,
        (horizon, levels): (&Horizon<'_>, &[(f64, usize)]),
        part: &mut Part<'_>,
        table: &mut Vec<f64>,
    ) -> Result<()> {
        let (clock, is_ready) = (series.core.clock, series.core.noise.seen > 0.0);
        let is_growing = horizon.is_cumulative && !series.core.noise.support().is_signed;
        let step = clock.step().or(usual_step).filter(|_| clock.ticks > 0.0);
        let covariates = series.usual_covariates();
        let usual = series.usual_row([0.0; 2], &covariates);
        let mut ahead = Ahead::new(series);
        let sorted: Vec<f64> = levels.iter().map(|level| level.0).collect();
        let [mut found, mut quantiles] = [(); 2].map(|()| vec![f64::NAN; levels.len()]);
        let times = clock.future(step.unwrap_or(0.0), &horizon.zone);
        for (ahead_by, [time, offset]) in times.take(horizon.steps).enumerate() {
            let mut row = Row { time, offset, ..usual };
            for (input, given) in horizon.inputs(index, ahead_by, self.model.layout.covariates) {
                match input {
                    Input::Covariates => row.covariates = given,
                    _ => row.size = given[0],
                }
            }
            let mut mean = f64::NAN;
            if is_ready {
                let mixture = ahead.next(self.model.layout.future(row)?, horizon.is_cumulative)?;
                mixture.quantiles(&sorted, &mut found, table);
                mean = mixture.mean;
                for (&(_, place), &own) in levels.iter().zip(&found) {
                    // A total of values that cannot be negative never falls.
                    quantiles[place] = if is_growing { own.max(quantiles[place]) } else { own };
                }
            }
            part.push(mean, &quantiles, step.map_or(f64::NAN, |_| time));
            if ahead_by % 1024 == 1023 {
                self.run.check()?;
            }
        }
        Ok(())
    }
}

/// The states that have anything to lend.
fn informative(states: &[Vec<f64>]) -> (Vec<&[f64]>, Vec<&Core>) {
    let all = states.iter().map(|state| (&state[..], core(state)));
    all.filter(|(_, core)| core.noise.seen > 1.0).unzip()
}
