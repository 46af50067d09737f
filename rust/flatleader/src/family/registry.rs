//! Every family by name: the one registration that Python and saved state need.

use serde::Deserialize;
use serde_json::Value;

use super::*;
use crate::error::{Error, Result};
use crate::model::{MAX_STATE_LEN, Model, Spec};

pub(crate) fn build(spec: &Spec) -> Result<Model> {
    let options = spec.options.clone();
    let has = |name: &str| spec.arguments.get(name).is_some_and(|value| !value.is_null());
    match spec.family.as_str() {
        "bernoulli" => Model::with(Bernoulli, options),
        "beta" => Model::with(Beta, options),
        "binomial" => Model::with(Binomial::new(get(spec, "trials")?)?, options),
        "categorical" => match spec.arguments.get("categories").and_then(|list| list.as_array()) {
            Some(labels) => Model::with(Categorical::labelled(labels.clone())?, options),
            None => Model::with(Categorical::new(get(spec, "categories")?)?, options),
        },
        "confidence_sequence" => {
            Model::from_spec(get(spec, "family")?)?.confidence_sequence(get(spec, "level")?)
        }
        "evidence" => {
            let using = has("using").then(|| Model::from_spec(get(spec, "using")?)).transpose()?;
            Model::from_spec(get(spec, "against")?)?.evidence(using.as_ref())
        }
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
        "normal" => match (has("mean"), has("sd")) {
            (false, false) => Model::with(Normal, options),
            (false, true) => Model::with(NormalMean::new(get(spec, "sd")?)?, options),
            (true, false) => Model::with(NormalVariance::new(get(spec, "mean")?)?, options),
            (true, true) => Err(Error::argument(
                "give the normal's mean or its sd: with both, nothing is left to learn",
            )),
        },
        "pareto" => Model::with(Pareto::new(get(spec, "scale")?)?, options),
        "poisson" => Model::with(Poisson, options),
        "von_mises" => Model::with(VonMises, options),
        "weibull" => Model::with(Weibull::new(get(spec, "shape")?)?, options),
        other => Err(Error::argument(format!("there is no family named {other:?}"))),
    }
}

fn get<'a, T: Deserialize<'a>>(spec: &'a Spec, name: &str) -> Result<T> {
    let family = &spec.family;
    let value = spec
        .arguments
        .get(name)
        .ok_or_else(|| Error::argument(format!("{family} needs {name}")))?;
    // A count may come as a float, such as a column's maximum.
    let count =
        value.as_f64().filter(|number| number.fract() == 0.0 && (0.0..9e15).contains(number));
    let as_count = || T::deserialize(Value::from(count? as u64)).ok();
    T::deserialize(value).or_else(|error| {
        as_count().ok_or_else(|| match value {
            Value::Array(_) | Value::Object(_) => {
                Error::argument(format!("{name} of {family}: {error}"))
            }
            _ => Error::argument(format!("{name} of {family} cannot be {value}")),
        })
    })
}

fn mixture(spec: &Spec) -> Result<Model> {
    let (mut models, mut state_len) = (Vec::new(), 0);
    for component in get::<Vec<Spec>>(spec, "components")? {
        let model =
            Model::from_spec(Spec { options: component.options.or(&spec.options), ..component })?;
        state_len += model.coder.state_len();
        models.push(model);
        if state_len > MAX_STATE_LEN {
            break; // `Model::mixture` refuses, so the rest need not be built.
        }
    }
    Model::mixture(&models)
}
