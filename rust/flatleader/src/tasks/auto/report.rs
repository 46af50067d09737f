//! What a series has found, in words.

use super::members::{MEMBERS, dot};
use super::mixture::Mixture;
use super::profile::Strength;
use super::series::Series;
use super::smoothers::Weighting;
use super::{continuous, counts, covariates, proportions};
use crate::data::score::{Parameter, Parameters};

/// A season matters once it explains this share of the variation about the level.
const LEAST_STRENGTH: f64 = 0.05;

fn heaviest(weights: &[f64]) -> usize {
    (0..weights.len()).max_by(|&a, &b| weights[a].total_cmp(&weights[b])).unwrap_or(0)
}

impl Series<'_> {
    /// `next` is the forecast of the next row.
    pub fn report(&self, next: &Mixture) -> Parameters {
        let weighting = self.weighting();
        let (lane, seasons) =
            (heaviest(&weighting.weight[..MEMBERS]), self.seasons_that_matter(&weighting));
        let rate = self.model.members.rate[lane];
        let memory = match (1.0 / rate).round() {
            rows if rows >= self.core.noise.seen => "the whole series".into(),
            1.0 => "the last row".into(),
            rows => format!("about {rows} rows"),
        };
        let mut parameters = vec![
            ("leader", Parameter::Text(self.leader(lane, &weighting, !seasons.is_empty()))),
            ("distribution", Parameter::Text(distribution(next))),
            (
                "seasons",
                Parameter::Text(if seasons.is_empty() {
                    "none".into()
                } else {
                    seasons.join(", ")
                }),
            ),
            ("memory", Parameter::Text(memory)),
            ("mean", Parameter::Number(next.mean)),
        ];
        if self.model.covariates > 0 {
            parameters.push((
                "effects",
                Parameter::Vector(
                    covariates::coefficients(self.regression, self.model.covariates).to_vec(),
                ),
            ));
        }
        parameters
    }

    fn leader(&self, lane: usize, weighting: &Weighting, has_season: bool) -> String {
        let members = &self.model.members;
        let traits = [
            (members.damping[lane] > 0.0, "trend"),
            (has_season && members.adds[lane] > 0.0, "additive season"),
            (
                has_season && members.scales[lane] > 0.0 && !self.core.noise.support().is_signed,
                "multiplicative season",
            ),
            (weighting.memory.iter().any(|memory| memory[lane].abs() > 0.15), "autoregression"),
        ];
        let traits = traits.into_iter().filter_map(|(has, name)| has.then_some(name));
        ["level"].into_iter().chain(traits).collect::<Vec<_>>().join(" + ")
    }

    fn seasons_that_matter(&self, weighting: &Weighting) -> Vec<String> {
        let members = &self.model.members;
        let is_used =
            dot(&weighting.weight, &members.adds) + dot(&weighting.weight, &members.scales) > 0.5;
        let strong = self.model.cycles.iter().filter(|cycle| {
            let Strength { share, weight } =
                cycle.read(self.seasons).0.strength(Strength::default());
            is_used && share > LEAST_STRENGTH.max(1.5 / weight.sqrt())
        });
        strong.map(|cycle| cycle.season.to_string()).collect()
    }
}

fn distribution(mixture: &Mixture) -> String {
    match mixture {
        Mixture { independent: Some((law, weight)), .. } if *weight > 0.5 => law.name().into(),
        Mixture { proportions: Some(laws), .. } => {
            proportions::NAMES[heaviest(&laws.weight)].into()
        }
        Mixture { counts: Some(laws), count_share, .. } if *count_share >= 0.5 => {
            counts::NAMES[heaviest(&laws.weight)].into()
        }
        _ => mixture
            .continuous
            .as_ref()
            .map(|(laws, _)| continuous::name(heaviest(&laws.weight)))
            .unwrap_or_default(),
    }
}
