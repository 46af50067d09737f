//! A family together with the way that it forecasts.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::watch::{Frozen, Watcher};
use super::whole::Whole;
use super::{Forecaster, Hindsight, Leader, Merge, Predict};
use crate::data::outputs::Outputs;
use crate::data::rows::Rows;
use crate::error::{Error, Result};
use crate::family::{Description, Family};
use crate::method::options::Options;

/// The most floats in the state of one series.
pub(crate) const MAX_STATE_LEN: usize = 1 << 25;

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

/// Builds the model that a spec describes. The layers below the registry are handed this.
pub(crate) type Build = fn(Spec) -> Result<Model>;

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
pub struct Model<Cell = f64> {
    spec: Arc<Spec>,
    pub(crate) forecaster: Arc<dyn Forecaster<Cell>>,
    /// If the forecaster is a watcher: that, and the model that it watches.
    pub(crate) watching: Option<(Arc<Watcher>, Arc<Self>)>,
}

impl Model {
    /// The flattened predictor for `family`, with the default warm-up.
    pub fn new(family: impl Family) -> Self {
        Self::of(Leader::with_defaults(family).into_forecaster(), Options::default())
    }

    /// A model with [`Options`], or with just a [`Strategy`](crate::Strategy) or a
    /// [`Start`](crate::Start).
    pub fn with(family: impl Family, options: impl Into<Options>) -> Result<Self> {
        let options = options.into();
        Ok(Self::of(Leader::new(family, &options)?.into_forecaster(), options))
    }

    /// This model with `lower_tails` and `upper_tails` as its only [outputs](Outputs), which is
    /// faster where no loss is wanted. `robust` is as in [`Watch`](crate::Watch).
    pub fn tails_only(&self, robust: bool) -> Result<Self> {
        self.description().check_ordered()?;
        let forecaster = match Watcher::new(&self.forecaster, false, robust) {
            Some(watcher) => Arc::new(watcher),
            None => self.forecaster.clone(),
        };
        let family = serde_json::to_value(self.spec()).map_err(Error::argument)?;
        let arguments =
            Map::from_iter([("family".into(), family), ("robust".into(), robust.into())]);
        let spec = Spec { family: "tails".into(), arguments, options: Options::default() };
        Ok(Self { spec: Arc::new(spec), forecaster, watching: None })
    }

    /// This model with a second estimate for its tails, unless it needs none.
    pub(crate) fn watched(&self, robust: bool) -> Option<Self> {
        let (watcher, plain) = match &self.watching {
            Some((watcher, plain)) => (watcher.with(robust), plain.clone()),
            None => (Watcher::new(&self.forecaster, true, robust)?, Arc::new(self.clone())),
        };
        let (spec, watcher) = (self.spec.clone(), Arc::new(watcher));
        Some(Self { spec, forecaster: watcher.clone(), watching: Some((watcher, plain)) })
    }

    /// This model, for a series whose losses are wanted and whose state is not.
    pub(crate) fn for_losses(&self) -> Self {
        let forecaster = self.forecaster.for_losses().unwrap_or_else(|| self.forecaster.clone());
        Self { spec: self.spec.clone(), forecaster, watching: self.watching.clone() }
    }

    /// This model, learning nothing.
    pub(crate) fn frozen(&self) -> Self {
        let watcher = self.watching.as_ref().map(|(watcher, _)| watcher.clone());
        let forecaster = Arc::new(Frozen { model: self.forecaster.clone(), watcher });
        Self { spec: self.spec.clone(), forecaster, watching: None }
    }
}

impl Model {
    /// This model, for series that are each fed in one call. Their totals then have the exact
    /// hindsight and parameters, which one pass of a regression only estimates. It has no per-row
    /// outputs, and its state cannot be saved.
    #[must_use]
    pub fn whole(&self) -> Self {
        let whole = Self::of(Arc::new(Whole(self.forecaster.clone())), Options::default());
        whole.named(self.spec().clone())
    }
}

impl<Cell: Clone> Model<Cell> {
    pub(crate) fn of(forecaster: Arc<dyn Forecaster<Cell>>, options: Options) -> Self {
        let about = forecaster.description();
        let spec = Spec { family: about.name.into(), arguments: about.arguments.clone(), options };
        Self { spec: Arc::new(spec), forecaster, watching: None }
    }

    /// This model, to be saved in the words of `spec`.
    pub(crate) fn named(self, spec: Spec) -> Self {
        Self { spec: Arc::new(spec), ..self }
    }

    /// The model as its user made it, whether or not its series are watched.
    pub(crate) fn plain(&self) -> &Self {
        self.watching.as_ref().map_or(self, |(_, plain)| plain)
    }

    /// This model as data.
    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    /// The plain facts about its family.
    pub fn description(&self) -> &Description {
        self.forecaster.description()
    }

    /// Whether it averages the forecasts of several models.
    pub fn is_mixture(&self) -> bool {
        self.forecaster.merging().is_some_and(Merge::needs_totals)
    }

    /// Whether it has [summaries](crate::Summary), so that parts of a series can run side by side.
    pub fn merges(&self) -> bool {
        self.forecaster.merging().is_some()
    }

    /// The names of the per-row results that it can write to [`Outputs`].
    pub fn outputs(&self) -> &[&'static str] {
        self.forecaster.outputs()
    }

    pub(crate) fn merging(&self) -> Result<&dyn Merge<Cell>> {
        self.forecaster
            .merging()
            .ok_or_else(|| self.refusal("reads a series in order, so it cannot be split or merged"))
    }

    pub(crate) fn predicting(&self) -> Result<&dyn Predict> {
        let reason = "is not a family, and makes no forecast of its own";
        self.forecaster.predicting().ok_or_else(|| self.refusal(reason))
    }

    pub(crate) fn hindsight(&self) -> Result<&dyn Hindsight> {
        self.forecaster.hindsight().ok_or_else(|| self.refusal("is not a family of distributions"))
    }

    /// `rows` as rows of this model's outcomes, if it can read them and write `outputs` for them.
    #[inline]
    pub(crate) fn check<'a>(
        &self,
        rows: Rows<'a>,
        outputs: Option<&mut Outputs<'_>>,
    ) -> Result<Rows<'a>> {
        let count = self.rows(rows.outcomes().size())?;
        let rows = rows.shaped(rows.outcomes(), self.description().width, count);
        if let Some((input, ..)) = rows.inputs().find(|&(input, ..)| !self.forecaster.takes(input))
        {
            return Err(self.refusal(format_args!("takes no {input}")));
        }
        rows.check_inputs()?;
        let Some(outputs) = outputs else { return self.merging().map(|_| rows) };
        for (name, column) in outputs.named() {
            if !self.outputs().contains(&name) {
                return Err(self.refusal(format_args!("has no {}", name.replace('_', " "))));
            }
            if column.len() != count {
                return Err(Error::argument(format!(
                    "each output needs {count} slots, one for every row"
                )));
            }
        }
        Ok(rows)
    }

    #[cold]
    fn refusal(&self, reason: impl fmt::Display) -> Error {
        Error::argument(format!("{} {reason}", self.description().name))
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

impl<Cell: Clone> PartialEq for Model<Cell> {
    fn eq(&self, other: &Self) -> bool {
        // The description holds the arguments as the family read them, so there 2 is 2.0.
        let (own, others) = (self.description(), other.description());
        Arc::ptr_eq(&self.spec, &other.spec)
            || (own.name == others.name
                && own.arguments == others.arguments
                && self.spec.options == other.spec.options)
    }
}

impl<Cell> fmt::Debug for Model<Cell> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Model").field(&self.spec).finish()
    }
}
