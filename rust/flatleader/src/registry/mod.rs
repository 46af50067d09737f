//! Every model by name: the one registration that Python and saved state need.

mod arguments;
mod inputs;
mod members;
mod models;

use crate::combine::evidence;
use crate::data::design::Design;
use crate::data::rows::Input;
use crate::engine::model::{Model, Spec};
use crate::engine::regression::{self, Outcome};
use crate::error::{Error, Result};
use crate::method::options::Options;
use crate::tasks::select::{self, Selector};

impl Model {
    /// The model that `spec` describes, among the families of this crate.
    pub fn from_spec(spec: Spec) -> Result<Self> {
        let model = models::build(&spec)?;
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
