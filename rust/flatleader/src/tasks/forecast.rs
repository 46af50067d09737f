//! What comes next: the mean and the quantiles of many series, several rows ahead.

use super::auto::{self, Adaptive, Panel};
use super::horizon::{Forecasts, Horizon};
use crate::data::groups::Groups;
use crate::data::outputs::Outputs;
use crate::data::rows::{Buffers, Rows};
use crate::data::run::{Run, each_in_parallel};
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

/// A family's outcomes are independent, so every step has the forecast of the next.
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
    horizon.check_inputs(0, 0, |_| false)?;
    let mut forecasts = Forecasts::new(states.len() / state_len, horizon, false)?;
    // Flattening raises the mean of a skewed forecast, so the mean to plan with is the plug-in's.
    let Spec { options, .. } = model.spec();
    let plugin =
        Options { strategy: options.strategy.or(Some(Strategy::Plugin)), ..options.clone() };
    let plugin = build(Spec { options: plugin, ..model.spec().clone() }).ok();
    let plugin = plugin
        .as_ref()
        .filter(|plugin| plugin.forecaster.state_len() == state_len)
        .unwrap_or(model);
    each_in_parallel(run, forecasts.parts(64, horizon).into_iter(), |mut part| {
        for state in states.chunks_exact(state_len).skip(part.series.start).take(part.series.len())
        {
            let [own, plugin] = [model, plugin]
                .map(|model| Predictor { model: model.clone(), state: state.to_vec() });
            let (mut mean, mut quantiles) = (f64::NAN, vec![f64::NAN; horizon.quantiles.len()]);
            if own.is_ready() {
                mean = plugin.forecast().or_else(|_| own.forecast())?.mean()?[0];
                quantiles = own.forecast()?.quantiles(horizon.quantiles)?;
            }
            (0..horizon.steps).for_each(|_| part.push(mean, &quantiles, f64::NAN));
        }
        Ok(())
    })?;
    Ok(forecasts)
}
