//! Which forecasts may be set against a family, and which are by default.

use super::reshape::reshaped;
use crate::combine::fixed_share::Member;
use crate::data::design::Design;
use crate::data::rows::Input;
use crate::engine::model::{Build, Model, Spec};
use crate::error::{Error, Result};
use crate::family::{
    Gamma, InverseGaussian, LogNormal, MultivariateNormal, NegativeBinomial, Normal, Poisson, Space,
};
use crate::method::options::Options;
use crate::method::strategy::Strategy;

/// The half-lives of the family's drifting forecasts, for one or two parameters.
const HALF_LIVES: [f64; 4] = [4.0, 16.0, 128.0, 1024.0];
/// From this half-life up, a flattened forecast is as good as Bayes', and far cheaper.
const LONG_MEMORY: f64 = 100.0;
/// With this half-life the normal's Bayes forecast is Student's t with 2.4 degrees of freedom.
const HEAVY_TAILED: f64 = 2.0;
/// The values of r among the negative binomial rivals.
const DISPERSIONS: [f64; 7] = [0.125, 0.5, 2.0, 4.0, 8.0, 32.0, 256.0];
/// Those that never rest: one for an outlier, and one for dispersion that sets in late.
const ON_WATCH: [f64; 2] = [0.5, 8.0];

pub(super) fn plain(model: Model) -> Member {
    Member { forecaster: model.for_losses().forecaster, losses: &["losses"], is_reserve: false }
}

/// The forecasts of `using` must add up to at most 1 by the measure of `family`'s densities.
pub(super) fn check_comparable(family: &Model, using: &Model) -> Result<()> {
    let (null, rival) = (family.description(), using.description());
    family.hindsight().and(family.predicting()).and(using.predicting())?;
    let has = |own: &Space, space: Space| own.any(&|part| *part == space);
    let is_only = |own: &Space, space: Space| !own.any(&|part| *part != space);
    let reason = if null.width != rival.width {
        "their outcomes differ in length"
    } else if !null.is_comparable(rival) {
        "one gives a density and the other a probability mass"
    } else if has(&rival.space, Space::Circle) && !is_only(&null.space, Space::Circle) {
        "a density on the circle repeats for ever along the line"
    } else if has(&null.space, Space::Simplex) && !is_only(&rival.space, Space::Simplex) {
        "a density on the simplex has one dimension fewer"
    } else {
        return Ok(());
    };
    Err(Error::argument(format!("{} is no evidence against {}: {reason}", rival.name, null.name)))
}

/// The default rivals of a fixed member: those of its family, and itself reshaped.
fn against_member(member: &Model, build: Build) -> Result<Vec<Member>> {
    let (about, mut options) = (member.description(), member.spec().options.clone());
    let has_shape =
        about.check_ordered().is_ok() && ![Space::Binary, Space::Vectors].contains(&about.space);
    if has_shape && options.start.is_none() {
        // The member needs no outcome to be stated, so even the third one can tell against it.
        options.warmup.get_or_insert(2);
    }
    let mut arguments = about.arguments.clone();
    arguments.retain(|name, _| !about.fixed.contains(&name.as_str()));
    let mut rivals =
        against(&build(Spec { family: about.name.into(), arguments, options })?, build)?;
    rivals.extend(has_shape.then(|| reshaped(member, member)));
    Ok(rivals)
}

