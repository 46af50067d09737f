//! The adaptive model as a [`Forecaster`].

use serde::Deserialize;
use serde_json::Value;

use super::ahead::Ahead;
use super::layout::{Layout, Row, Size};
use super::mixture::Mixture;
use super::pool::Pool;
use super::series::Series;
use super::state::{CORE, core};
use crate::data::calendar::{Season, Zone};
use crate::data::design::Design;
use crate::data::outputs::put;
use crate::data::rows::{Chunk, Input};
use crate::data::score::{Parameters, Score};
use crate::engine::forecast::Laws;
use crate::engine::model::Spec;
use crate::engine::{Forecaster, Pass, Predict, state};
use crate::error::{Error, Result};
use crate::family::{Description, Outcomes};
use crate::math::lanes::Instructions;
use crate::method::options::Options;

pub(crate) const NAME: &str = "auto";
/// The rows between two looks for an interruption.
const CHUNK: usize = 1 << 14;

pub(crate) struct Adaptive {
    about: Description,
    pub(super) layout: Layout,
    /// What a series on its own starts from.
    pub(super) alone: Pool,
}

impl Adaptive {
    pub fn new(spec: &Spec) -> Result<Self> {
        if spec.options != Options::default() {
            return Err(Error::argument(
                "auto takes no strategy, start, warmup or half_life: it weighs several rates of forgetting by itself",
            ));
        }
        let known = ["season", Design::ARGUMENT];
        if let Some(name) = spec.arguments.keys().find(|name| !known.contains(&name.as_str())) {
            return Err(Error::argument(format!("auto has no argument {name:?}")));
        }
        let season = Option::<Vec<Season>>::deserialize(
            spec.arguments.get("season").unwrap_or(&Value::Null),
        );
        let season = season.map_err(|_| {
            Error::argument("season is a list of periods in rows, \"day\", \"week\" or \"year\"")
        })?;
        let inputs = Design::of(&spec.arguments)?;
        let time = &inputs.time;
        let has_calendar = time.as_ref().is_some_and(|time| time.calendar);
        let seasons =
            season.unwrap_or_else(|| if has_calendar { Season::CLOCK.into() } else { Vec::new() });
        if time.is_some() && !has_calendar && seasons.iter().any(|season| season.needs_time()) {
            return Err(Error::argument(
                "the day, the week and the year need times that are dates",
            ));
        }
        let size = match (inputs.exposure, inputs.trials) {
            (true, true) => return Err(Error::argument("auto takes exposure or trials, not both")),
            (true, false) => Size::Exposure,
            (false, true) => Size::Trials,
            (false, false) => Size::None,
        };
        let layout = Layout::new(seasons, time.is_some(), size, inputs.width())?;
        let about = Description {
            arguments: spec.arguments.clone(),
            warmup: 1,
            follows_outcomes: true,
            ..Description::new(NAME, 0, Outcomes::Continuous, "finite numbers")
        };
        Ok(Self { about, alone: Pool::empty(layout.members.log_prior), layout })
    }

    /// Calls `act` with the forecast of the next row, and the series that made it. The inputs that
    /// are not `given` go on as they were, and the time by its usual step.
    fn with_next<R>(
        &self,
        state: &[f64],
        given: Option<&Chunk<'_>>,
        act: impl FnOnce(&Series<'_>, Mixture) -> R,
    ) -> Result<R> {
        let (mut copy, clock) = (state[..self.layout.learnt_len()].to_vec(), core(state).clock);
        let series = Series::new(&self.layout, &mut copy, &self.alone, Instructions::default());
        let covariates = series.usual_covariates();
        let time = clock.future(clock.step().unwrap_or(0.0), &Zone::default()).next();
        let usual = series.usual_row(time.unwrap_or_default(), &covariates);
        let input = |input: Input| given?.inputs[input as usize];
        let number = |name: Input| input(name)?.first().copied();
        let row = self.layout.future(Row {
            size: number(Input::Exposure).or(number(Input::Trials)).unwrap_or(usual.size),
            time: number(Input::Time).unwrap_or(usual.time),
            offset: number(Input::UtcOffset).unwrap_or(usual.offset),
            covariates: input(Input::Covariates).unwrap_or(usual.covariates),
            ..usual
        })?;
        let mut ahead = Ahead::new(series);
        let mixture = ahead.next(row, false)?;
        Ok(act(&ahead.series, mixture))
    }
}

impl Forecaster for Adaptive {
    fn description(&self) -> &Description {
        &self.about
    }

