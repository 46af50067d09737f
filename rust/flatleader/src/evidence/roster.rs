//! Which forecasts may be set against a family, and which are by default.

use serde::Deserialize;

use super::rival::Rival;
use crate::error::{Error, Result};
use crate::family::{
    Gamma, InverseGaussian, LogNormal, NegativeBinomial, Normal, Outcomes, Poisson,
};
use crate::model::{Model, Spec};
use crate::options::Options;
use crate::strategy::Strategy;

/// The half-lives of the family's drifting forecasts, for one or two parameters.
const HALF_LIVES: [f64; 4] = [4.0, 16.0, 128.0, 1024.0];
/// With this half-life the normal's Bayes forecast is Student's t with 2.4 degrees of freedom.
const HEAVY_TAILED: f64 = 2.0;
/// The values of r among the negative binomial rivals.
const DISPERSIONS: [f64; 7] = [0.125, 0.5, 2.0, 4.0, 8.0, 32.0, 256.0];

/// The families that a mixture is made of, or the family itself.
fn leaves(spec: &Spec) -> Vec<Spec> {
    match spec.arguments.get("components").map(Vec::<Spec>::deserialize) {
        Some(Ok(components)) => components.iter().flat_map(leaves).collect(),
        _ => vec![spec.clone()],
    }
}

fn has(model: &Model, family: &str) -> bool {
    leaves(model.spec()).iter().any(|leaf| leaf.family == family)
}

fn is_only(model: &Model, family: &str) -> bool {
    leaves(model.spec()).iter().all(|leaf| leaf.family == family)
}

/// The forecasts of `using` must add up to at most 1 by the measure of `family`'s densities.
pub(super) fn check_comparable(family: &Model, using: &Model) -> Result<()> {
    let (null, rival) = (family.description(), using.description());
    if ["evidence", "confidence_sequence"].iter().any(|name| has(family, name) || has(using, name))
    {
        return Err(Error::argument("evidence and confidence sequences are not families"));
    }
    let reason = if null.width != rival.width {
        "their outcomes differ in length"
    } else if (null.outcomes == Outcomes::Continuous) != (rival.outcomes == Outcomes::Continuous) {
        "one gives a density and the other a probability mass"
    } else if has(using, "von_mises") && !is_only(family, "von_mises") {
        "a density on the circle repeats for ever along the line"
    } else if has(family, "dirichlet") && !is_only(using, "dirichlet") {
        "a density on the simplex has one dimension fewer"
    } else {
        return Ok(());
    };
    Err(Error::argument(format!("{} is no evidence against {}: {reason}", rival.name, null.name)))
}

/// The default rivals of `family`: itself, drifting and reshaped, and other families.
pub(super) fn against(family: &Model) -> Result<Vec<Rival>> {
    check_comparable(family, family)?;
    let (about, spec) = (family.description(), family.spec());
    // Bayes allows for the doubt in the estimate, which matters most when the memory is short.
    let bayes = about.exact.contains(&Strategy::Bayes).then_some(Strategy::Bayes);
    let warmup = spec.options.start.is_none().then_some(about.warmup);
    let own = spec.options.clone().or(&Options { strategy: bayes, warmup, ..Options::default() });
    let itself = |options| {
        Model::from_spec(Spec { options, ..spec.clone() })
            .map_err(|error| Error::argument(format!("there are no default rivals: {error}")))
    };

    let is_ordered = about.check_ordered().is_ok() && about.name != "multivariate_normal";
    let steady = Options { half_life: None, ..own.clone() };
    // A mixture's tails leave out the components that an outcome ends, so they are not uniform.
    let mut rivals = vec![if !is_ordered || ["bernoulli", "mixture"].contains(&about.name) {
        Rival::plain(itself(steady)?)
    } else if about.outcomes == Outcomes::Counts {
        // The tails of a Bayes forecast of counts are long sums.
        Rival::reshaped(itself(Options { strategy: spec.options.strategy, ..steady })?)
    } else {
        Rival::reshaped(itself(steady)?)
    }];
    let stretch = (about.parameters as f64 / 2.0).max(1.0);
    let half_lives = own.half_life.map_or(HALF_LIVES.map(|h| h * stretch).to_vec(), |h| vec![h]);
    for half_life in half_lives {
        rivals.push(Rival::plain(itself(Options { half_life: Some(half_life), ..own.clone() })?));
    }

    let plain = Options { warmup: spec.options.warmup, ..Options::default() };
    let student = Options { strategy: Some(Strategy::Bayes), ..plain.clone() };
    let heavy = Options { half_life: Some(HEAVY_TAILED), ..student.clone() };
    let mut others = Vec::new();
    if is_ordered && about.outcomes == Outcomes::Continuous {
        others.extend([
            Model::with(Normal, student.clone())?,
            Model::with(Normal, heavy.clone())?,
            Model::with(LogNormal, student)?,
            Model::with(LogNormal, heavy)?,
            Model::with(Gamma, plain.clone())?,
            Model::with(InverseGaussian, plain)?,
        ]);
    } else if is_ordered && about.name != "bernoulli" {
        others.push(Model::with(Poisson, plain.clone())?);
        for r in DISPERSIONS {
            others.push(Model::with(NegativeBinomial::new(r)?, plain.clone())?);
        }
    } else if about.name == "multivariate_normal" {
        let mut free = Spec { options: plain, ..spec.clone() };
        free.arguments.remove("cov");
        // Its state grows with the square of the dimension, so it may be past the limit.
        others.extend(Model::from_spec(free));
    }
    others.retain(|other| {
        (other.description().name, &other.description().arguments) != (about.name, &about.arguments)
    });
    rivals.extend(others.into_iter().map(Rival::plain));
    Ok(rivals)
}
