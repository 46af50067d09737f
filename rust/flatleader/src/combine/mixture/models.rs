//! The models that are mixtures.

use std::f64::consts::SQRT_2;
use std::sync::Arc;

use super::Mixture;
use crate::combine::Ensemble;
use crate::combine::grid::Grid;
use crate::engine::model::{Model, Spec};
use crate::error::{Error, Result};
use crate::family::{Description, Family, NegativeBinomial, Outcomes, Space};
use crate::method::options::Options;

/// The values of r that [`Model::negative_binomial`] mixes: 1/32 to 1024.
const DISPERSIONS: Grid = Grid { name: "r", first: 1.0 / 32.0, ratio: SQRT_2, points: 31 };

impl Model {
    /// The average of these models' forecasts, each weighed by its record so far.
    pub fn mixture(components: &[Self]) -> Result<Self> {
        let all: Vec<&Description> = components.iter().map(Self::description).collect();
        let first = all.first().ok_or_else(|| Error::argument("a mixture needs a component"))?;
        let differs = |about: &&&Description| {
            about.width != first.width || about.is_density() != first.is_density()
        };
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
        Ok(Self::of(Arc::new(Mixture { about, ensemble, grid: None }), Options::default()))
    }

    /// The negative binomial with r unknown. That is no exponential family, so this mixes 31
    /// values of r from 1/32 to 1024. The hindsight and the fitted r are those of the best r in
    /// that whole range.
    pub fn negative_binomial(options: impl Into<Options>) -> Result<Self> {
        Self::on_grid(DISPERSIONS, options.into(), NegativeBinomial::new)
    }

    /// A family with one more unknown parameter than `family` has: its argument.
    pub(crate) fn on_grid<F: Family>(
        grid: Grid,
        options: Options,
        family: impl Fn(f64) -> Result<F>,
    ) -> Result<Self> {
        let member =
            |point| Ok(Self::with(family(grid.at(f64::from(point)))?, options.clone())?.forecaster);
        let members = (0..grid.points).map(member).collect::<Result<Vec<_>>>()?;
        let mut about = members[0].description().clone();
        about.arguments.remove(grid.name);
        about.parameters += 1;
        let mixture = Mixture { about, ensemble: Ensemble::new(members)?, grid: Some(grid) };
        Ok(Self::of(Arc::new(mixture), options))
    }
}
