//! The models that are mixtures.

use std::sync::Arc;

use super::Mixture;
use super::dispersion::Dispersion;
use crate::combine::Ensemble;
use crate::combine::grid::{DISPERSIONS, Grid};
use crate::data::rows::Input;
use crate::engine::model::{Model, Spec};
use crate::error::{Error, Result};
use crate::family::{Description, NegativeBinomial, Outcomes, Overdispersed, Poisson, Space};
use crate::method::options::Options;
use crate::method::strategy::Strategy;

impl Model {
    /// The average of these models' forecasts, each weighed by its record so far.
    pub fn mixture(components: &[Self]) -> Result<Self> {
        let all: Vec<&Description> = components.iter().map(Self::description).collect();
        let first = all.iter().find(|about| !about.follows_outcomes).or(all.first());
        let first = first.ok_or_else(|| Error::argument("a mixture needs a component"))?;
        let differs =
            |about: &&&Description| about.width != first.width || !about.is_comparable(first);
        if let Some(other) = all.iter().find(differs) {
            return Err(Error::argument(format!(
                "{} and {} cannot be mixed: their outcomes are of different kinds",
                first.name, other.name
            )));
        }
        components.iter().try_for_each(|model| model.predicting().map(drop))?;
        let specs: Vec<&Spec> = components.iter().map(Self::spec).collect();
        let has_symbols = all.iter().any(|about| about.outcomes == Outcomes::Symbols);
        let outcomes = if has_symbols { Outcomes::Symbols } else { first.outcomes };
        let parameters = all.iter().map(|about| about.parameters).max().unwrap_or_default();
        let about = Description::new("mixture", parameters, outcomes, "that of any component")
            .argument("components", serde_json::to_value(specs).map_err(Error::argument)?);
        let space = Space::Union(all.iter().map(|about| about.space.clone()).collect());
        let about = Description { width: first.width, space, ..about };
        let ensemble = Ensemble::new(components.iter().map(|model| model.forecaster.clone()))?;
        Ok(Self::of(Arc::new(Mixture::new(about, ensemble, None)), Options::default()))
    }

    /// The negative binomial with r unknown. That is no exponential family, so this mixes values
    /// of r from below 10⁻⁴ to above 10⁶, and their limit, the Poisson family. The hindsight and the
    /// fitted r are those of the best r in that whole range, and r is ∞ if the limit is best.
    pub fn negative_binomial(options: impl Into<Options>) -> Result<Self> {
        let options = options.into();
        let limit = Self::with(Poisson, options.clone())?;
        let member = |r| Self::with(NegativeBinomial::new(r)?, options.clone());
        Self::over_dispersions(member, limit, options.clone())
    }

    /// The mixture of a negative binomial `member` for each r, and of its Poisson `limit`.
    pub(crate) fn over_dispersions(
        member: impl Fn(f64) -> Result<Self>,
        limit: Self,
        options: Options,
    ) -> Result<Self> {
        let grid = DISPERSIONS;
        let points = (0..grid.points).map(|point| member(grid.at(f64::from(point))));
        let members = points.chain([Ok(limit)]).collect::<Result<Vec<_>>>()?;
        let mut about = members[0].description().clone();
        about.arguments.remove(grid.name);
        about.parameters += 1;
        let ensemble = Ensemble::new(members.into_iter().map(|model| model.forecaster))?;
        let mut mixture = Mixture::new(about, ensemble, Some(grid));
        // Moments know nothing of a strategy, a start or inputs.
        let has_inputs = Input::ALL.into_iter().any(|input| mixture.ensemble.takes(input));
        let is_plain = options.start.is_none() && !has_inputs;
        if is_plain && options.strategy.is_none() {
            let moments = Self::with(Overdispersed, options.clone())?.forecaster;
            mixture.moments = moments.watchable().map(|moments| moments.judge(false));
        }
        let is_flattened = options.strategy.unwrap_or_default() == Strategy::Flattened;
        if is_plain && is_flattened && options.half_life.is_none() {
            let warmup = options.warmup.unwrap_or(mixture.about.warmup).max(1) as f64;
            return Ok(Self::of(Arc::new(Dispersion { general: mixture, warmup }), options));
        }
        Ok(Self::of(Arc::new(mixture), options))
    }
}

impl Mixture {
    fn new(about: Description, ensemble: Ensemble, grid: Option<Grid>) -> Self {
        Self { about, ensemble, grid, moments: None, allowance: None }
    }
}
