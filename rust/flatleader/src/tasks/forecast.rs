//! What comes next: the mean and the quantiles of many series, several rows ahead.

use super::auto::{self, Adaptive, Panel};
use super::horizon::{Forecasts, Horizon};
use crate::data::design::Design;
use crate::data::groups::Groups;
use crate::data::outputs::Outputs;
use crate::data::rows::{Buffers, Input, Rows};
use crate::data::run::{Run, each_in_parallel};
use crate::data::score::Parameter;
use crate::engine::model::{Build, Model, Spec};
use crate::error::{Error, Result};
use crate::method::options::Options;
use crate::method::strategy::Strategy;
use crate::store::{Bank, Batch, Predictor, shuffle};

fn adaptive(model: &Model) -> Result<Option<Adaptive>> {
    (model.description().name == auto::NAME).then(|| Adaptive::new(model.spec())).transpose()
}

/// The forecasts of series whose states lie end to end.
pub(crate) fn of_states(
    model: &Model,
    states: &[f64],
    horizon: &Horizon<'_>,
    run: Run<'_>,
    build: Build,
) -> Result<Forecasts> {
    match adaptive(model)? {
        Some(adaptive) => adaptive.forecast(Panel::States(states), horizon, run),
        None => of_family(model, states, horizon, run, build),
    }
}

/// The forecasts of each group of rows.
pub(crate) fn of_rows(
    model: &Model,
    rows: Rows<'_>,
    groups: &Groups,
    horizon: &Horizon<'_>,
    run: Run<'_>,
    build: Build,
) -> Result<Forecasts> {
    let Some(adaptive) = adaptive(model)? else {
        let mut bank = Bank::new(model.clone());
        bank.feed(Batch { rows, groups, series: None, run }, Outputs::default())?;
        return of_family(model, &bank.states, horizon, run, build);
    };
    let rows = model.check(rows, Some(&mut Outputs::default()))?;
    groups.check_rows(rows.len())?;
    let Some(places) = &groups.places else {
        // A column may be dear to read, or tied to this thread, so it is read once and here.
        let buffers = &mut Buffers::default();
        let all = rows.chunk(0..rows.len(), buffers)?;
        return adaptive.forecast(Panel::Rows(all.rows(), &groups.bounds), horizon, run);
    };
    let sort = |column, width| shuffle::sort(column, width, places, run);
    let inputs = rows.inputs().map(|(input, column, width)| Ok((input, sort(column, width)?)));
    let (inputs, values) = (inputs.collect::<Result<Vec<_>>>()?, sort(rows.outcomes(), 1)?);
    let sorted =
        inputs.iter().fold(Rows::from(&values), |rows, (input, column)| rows.with(*input, column));
    let original = |place| places.iter().position(|&own| own as usize == place).unwrap_or(place);
    adaptive
        .forecast(Panel::Rows(sorted, &groups.bounds), horizon, run)
        .map_err(|error| error.at_row(original))
}

/// A family's outcomes are independent, so each step has the forecast of the next, at its inputs.
fn of_family(
    model: &Model,
    states: &[f64],
    horizon: &Horizon<'_>,
    run: Run<'_>,
    build: Build,
) -> Result<Forecasts> {
    model.predicting()?;
    model.description().check_ordered()?;
    if horizon.is_cumulative {
        return Err(Error::argument(format!(
            "{} forecasts single outcomes: use auto for totals",
            model.description().name
        )));
    }
    let state_len = model.forecaster.state_len();
    let width = Design::of(&model.spec().arguments)?.width();
    let takes = |input| model.forecaster.takes(input);
    horizon.check_inputs(states.len() / state_len, width, takes)?;
    let lacks =
        |&input: &Input| takes(input) && horizon.future.iter().all(|(given, _)| *given != input);
    if let Some(input) = [Input::Exposure, Input::Trials, Input::Covariates].into_iter().find(lacks)
    {
        let name = model.description().name;
        return Err(Error::argument(format!(
            "{name} needs the {input} of the rows to come: give future"
        )));
    }
    let mut forecasts = Forecasts::new(states.len() / state_len, horizon, false)?;
    // Flattening raises the mean of a skewed forecast, so the mean to plan with is the plug-in's.
    let Spec { options, .. } = model.spec();
    let plugin =
        Options { strategy: options.strategy.or(Some(Strategy::Plugin)), ..options.clone() };
    let plugin = build(Spec { options: plugin, ..model.spec().clone() }).ok();
    let plugin = plugin.as_ref().filter(|plugin| plugin.forecaster.state_len() == state_len);
    each_in_parallel(run, forecasts.parts(64, horizon).into_iter(), |mut part| {
        for series in part.series.clone() {
            let state = &states[series * state_len..][..state_len];
            let holding = |model: &Model| Predictor { model: model.clone(), state: state.to_vec() };
            let (own, plugin) = (holding(model), plugin.map(holding));
            let (mut mean, mut quantiles) = (f64::NAN, vec![f64::NAN; horizon.quantiles.len()]);
            for step in 0..horizon.steps {
                if own.is_ready() && (step == 0 || !horizon.future.is_empty()) {
                    let given: Vec<_> = horizon.inputs(series, step, width).collect();
                    let forecast = own.forecast_given(&given)?;
                    quantiles = forecast.quantiles(horizon.quantiles)?;
                    mean = match (&plugin, fitted_mean(&own).filter(|_| given.is_empty())) {
                        (Some(plugin), _) => {
                            plugin.forecast_given(&given).unwrap_or(forecast).mean()?[0]
                        }
                        (None, Some(mean)) => mean,
                        (None, None) => forecast.mean()?[0],
                    };
                }
                part.push(mean, &quantiles, f64::NAN);
            }
        }
        Ok(())
    })?;
    Ok(forecasts)
}

/// The parameter `mean`, for a model whose state no plug-in shares.
fn fitted_mean(predictor: &Predictor) -> Option<f64> {
    predictor.parameters().into_iter().find_map(|named| match named {
        ("mean", Parameter::Number(mean)) => Some(mean),
        _ => None,
    })
}