/// The default rivals of `family`: itself, drifting and reshaped, and other families.
pub(super) fn against(family: &Model, build: Build) -> Result<Vec<Member>> {
    check_comparable(family, family)?;
    let (about, spec) = (family.description(), family.spec());
    if !about.fixed.is_empty() {
        return against_member(family, build);
    }
    // Bayes allows for the doubt in the estimate, which matters most when the memory is short.
    let bayes = about.exact.contains(&Strategy::Bayes).then_some(Strategy::Bayes);
    let warmup = spec.options.start.is_none().then_some(about.warmup);
    let own = spec.options.clone().or(&Options { strategy: bayes, warmup, ..Options::default() });
    let itself = |options| {
        build(Spec { options, ..spec.clone() })
            .map_err(|error| Error::argument(format!("there are no default rivals: {error}")))
    };

    let is_ordered = about.check_ordered().is_ok() && about.space != Space::Vectors;
    let steady = Options { half_life: None, ..own.clone() };
    // A mixture's tails leave out the components that an outcome ends, so they are not uniform.
    let is_plain = !is_ordered || matches!(about.space, Space::Binary | Space::Union(_));
    // Only a named strategy has the tails of its own forecast. Bayes' tails are slow, and so are the
    // flattened ones of a density that has no conjugate prior.
    let is_quick = bayes.is_some() || !about.is_density();
    let quick = if is_quick { Strategy::Flattened } else { Strategy::Plugin };
    let under = |strategy| {
        itself(Options { strategy: spec.options.strategy.or(strategy), ..steady.clone() })
    };
    let young = bayes.filter(|_| about.is_density()).unwrap_or(Strategy::Flattened);
    let mut rivals = vec![match is_plain {
        true => plain(under(bayes)?),
        false => reshaped(&under(Some(quick))?, &under(Some(young))?),
    }];

    let stretch = (about.parameters as f64 / 2.0).max(1.0);
    let half_lives = own.half_life.map_or(HALF_LIVES.map(|h| h * stretch).to_vec(), |h| vec![h]);
    for half_life in half_lives {
        let is_long = half_life >= LONG_MEMORY && stretch == 1.0;
        let strategy = if is_long { spec.options.strategy } else { own.strategy };
        rivals.push(plain(itself(Options {
            half_life: Some(half_life),
            strategy,
            ..own.clone()
        })?));
    }

    let usual = Options { warmup: spec.options.warmup, ..Options::default() };
    let student = Options { strategy: Some(Strategy::Bayes), ..usual.clone() };
    let heavy = Options { half_life: Some(HEAVY_TAILED), ..student.clone() };
    let mut others = Vec::new();
    if about.arguments.contains_key(Design::ARGUMENT) {
        others = with_same_inputs(family, &usual, build);
    } else if is_ordered && about.is_density() {
        others.extend([
            Model::with(Normal, student.clone())?,
            Model::with(Normal, heavy.clone())?,
            Model::with(LogNormal, student)?,
            Model::with(LogNormal, heavy)?,
            Model::with(Gamma, usual.clone())?,
            Model::with(InverseGaussian, usual)?,
        ]);
    } else if is_ordered && about.space != Space::Binary {
        others.push(Model::with(Poisson, usual.clone())?);
        for r in DISPERSIONS {
            others.push(Model::with(NegativeBinomial::new(r)?, usual.clone())?);
        }
    } else if about.space == Space::Vectors {
        // Its state grows with the square of the dimension, so it may be past the limit.
        others
            .extend(MultivariateNormal::new(about.width).and_then(|free| Model::with(free, usual)));
    }
    others.retain(|other| {
        (other.description().name, &other.description().arguments) != (about.name, &about.arguments)
    });
    rivals.extend(others.into_iter().map(|other| {
        let r = other.description().arguments.get("r").and_then(|r| r.as_f64());
        let is_heavy =
            other.description().name == "normal" && other.spec().options.half_life.is_some();
        let is_on_watch = !is_ordered || is_heavy || r.is_some_and(|r| ON_WATCH.contains(&r));
        Member { is_reserve: !is_on_watch, ..plain(other) }
    }));
    Ok(rivals)
}

/// The other families of such outcomes that take the inputs of `family`.
fn with_same_inputs(family: &Model, options: &Options, build: Build) -> Vec<Model> {
    let about = family.description();
    let mut arguments = about.arguments.clone();
    arguments.retain(|name, _| name == Design::ARGUMENT || name == "trials");
    let has_trials = family.forecaster.takes(Input::Trials) || arguments.contains_key("trials");
    let names: &[&str] = match about.space {
        Space::Binary => &[],
        _ if about.is_density() => &["normal", "lognormal", "gamma"],
        _ if has_trials => &["binomial", "beta_binomial"],
        _ => &["poisson", "negative_binomial"],
    };
    let spec = |name: &&str| Spec {
        family: (*name).into(),
        arguments: arguments.clone(),
        options: options.clone(),
    };
    names.iter().filter_map(|name| build(spec(name)).ok()).collect()
}
