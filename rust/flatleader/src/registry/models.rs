//! The model that each name stands for.

use std::sync::Arc;

use serde_json::Value;

use super::arguments::{categorical, get, has};
use super::inputs::{inner, member_with_inputs, with_inputs};
use super::members::fixed;
use crate::combine::evidence;
use crate::data::design::Design;
use crate::engine::model::{MAX_STATE_LEN, Model, Spec};
use crate::error::{Error, Result};
use crate::family::*;
use crate::tasks::{auto, regressions};

pub(super) fn build(spec: &Spec) -> Result<Model> {
    let options = spec.options.clone();
    let has = |name| has(spec, name);
    if let Some(member) = fixed(spec)? {
        return member_with_inputs(spec)?.map_or_else(|| Model::with(member, options), Ok);
    }
    if let Some(model) = with_inputs(spec)? {
        return Ok(model);
    }
    match spec.family.as_str() {
        auto::NAME => Ok(Model::of(Arc::new(auto::Adaptive::new(spec)?), options)),
        "bernoulli" => Model::with(Bernoulli, options),
        "beta" => Model::with(Beta, options),
        "binomial" => Model::with(Binomial::new(get(spec, "trials")?)?, options),
        "categorical" => Model::with(categorical(spec)?, options),
        "comparison" => {
            let family =
                has("family").then(|| Model::from_spec(get(spec, "family")?)).transpose()?;
            let is_reversed = spec.arguments.get("found").is_some_and(|it| it["reversed"] == true);
            let design = Design::of(&spec.arguments)?;
            evidence::comparison(family.as_ref(), get(spec, "level")?, &design, is_reversed)
        }
        "confidence_sequence" if has("bounds") => {
            let (low, high) = get(spec, "bounds")?;
            Model::confidence_sequence_within(low..=high, get(spec, "level")?)
        }
        "confidence_sequence" => {
            inner(spec, get(spec, "family")?)?.confidence_sequence(get(spec, "level")?)
        }
        "evidence" => test(spec),
        "dirichlet" => Model::with(Dirichlet::new(get(spec, "dim")?)?, options),
        "exponential" => Model::with(Exponential, options),
        "finite" => {
            let carrier = has("carrier").then(|| get(spec, "carrier")).transpose()?;
            Model::with(FiniteFamily::new(get(spec, "features")?, carrier)?, options)
        }
        "gamma" if has("shape") => match get(spec, "shape")? {
            // Only at shape 1 is the density finite and positive at zero.
            1.0 => Model::with(Exponential, options),
            shape => Model::with(GammaScale::new(shape)?, options),
        },
        "gamma" => Model::with(Gamma, options),
        "geometric" => Model::with(Geometric, options),
        "inverse_gaussian" => Model::with(InverseGaussian, options),
        "laplace" => Model::with(Laplace::new(get(spec, "loc")?)?, options),
        "lognormal" => Model::with(LogNormal, options),
        "mixture" => mixture(spec),
        "multinomial" => {
            Model::with(Multinomial::new(get(spec, "trials")?, get(spec, "dim")?)?, options)
        }
        "multivariate_normal" if has("cov") => {
            let (dim, cov): (usize, Vec<Vec<f64>>) = (get(spec, "dim")?, get(spec, "cov")?);
            if cov.len() != dim {
                return Err(Error::argument(format!("cov needs {dim} rows, not {}", cov.len())));
            }
            Model::with(MultivariateNormalMean::new(cov)?, options)
        }
        "multivariate_normal" => Model::with(MultivariateNormal::new(get(spec, "dim")?)?, options),
        "negative_binomial" if has("r") => {
            Model::with(NegativeBinomial::new(get(spec, "r")?)?, options)
        }
        "negative_binomial" => Model::negative_binomial(options),
        "normal" if has("sd") => Model::with(NormalMean::new(get(spec, "sd")?)?, options),
        "normal" if has("mean") => Model::with(NormalVariance::new(get(spec, "mean")?)?, options),
        "normal" => Model::with(Normal, options),
        "pareto" => Model::with(Pareto::new(get(spec, "scale")?)?, options),
        "poisson" => Model::with(Poisson, options),
        "refitted" => {
            let step = if has("step") { get(spec, "step")? } else { 1.0 };
            Model::refitted(get::<String>(spec, "form")?.parse()?, step, options)
        }
        regressions::NAME => regressions::model(spec, get(spec, "candidates")?, Model::from_spec),
        "tails" => inner(spec, get(spec, "family")?)?.tails_only(get(spec, "robust")?),
        "von_mises" => Model::with(VonMises, options),
        "weibull" => Model::with(Weibull::new(get(spec, "shape")?)?, options),
        other => Err(Error::argument(format!("there is no family named {other:?}"))),
    }
}

fn test(spec: &Spec) -> Result<Model> {
    let using = has(spec, "using").then(|| inner(spec, get(spec, "using")?)).transpose()?;
    let mut timeless = spec.clone();
    if let Some(Value::Object(inputs)) = timeless.arguments.get_mut(Design::ARGUMENT)
        && inputs.remove("time").is_some()
        && using.is_none()
    {
        return Err(Error::argument(
            "the default rivals take no time: for a rival that follows the clock, set using to auto",
        ));
    }
    inner(&timeless, get(spec, "against")?)?.evidence(using.as_ref())
}

fn mixture(spec: &Spec) -> Result<Model> {
    let (mut models, mut state_len) = (Vec::new(), 0);
    for component in get::<Vec<Spec>>(spec, "components")? {
        let model =
            inner(spec, Spec { options: component.options.or(&spec.options), ..component })?;
        state_len += model.forecaster.state_len();
        models.push(model);
        if state_len > MAX_STATE_LEN {
            break; // `Model::mixture` refuses, so the rest need not be built.
        }
    }
    Model::mixture(&models)
}
