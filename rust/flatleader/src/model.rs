//! A family together with the way that it forecasts.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::column::Column;
use crate::engine::{Coder, Grid, Leader, Mixture};
use crate::error::{Error, Result};
use crate::family::{Description, Family, NegativeBinomial, Outcomes, registry};
use crate::options::Options;
use crate::predictor::Predictor;
use crate::score::Score;

/// The most floats in the state of one series.
pub(crate) const MAX_STATE_LEN: usize = 1 << 25;

/// The values of r that [`Model::negative_binomial`] mixes: 1/32 to 1024 in steps of √2.
const DISPERSIONS: Grid = Grid { name: "r", first: 1.0 / 32.0, ratio: std::f64::consts::SQRT_2 };
const DISPERSION_POINTS: u32 = 31;

/// A model written as data, as saved state holds it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    /// The family's name, such as `"gamma"`.
    pub family: String,
    /// The family's arguments, such as `{"shape": 2}`.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub arguments: Map<String, Value>,
    /// The options. A mixture's are the defaults for its components.
    #[serde(default)]
    pub options: Options,
}

/// A family together with the way that it forecasts. It holds no data, and is cheap to clone.
///
/// ```
/// use flatleader::{Model, Strategy, family::Poisson};
///
/// let counts = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3];
/// let flattened = Model::new(Poisson).score(&counts)?;
/// let plugin = Model::with(Poisson, Strategy::Plugin)?.score(&counts)?;
/// assert_eq!(flattened.hindsight, plugin.hindsight);
/// # Ok::<(), flatleader::Error>(())
/// ```
#[derive(Clone)]
pub struct Model {
    spec: Arc<Spec>,
    pub(crate) coder: Arc<dyn Coder>,
}

impl Model {
    /// The flattened predictor for `family`, with the default warm-up.
    pub fn new(family: impl Family) -> Self {
        Self::of(Leader::with_defaults(family).into_coder(), Options::default())
    }

    /// A model with [`Options`], or with just a [`Strategy`](crate::Strategy) or a
    /// [`Start`](crate::Start).
    pub fn with(family: impl Family, options: impl Into<Options>) -> Result<Self> {
        let options = options.into();
        Ok(Self::of(Leader::new(family, &options)?.into_coder(), options))
    }

    /// The average of these models' forecasts, each weighed by its evidence so far.
    pub fn mixture(components: &[Self]) -> Result<Self> {
        let all: Vec<&Description> = components.iter().map(Self::description).collect();
        let first = all.first().ok_or_else(|| Error::argument("a mixture needs a component"))?;
        let is_density = |about: &Description| about.outcomes == Outcomes::Continuous;
        let differs = |about: &&&Description| {
            about.width != first.width || is_density(about) != is_density(first)
        };
        if let Some(other) = all.iter().find(differs) {
            return Err(Error::argument(format!(
                "{} and {} cannot be mixed: their outcomes are of different kinds",
                first.name, other.name
            )));
        }
        if components.iter().map(|model| model.coder.state_len()).sum::<usize>() > MAX_STATE_LEN {
            return Err(Error::argument(format!(
                "a mixture's state is limited to {MAX_STATE_LEN} numbers"
            )));
        }
        let specs: Vec<&Spec> = components.iter().map(Self::spec).collect();
        let has_symbols = all.iter().any(|about| about.outcomes == Outcomes::Symbols);
        let outcomes = if has_symbols { Outcomes::Symbols } else { first.outcomes };
        let parameters = all.iter().map(|about| about.parameters).max().unwrap_or_default();
        let about = Description::new("mixture", parameters, outcomes, "that of any component")
            .argument("components", serde_json::to_value(specs).map_err(Error::argument)?);
        let coders = components.iter().map(|model| model.coder.clone()).collect();
        let mixture = Mixture::new(Description { width: first.width, ..about }, coders, None);
        Ok(Self::of(Arc::new(mixture), Options::default()))
    }

    /// The negative binomial with r unknown. That is no exponential family, so this mixes 31
    /// values of r from 1/32 to 1024. The hindsight and the fitted r are those of the best r in
    /// that whole range.
    pub fn negative_binomial(options: impl Into<Options>) -> Result<Self> {
        let options = options.into();
        let component = |point| {
            let family = NegativeBinomial::new(DISPERSIONS.at(f64::from(point)))?;
            Ok(Self::with(family, options.clone())?.coder)
        };
        let coders = (0..DISPERSION_POINTS).map(component).collect::<Result<Vec<_>>>()?;
        let about =
            Description { arguments: Map::new(), parameters: 2, ..coders[0].description().clone() };
        Ok(Self::of(Arc::new(Mixture::new(about, coders, Some(DISPERSIONS))), options))
    }

    /// The model that `spec` describes, among the families of this crate.
    pub fn from_spec(spec: Spec) -> Result<Self> {
        Ok(Self { coder: registry::build(&spec)?.coder, spec: Arc::new(spec) })
    }

    pub(crate) fn of(coder: Arc<dyn Coder>, options: Options) -> Self {
        let about = coder.description();
        let spec = Spec { family: about.name.into(), arguments: about.arguments.clone(), options };
        Self { spec: Arc::new(spec), coder }
    }

    /// This model as data.
    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    /// The plain facts about its family.
    pub fn description(&self) -> &Description {
        self.coder.description()
    }

    /// Whether it averages the forecasts of several models.
    pub fn is_mixture(&self) -> bool {
        self.coder.is_mixture()
    }

    /// A predictor that has seen nothing.
    pub fn predictor(&self) -> Predictor {
        Predictor::new(self.clone())
    }

    /// The totals of a whole series.
    pub fn score(&self, values: &(impl Column + ?Sized)) -> Result<Score> {
        let mut predictor = self.predictor();
        predictor.extend(values)?;
        predictor.score()
    }

    /// Each outcome's loss, predicted from earlier outcomes only.
    pub fn losses(&self, values: &(impl Column + ?Sized)) -> Result<Vec<f64>> {
        self.predictor().losses(values)
    }

    /// The regret after each outcome.
    pub fn regrets(&self, values: &(impl Column + ?Sized)) -> Result<Vec<f64>> {
        self.predictor().regrets(values)
    }

    /// The number of outcomes in `size` numbers.
    pub fn rows(&self, size: usize) -> Result<usize> {
        let about = self.description();
        if size.is_multiple_of(about.width) {
            Ok(size / about.width)
        } else {
            Err(about.wrong_width(size))
        }
    }
}

impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        // The description holds the arguments as the family read them, so there 2 is 2.0.
        let (own, others) = (self.description(), other.description());
        Arc::ptr_eq(&self.spec, &other.spec)
            || (own.name == others.name
                && own.arguments == others.arguments
                && self.spec.options == other.spec.options)
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Model").field(&self.spec).finish()
    }
}
