//! Models whose rows come with exposure, trials or covariates.

use super::arguments::{get, has};
use crate::data::design::Design;
use crate::engine::model::{Model, Spec};
use crate::engine::regression::{self, Outcome};
use crate::error::{Error, Result};

/// The model of a family that has inputs. Any other model sees to its own, or refuses them.
pub(super) fn with_inputs(spec: &Spec) -> Result<Option<Model>> {
    let (design, options) = (Design::of(&spec.arguments)?, spec.options.clone());
    let has = |name| has(spec, name);
    let known = |name| has(name).then(|| get(spec, name)).transpose();
    let trials = || has("trials").then(|| get(spec, "trials")).transpose();
    let outcome = match spec.family.as_str() {
        "beta_binomial" => {
            Outcome::BetaBinomial { trials: trials()?, concentration: known("concentration")? }
        }
        "binomial" if !(design.is_empty() && has("trials")) => {
            Outcome::Binomial { trials: trials()? }
        }
        _ if design.is_empty() => return Ok(None),
        "bernoulli" => Outcome::Bernoulli,
        "gamma" => Outcome::Gamma { shape: known("shape")? },
        "geometric" => Outcome::Geometric,
        "lognormal" => Outcome::LogNormal,
        "negative_binomial" if !has("r") && design.covariates.is_none() => {
            let member = |outcome| regression::model(outcome, design.clone(), options.clone());
            let at = |r| member(Outcome::NegativeBinomial { r: Some(r) });
            return Model::over_dispersions(at, member(Outcome::Poisson)?, options.clone())
                .map(Some);
        }
        "negative_binomial" => Outcome::NegativeBinomial { r: known("r")? },
        "normal" if !has("mean") => Outcome::Normal { sd: known("sd")? },
        "poisson" => Outcome::Poisson,
        _ => return Ok(None),
    };
    regression::model(outcome, design, options).map(Some)
}

/// A model within that of `spec`, which shares its inputs.
pub(super) fn inner(spec: &Spec, mut own: Spec) -> Result<Model> {
    own.arguments.extend(
        spec.arguments
            .get_key_value(Design::ARGUMENT)
            .map(|(name, value)| (name.clone(), value.clone())),
    );
    Model::from_spec(own)
}

/// The model of a fixed member, whose arguments have been checked, if its rows have inputs.
pub(super) fn member_with_inputs(spec: &Spec) -> Result<Option<Model>> {
    let design = Design::of(&spec.arguments)?;
    let (outcome, name) = match spec.family.as_str() {
        "binomial" if get::<u64>(spec, "trials").is_err() => {
            (Outcome::Binomial { trials: None }, "p")
        }
        _ if design.is_empty() => return Ok(None),
        "geometric" => (Outcome::Geometric, "mean"),
        "negative_binomial" => (Outcome::NegativeBinomial { r: Some(get(spec, "r")?) }, "mean"),
        "poisson" => (Outcome::Poisson, "mean"),
        _ => {
            return Err(Error::argument(
                "a fixed member takes only exposure, as poisson(mean=2) does, or trials, as binomial(p=0.5) does",
            ));
        }
    };
    regression::at_rate(outcome, (name, get(spec, name)?), design, spec.options.clone()).map(Some)
}
