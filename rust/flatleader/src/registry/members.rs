//! Families whose parameters are all given.

use super::arguments::{categorical, get, has};
use crate::engine::model::Spec;
use crate::error::{Error, Result};
use crate::family::Fixed;

/// The fixed member that `spec` describes, if it gives a parameter that its family would learn.
pub(super) fn fixed(spec: &Spec) -> Result<Option<Fixed>> {
    let has = |name| has(spec, name);
    let number = |name| {
        get::<f64>(spec, name).map_err(|error| match has(name) {
            true => error,
            false => Error::argument(format!("{error} too: give all of its parameters, or none")),
        })
    };
    let vector = |name| {
        let (values, dim): (Vec<f64>, usize) = (get(spec, name)?, get(spec, "dim")?);
        let wrong = Error::argument(format!("{name} needs {dim} numbers, not {}", values.len()));
        if values.len() == dim { Ok(values) } else { Err(wrong) }
    };
    let member = match spec.family.as_str() {
        "bernoulli" if has("p") => Fixed::bernoulli(number("p")?),
        "beta" if has("a") || has("b") => Fixed::beta(number("a")?, number("b")?),
        "binomial" if has("p") => {
            Fixed::binomial(if has("trials") { get(spec, "trials")? } else { 1 }, number("p")?)
        }
        "categorical" if has("p") => {
            Fixed::categorical(categorical(spec)?, &get::<Vec<_>>(spec, "p")?)
        }
        "dirichlet" if has("alpha") => Fixed::dirichlet(&vector("alpha")?),
        "exponential" if has("mean") => Fixed::exponential(number("mean")?),
        "gamma" if has("scale") => Fixed::gamma(number("shape")?, number("scale")?),
        "geometric" if has("mean") => Fixed::geometric(number("mean")?),
        "inverse_gaussian" if has("mean") || has("shape") => {
            Fixed::inverse_gaussian(number("mean")?, number("shape")?)
        }
        "laplace" if has("scale") => Fixed::laplace(number("loc")?, number("scale")?),
        "lognormal" if has("mu") || has("sigma") => {
            Fixed::lognormal(number("mu")?, number("sigma")?)
        }
        "multinomial" if has("p") => Fixed::multinomial(get(spec, "trials")?, &vector("p")?),
        "multivariate_normal" if has("mean") => {
            Fixed::multivariate_normal(&vector("mean")?, get(spec, "cov")?)
        }
        "negative_binomial" if has("mean") => {
            Fixed::negative_binomial(number("r")?, number("mean")?)
        }
        "normal" if has("mean") && has("sd") => Fixed::normal(number("mean")?, number("sd")?),
        "pareto" if has("shape") => Fixed::pareto(number("scale")?, number("shape")?),
        "poisson" if has("mean") => Fixed::poisson(number("mean")?),
        "von_mises" if has("mean") || has("kappa") => {
            Fixed::von_mises(number("mean")?, number("kappa")?)
        }
        "weibull" if has("scale") => Fixed::weibull(number("shape")?, number("scale")?),
        // Without this the family would be learnt, and the mean silently ignored.
        name if has("x0") => Err(Error::argument(format!(
            "a member of {name} made by its mean cannot be built by name"
        ))),
        _ => return Ok(None),
    };
    member.map(Some)
}
