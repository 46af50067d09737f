//! A model's standing from its own totals.

use super::criterion::{self, Costs};
use super::{Criterion, Exclusion, Profile, Standing, integers};
use crate::engine::model::Model;
use crate::family::Space;

pub(super) fn of_model(
    model: &Model,
    state: &[f64],
    profile: &Profile,
    criterion: Criterion,
    faces_mass: bool,
) -> Result<Standing, Exclusion> {
    let about = model.description();
    if about.is_density() && profile.min == profile.max {
        return Err(Exclusion::Constant);
    }
    let score = model.forecaster.score(state)?;
    if score.n == 0 {
        return Err(Exclusion::Empty);
    }
    // The adaptive model has no best member, so only its forecasts can stand for it.
    if about.follows_outcomes {
        if !matches!(criterion, Criterion::Mdl | Criterion::Forecasts) {
            return Err(Exclusion::Unsuited("it has no one fit for this criterion to rank".into()));
        }
        let (codelength, parameters) = (score.codelength, model.forecaster.parameters(state));
        let (is_renormalised, p_value, fitted) = (false, None, None);
        return Ok(Standing { codelength, score, parameters, is_renormalised, p_value, fitted });
    }
    if !score.hindsight.is_finite() {
        return Err(Exclusion::Unbounded);
    }
    let (fitted, forecasts) = if faces_mass {
        let log_total = log_total(model, state, profile).ok_or(Exclusion::Incomparable)?;
        (score.hindsight + score.n as f64 * log_total, None)
    } else {
        (score.hindsight, Some(score.codelength))
    };
    let costs = Costs { n: score.n as f64, parameters: about.parameters, fitted, forecasts };
    let codelength = criterion.codelength(&costs, |means| {
        let codelength = criterion::nml(model, state, means)?;
        if faces_mass { Err(Exclusion::Incomparable) } else { Ok(codelength) }
    })?;
    let parameters = model.forecaster.parameters(state);
    Ok(Standing {
        codelength,
        score,
        parameters,
        is_renormalised: faces_mass,
        p_value: None,
        fitted: None,
    })
}

/// log Z, where the data are whole and the fitted density has a finite sum Z over the integers.
fn log_total(model: &Model, state: &[f64], profile: &Profile) -> Option<f64> {
    let about = model.description();
    let is_periodic = about.space == Space::Circle;
    (profile.is_whole && about.width == 1 && !is_periodic).then_some(())?;
    let log_density = model.hindsight().ok()?.best_member(state)?;
    let log_total = integers::log_total(&|x| log_density(&[x]), profile.min, profile.max);
    log_total.is_finite().then_some(log_total)
}