    fn state_len(&self) -> usize {
        self.layout.state_len()
    }

    fn is_state(&self, state: &[f64]) -> bool {
        let core = core(state);
        state::is_finite(state)
            && state::has_valid_counts(state)
            && core.rows == state::rows(state) as f64
            && core.noise.seen == state[state::COUNT]
    }

    fn takes(&self, input: Input) -> bool {
        self.layout.takes(input)
    }

    fn outputs(&self) -> &[&'static str] {
        &["losses", "lower_tails", "upper_tails"]
    }

    fn rows(&self, state: &[f64]) -> u64 {
        state::rows(state)
    }

    fn is_ready(&self, state: &[f64]) -> bool {
        state[state::COUNT] > 0.0
    }

    fn feed(&self, state: &mut [f64], pass: Pass<'_>) -> Result<()> {
        let layout = &self.layout;
        let (learnt, kept) = state.split_at_mut(layout.learnt_len());
        let mut series = Series::new(layout, learnt, &self.alone, pass.run.instructions);
        pass.in_chunks(CHUNK, |chunk, pass| {
            layout.check(chunk)?;
            let mut outputs = pass.outputs.unwrap_or_default();
            let wants_tails = outputs.wants_tails();
            for index in 0..chunk.len {
                let here = |error: Error| error.at_row(|_| index);
                let (row, place) =
                    (layout.row(chunk, index).map_err(here)?, series.core.rows as usize);
                if place < layout.kept_rows {
                    layout
                        .pack(row, &mut kept[place * layout.record_len()..][..layout.record_len()]);
                } else if place == layout.kept_rows {
                    kept.fill(0.0);
                }
                let [loss, lower, upper] = series.step(row, wants_tails).map_err(here)?;
                count(&mut series.core.totals, row.value, loss);
                put(&mut outputs.losses, index, loss);
                if wants_tails {
                    put(&mut outputs.lower_tails, index, lower.ln());
                    put(&mut outputs.upper_tails, index, upper.ln());
                }
            }
            Ok(())
        })?;
        if state::is_finite(&state[..CORE]) { Ok(()) } else { Err(Error::Range(NAME.into())) }
    }

    /// No fixed member is best in hindsight, so there is no regret.
    fn score(&self, state: &[f64]) -> Result<Score> {
        let [n, missing, warmup] = state::counts(state);
        Ok(Score {
            n,
            missing,
            warmup,
            codelength: state::sum(state),
            hindsight: f64::NAN,
            regret: f64::NAN,
        })
    }

    fn parameters(&self, state: &[f64]) -> Parameters {
        let report = || self.with_next(state, None, |series, next| series.report(&next)).ok();
        self.is_ready(state).then(report).flatten().unwrap_or_default()
    }

    fn predicting(&self) -> Option<&dyn Predict> {
        Some(self)
    }
}

fn count(totals: &mut [f64], x: f64, loss: f64) {
    if x.is_nan() {
        totals[state::MISSING] += 1.0;
        return;
    }
    totals[state::COUNT] += 1.0;
    if totals[state::COUNT] > 1.0 {
        return state::add(totals, loss);
    }
    // The first outcome has no forecast. It is coded by a density that is proper at every scale.
    let digits = x.abs().ln_1p();
    totals[state::WARMUP] = 1.0;
    state::add(totals, std::f64::consts::LN_2 + digits + 2.0 * digits.ln_1p());
}

impl Predict for Adaptive {
    fn supports(&self, x: &[f64]) -> bool {
        x[0].is_finite()
    }

    fn laws<'a>(&'a self, state: &'a [f64]) -> Result<Laws<'a>> {
        Ok(vec![(0.0, Box::new(self.with_next(state, None, |_, next| next)?))])
    }

    fn laws_at<'a>(&'a self, state: &'a [f64], given: &Chunk<'_>) -> Result<Laws<'a>> {
        Ok(vec![(0.0, Box::new(self.with_next(state, Some(given), |_, next| next)?))])
    }
}
