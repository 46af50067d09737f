//! From the state of one series to its candidates' standings.

use super::criterion::{self, Costs};
use super::series::{Failure, Series};
use super::{Candidate, Criterion, Profile, integers, tallied};
use crate::error::Error;
use crate::model::Model;
use crate::score::{Parameters, Score};

/// How a candidate has done.
#[derive(Clone, Debug, PartialEq)]
pub struct Standing {
    /// The criterion's value in nats. The least wins.
    pub codelength: f64,
    /// The candidate's own totals, as a density if it is one.
    pub score: Score,
    /// The maximum-likelihood parameters.
    pub parameters: Parameters,
    /// Whether a density competed as a distribution on the integers.
    pub is_renormalised: bool,
}

/// Why a candidate has no standing.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Exclusion {
    /// The caller left it out.
    #[error("it was not entered")]
    NotEntered,
    /// The series is empty.
    #[error("there are no values")]
    Empty,
    /// The series is constant, and the candidate is a density.
    #[error("the column is constant, which no density describes")]
    Constant,
    /// The hindsight loss is −∞.
    #[error("its fitted density is infinite on these data")]
    Unbounded,
    /// A probability mass is in the running, and this density has no counterpart that is one.
    #[error("its density cannot be ranked against a probability mass on these data")]
    Incomparable,
    /// There are too many distinct values for [`Candidate::Categorical`], or an infinite one.
    #[error("there are too many distinct values")]
    TooVaried,
    /// The values are not the small counts that [`Candidate::Binomial`] needs.
    #[error("its trials are fitted only to counts from 0 to {}", tallied::MOST_TRIALS)]
    NotSmallCounts,
    /// Scoring failed, with this message.
    #[error("{0}")]
    Failed(String),
}

impl From<Error> for Exclusion {
    fn from(error: Error) -> Self {
        Self::Failed(error.to_string())
    }
}

/// The outcome of a selection.
#[derive(Clone, Debug, PartialEq)]
pub struct Selection {
    /// Each candidate's standing, or why it has none, in the order that they were given.
    pub standings: Vec<Result<Standing, Exclusion>>,
}

impl Selection {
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
        self.ranking().first().map(|&(index, _)| index)
    }

    /// The winner's lead in nats, which is infinite if it has no rival.
    pub fn margin(&self) -> Option<f64> {
        let ranking = self.ranking();
        Some(ranking.get(1).map_or(f64::INFINITY, |second| second.1) - ranking.first()?.1)
    }

    pub(super) fn of(
        series: &Series,
        candidates: &[Candidate],
        criterion: Criterion,
        is_entered: impl Fn(usize) -> bool,
    ) -> Self {
        let profile = &series.profile;
        let stand = |index: usize, faces_mass: bool| match &candidates[index] {
            _ if !is_entered(index) => Err(Exclusion::NotEntered),
            _ if profile.count == 0 => Err(Exclusion::Empty),
            Candidate::Categorical => tallied::of_values(profile, criterion),
            Candidate::Binomial => {
                tallied::Binomial::fit(profile)?.standing(profile.count, criterion)
            }
            Candidate::Model(model) | Candidate::Coded { model, .. } => {
                let state = series.states[index].as_ref().map_err(Failure::exclusion)?;
                of_model(model, state, profile, criterion, faces_mass)
            }
        };
        // The masses come first, since how a density competes depends on whether any is left.
        let masses: Vec<_> = (0..candidates.len())
            .map(|index| (!candidates[index].is_density()).then(|| stand(index, false)))
            .collect();
        let has_mass = masses.iter().flatten().any(Result::is_ok);
        let standings = masses.into_iter().enumerate();
        let standings =
            standings.map(|(index, mass)| mass.unwrap_or_else(|| stand(index, has_mass)));
        Self { standings: standings.collect() }
    }
}

fn of_model(
    model: &Model,
    state: &[f64],
    profile: &Profile,
    criterion: Criterion,
    faces_mass: bool,
) -> Result<Standing, Exclusion> {
    let about = model.description();
    if model.is_density() && profile.min == profile.max {
        return Err(Exclusion::Constant);
    }
    let score = model.coder.score(state)?;
    if score.n == 0 {
        return Err(Exclusion::Empty);
    }
    if !score.hindsight.is_finite() {
        return Err(Exclusion::Unbounded);
    }
    let (fitted, forecasts) = if faces_mass {
        let log_total = log_total(model, state, profile).ok_or(Exclusion::Incomparable)?;
        (score.hindsight + score.n as f64 * log_total, None)
    } else {
        (score.hindsight, Some(score.codelength))
    };
    let costs = Costs { n: score.n, parameters: about.parameters, fitted, forecasts };
    let codelength = criterion.codelength(&costs, |means| {
        let codelength = criterion::nml(model, state, means)?;
        if faces_mass { Err(Exclusion::Incomparable) } else { Ok(codelength) }
    })?;
    let parameters = model.coder.parameters(state);
    Ok(Standing { codelength, score, parameters, is_renormalised: faces_mass })
}

/// log Z, where the data are whole and the fitted density has a finite sum Z over the integers.
fn log_total(model: &Model, state: &[f64], profile: &Profile) -> Option<f64> {
    let about = model.description();
    let is_periodic = about.name == "von_mises";
    (profile.is_whole && about.width == 1 && !is_periodic).then_some(())?;
    let log_density = model.coder.best_member(state)?;
    let log_total = integers::log_total(&|x| log_density(&[x]), profile.min, profile.max);
    log_total.is_finite().then_some(log_total)
}

/// See [`Selector::fitted`](super::Selector::fitted).
pub(super) fn fitted(
    candidate: &Candidate,
    state: &[f64],
    profile: &Profile,
    points: &[f64],
    on_integers: bool,
) -> Option<Vec<f64>> {
    match candidate {
        Candidate::Binomial => {
            let binomial = tallied::Binomial::fit(profile).ok()?;
            Some(points.iter().map(|&x| binomial.probability(x)).collect())
        }
        Candidate::Model(model) if !state.is_empty() => {
            let is_renormalised = on_integers && model.is_density();
            let log_total = if is_renormalised { log_total(model, state, profile)? } else { 0.0 };
            let log_density = model.coder.best_member(state)?;
            Some(points.iter().map(|&x| (log_density(&[x]) - log_total).exp()).collect())
        }
        _ => None,
    }
}
