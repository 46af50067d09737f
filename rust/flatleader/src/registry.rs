//! Every model by name: the one registration that Python and saved state need.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use crate::combine::evidence;
use crate::data::column::Column;
use crate::data::design::Design;
use crate::data::rows::Input;
use crate::data::run::Run;
use crate::engine::model::{MAX_STATE_LEN, Model, Spec};
use crate::engine::regression::{self, Outcome};
use crate::error::{Error, Result};
use crate::family::*;
use crate::method::options::Options;
use crate::tasks::auto;
use crate::tasks::select::{self, Selection, Selector};

impl Model {
    /// The model that `spec` describes, among the families of this crate.
    pub fn from_spec(spec: Spec) -> Result<Self> {
        let model = build(&spec)?;
        if Design::of(&spec.arguments)?.time.is_some() && !model.forecaster.takes(Input::Time) {
            let reason = "takes no time: its outcomes are independent; auto follows the clock";
            return Err(Error::argument(format!("{} {reason}", spec.family)));
        }
        Ok(model.named(spec))
    }

    /// This model's family, for rows that come with exposure, trials or covariates.
    pub fn given(&self, design: &Design) -> Result<Self> {
        let mut spec = self.spec().clone();
        spec.arguments.insert(
            Design::ARGUMENT.into(),
            serde_json::to_value(design).map_err(Error::argument)?,
        );
        Self::from_spec(spec)
    }

    /// The successes in trials whose chance varies from row to row, as a beta distribution whose
    /// shapes add up to `concentration`. That is learnt if it is `None`. Trials that are `None`
    /// come with each row, as [`Input::Trials`](crate::Input::Trials).
    pub fn beta_binomial(
        trials: Option<u64>,
        concentration: Option<f64>,
        options: impl Into<Options>,
    ) -> Result<Self> {
        regression::model(
            Outcome::BetaBinomial { trials, concentration },
            Design::default(),
            options.into(),
        )
    }

    /// The binomial family whose trials come with each row, as [`Input::Trials`](crate::Input::Trials).
    pub fn proportion(options: impl Into<Options>) -> Result<Self> {
        regression::model(Outcome::Binomial { trials: None }, Design::default(), options.into())
    }

    /// The evidence against this model's family, from the forecasts of `using`.
    ///
    /// The result has the [output](crate::Outputs::with) `log_e`. Its
    /// parameters are `log_e`, the greatest `peak` of that so far, and `p_value`.
    ///
    /// Without `using`, a panel of rivals that depends on the family alone makes the forecasts,
    /// and this model's options go to the rivals from its own family.
    pub fn evidence(&self, using: Option<&Self>) -> Result<Self> {
        evidence::test(self, using, Self::from_spec)
    }
}

impl<K> Selector<K> {
    /// A selector among the default candidates, of which those compete that suit the data.
    pub fn automatic() -> Result<Self> {
        Self::from_spec(Spec::default())
    }

    /// The selector that `spec` describes. Its arguments are `families`, a list of specs (the
    /// defaults if it is absent), `criterion`, `means` and `p_values`, as in Python.
    pub fn from_spec(spec: Spec) -> Result<Self> {
        select::from_spec(spec, Model::from_spec).map(Self::of)
    }
}

impl Selection {
    /// Ranks the default candidates on a column.
    ///
    /// ```
    /// let heights = [171, 168, 175, 180, 166, 173, 177, 170, 169, 174, 172, 178];
    /// let selection = flatleader::Selection::of(&heights)?;
    /// assert!(selection.best().is_some_and(|best| selection.name(best) != "poisson"));
    /// # Ok::<(), flatleader::Error>(())
    /// ```
    pub fn of(values: &(impl Column + ?Sized)) -> Result<Self> {
        let mut selector: Selector = Selector::automatic()?;
        selector.feed(None, &values, Run::default())?;
        selector.selection(0, |_| true)
    }
}

fn build(spec: &Spec) -> Result<Model> {
    let options = spec.options.clone();
    let has = |name: &str| spec.arguments.get(name).is_some_and(|value| !value.is_null());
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
            Model::from_spec(get(spec, "family")?)?.confidence_sequence(get(spec, "level")?)
        }
        "evidence" => {
            let using = has("using").then(|| inner(spec, get(spec, "using")?)).transpose()?;
            inner(spec, get(spec, "against")?)?.evidence(using.as_ref())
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
        "normal" if has("sd") => Model::with(NormalMean::new(get(spec, "sd")?)?, options),
        "normal" if has("mean") => Model::with(NormalVariance::new(get(spec, "mean")?)?, options),
        "normal" => Model::with(Normal, options),
        "pareto" => Model::with(Pareto::new(get(spec, "scale")?)?, options),
        "poisson" => Model::with(Poisson, options),
        "refitted" => {
            let step = if has("step") { get(spec, "step")? } else { 1.0 };
            Model::refitted(get::<String>(spec, "form")?.parse()?, step, options)
        }
        "tails" => inner(spec, get(spec, "family")?)?.tails_only(get(spec, "robust")?),
        "von_mises" => Model::with(VonMises, options),
        "weibull" => Model::with(Weibull::new(get(spec, "shape")?)?, options),
        other => Err(Error::argument(format!("there is no family named {other:?}"))),
    }
}

fn categorical(spec: &Spec) -> Result<Categorical> {
    match spec.arguments.get("categories").and_then(|list| list.as_array()) {
        Some(labels) => Categorical::labelled(labels.clone()),
        None => Categorical::new(get(spec, "categories")?),
    }
}

/// The fixed member that `spec` describes, if it gives a parameter that its family would learn.
fn fixed(spec: &Spec) -> Result<Option<Fixed>> {
    let has = |name: &str| spec.arguments.get(name).is_some_and(|value| !value.is_null());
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

/// The model of a family that has inputs. Any other model sees to its own, or refuses them.
fn with_inputs(spec: &Spec) -> Result<Option<Model>> {
    let (design, options) = (Design::of(&spec.arguments)?, spec.options.clone());
    let has = |name: &str| spec.arguments.get(name).is_some_and(|value| !value.is_null());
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
fn inner(spec: &Spec, mut own: Spec) -> Result<Model> {
    own.arguments.extend(
        spec.arguments
            .get_key_value(Design::ARGUMENT)
            .map(|(name, value)| (name.clone(), value.clone())),
    );
    Model::from_spec(own)
}

/// The model of a fixed member, whose arguments have been checked, if its rows have inputs.
fn member_with_inputs(spec: &Spec) -> Result<Option<Model>> {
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
            inner(spec, Spec { options: component.options.or(&spec.options), ..component })?;
        state_len += model.forecaster.state_len();
        models.push(model);
        if state_len > MAX_STATE_LEN {
            break; // `Model::mixture` refuses, so the rest need not be built.
        }
    }
    Model::mixture(&models)
}
