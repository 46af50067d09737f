//! The outcome of a selection.

use std::sync::Arc;

use super::{Candidate, ColumnKind, Exclusion, Standing};
use crate::data::score::Parameter;
use crate::fit::{Check, Fitted, Form, Sample};

/// A lead of fewer nats than this, odds of 20 to 1, is a close call.
const CLOSE: f64 = 3.0;

pub(super) type Standings = Vec<Result<Standing, Exclusion>>;

/// The standing with the least codelength. In a tie it is the earlier one.
pub(super) fn best(standings: &Standings) -> Option<&Standing> {
    standings.iter().flatten().min_by(|a, b| a.codelength.total_cmp(&b.codelength))
}

/// The outcome of a selection.
#[derive(Clone, Debug, PartialEq)]
pub struct Selection {
    /// Each candidate's standing, or why it has none, in the order that they were given.
    pub standings: Vec<Result<Standing, Exclusion>>,
    /// What the column holds.
    pub kind: ColumnKind,
    /// The number of outcomes, not counting missing ones. With weights it is their sum.
    pub n: f64,
    /// The number of missing outcomes.
    pub missing: u64,
    /// The values that were set aside as errors, in rising order, each with how often it occurs.
    pub outliers: Vec<(f64, f64)>,
    pub(super) sample: Option<Sample>,
    pub(super) candidates: Arc<[Candidate]>,
    pub(super) forms: Arc<[Option<Form>]>,
}

impl Selection {
    /// The name of the family at this position, such as `gamma` or `hurdle(gamma)`.
    pub fn name(&self, candidate: usize) -> &str {
        self.candidates.get(candidate).map_or("", Candidate::name)
    }

    /// Whether the candidate is [`Candidate::Categorical`], whose shares are those of the sample.
    pub fn is_tally(&self, candidate: usize) -> bool {
        self.candidates.get(candidate) == Some(&Candidate::Categorical)
    }

    /// The winner's standing.
    pub fn into_winner(mut self) -> Option<Standing> {
        self.standings.swap_remove(self.best()?).ok()
    }

    /// The positions and codelengths of the candidates that have a standing, best first. In a tie
    /// the earlier one leads.
    pub fn ranking(&self) -> Vec<(usize, f64)> {
        let mut ranking: Vec<_> = (self.standings.iter().enumerate())
            .filter_map(|(index, standing)| Some((index, standing.as_ref().ok()?.codelength)))
            .collect();
        ranking.sort_by(|a, b| a.1.total_cmp(&b.1));
        ranking
    }

    /// The position of the winner, unless every candidate is excluded.
    pub fn best(&self) -> Option<usize> {
        let each = self.standings.iter().enumerate();
        let nats = each.filter_map(|(index, own)| Some((index, own.as_ref().ok()?.codelength)));
        nats.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
    }

    /// The winner's lead in nats, which is infinite if it has no rival.
    pub fn margin(&self) -> Option<f64> {
        let ranking = self.ranking();
        Some(ranking.get(1).map_or(f64::INFINITY, |second| second.1) - ranking.first()?.1)
    }

    /// The rivals within 3 nats of the winner, less those that merely contain it.
    pub fn close(&self) -> Vec<usize> {
        let ranking = self.ranking();
        let Some((&(best, least), rivals)) = ranking.split_first() else { return Vec::new() };
        let contains = |rival: usize| match (&self.forms[rival], &self.forms[best]) {
            (Some(own), Some(winner)) => own.contains(winner),
            (_, winner) => self.is_tally(rival) && winner.is_some(),
        };
        let near = rivals.iter().take_while(|(_, nats)| nats - least < CLOSE);
        near.map(|&(rival, _)| rival).filter(|&rival| !contains(rival)).collect()
    }

    /// The numbers that the candidates were fitted to, if a sketch of them was kept.
    pub fn sample(&self) -> Option<&Sample> {
        self.sample.as_ref()
    }

    /// A candidate's best member, if its family is one of [`Form::names`].
    pub fn fitted(&self, candidate: usize) -> Option<Fitted> {
        let standing = self.standings.get(candidate)?.as_ref().ok()?;
        let value = |name: &str| match standing.parameters.iter().find(|own| own.0 == name)? {
            // The negative binomial's r is infinite where it has become the Poisson.
            ("r", Parameter::Number(r)) => Some(r.min(1e15)),
            (_, Parameter::Number(value)) => Some(*value),
            _ => None,
        };
        standing.fitted.clone().or_else(|| Fitted::named(self.forms[candidate].clone()?, value))
    }

    /// How well the winner describes the values that were not set aside, in any order.
    pub fn check(&self) -> Option<Check> {
        let best = self.best()?;
        if self.is_tally(best) {
            return Some(Check::EXACT);
        }
        Some(Check::of(&self.fitted(best)?.distribution(), self.sample()?))
    }

    /// The standard error of each of a candidate's parameters, or NaN where it has none.
    pub fn standard_errors(&self, candidate: usize) -> Option<Vec<(&'static str, f64)>> {
        let fitted = self.fitted(candidate)?;
        let errors = fitted.form().standard_errors(self.sample()?, fitted.unit()).ok()?;
        Some(fitted.parameters().into_iter().map(|(name, _)| name).zip(errors).collect())
    }
}
