//! From the state of one series to its candidates' standings.

use std::sync::Arc;

use super::criterion::{self, Costs};
use super::forecaster::Candidates;
use super::labels::MOST_LABELS;
use super::state::State;
use super::{Candidate, ColumnKind, Criterion, Exclusion, Profile, Standing, integers, tallied};
use crate::combine::evidence::p_value;
use crate::engine::model::Model;
use crate::family::Space;

/// The outcome of a selection.
#[derive(Clone, Debug, PartialEq)]
pub struct Selection {
    /// Each candidate's standing, or why it has none, in the order that they were given.
    pub standings: Vec<Result<Standing, Exclusion>>,
    /// What the column holds.
    pub kind: ColumnKind,
    /// The number of outcomes, not counting missing ones.
    pub n: u64,
    /// The number of missing outcomes.
    pub missing: u64,
    candidates: Arc<[Candidate]>,
}

impl Selection {
    /// The name of the family at this position.
    pub fn name(&self, candidate: usize) -> &str {
        self.candidates.get(candidate).map_or("", Candidate::name)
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
        self.ranking().first().map(|&(index, _)| index)
    }

    /// The winner's lead in nats, which is infinite if it has no rival.
    pub fn margin(&self) -> Option<f64> {
        let ranking = self.ranking();
        Some(ranking.get(1).map_or(f64::INFINITY, |second| second.1) - ranking.first()?.1)
    }
}

impl Candidates {
    /// A candidate's place in the ensemble of models, if it is a model.
    fn member(&self, candidate: usize) -> usize {
        self.all[..candidate].iter().filter_map(Candidate::model).count()
    }

    pub(super) fn rank(&self, state: &State, is_entered: impl Fn(usize) -> bool) -> Selection {
        let (kind, profile) = (ColumnKind::of(state), &state.profile);
        let stand = |index: usize, faces_mass: bool| {
            is_entered(index).then_some(()).ok_or(Exclusion::NotEntered)?;
            self.stand(index, state, kind, faces_mass)
        };
        // The masses come first, since how a density competes depends on whether any is left.
        let masses: Vec<_> = (0..self.all.len())
            .map(|index| (!self.all[index].is_density()).then(|| stand(index, false)))
            .collect();
        let has_mass = masses.iter().flatten().any(Result::is_ok);
        let each = masses.into_iter().enumerate();
        let standings: Vec<_> =
            each.map(|(index, mass)| mass.unwrap_or_else(|| stand(index, has_mass))).collect();
        // A profile counts numbers, of which a vector has several.
        let of_vectors = standings.iter().flatten().next().filter(|_| self.about.width > 1);
        let (n, missing) = of_vectors
            .map_or((profile.count, profile.missing), |one| (one.score.n, one.score.missing));
        Selection { standings, kind, n, missing, candidates: self.all.clone() }
    }

    fn stand(
        &self,
        index: usize,
        state: &State,
        kind: ColumnKind,
        faces_mass: bool,
    ) -> Result<Standing, Exclusion> {
        let (candidate, member, profile) = (&self.all[index], self.member(index), &state.profile);
        if let Some(reason) = kind.bars(candidate).filter(|_| self.is_automatic) {
            return Err(Exclusion::Unsuited(reason.into()));
        }
        let has_labels = candidate.model().is_some() && self.alphabets[member].is_some();
        let mut standing = match (candidate, kind) {
            (Candidate::Refused(_, reason), _) => Err(Exclusion::Failed(reason.clone())),
            (_, ColumnKind::Empty) => Err(Exclusion::Empty),
            (Candidate::Categorical, ColumnKind::Labels) => match &state.labels.0 {
                Some(all) => tallied::categorical(
                    &all.iter().map(|(_, count)| *count).collect::<Vec<_>>(),
                    self.criterion,
                ),
                None => Err(Exclusion::Failed(format!(
                    "there are over {},000 distinct labels",
                    MOST_LABELS / 1000
                ))),
            },
            (_, ColumnKind::Labels) if !has_labels => {
                Err(Exclusion::Unsuited("the values are labels, not numbers".into()))
            }
            (Candidate::Categorical, _) => tallied::of_values(profile, self.criterion),
            (Candidate::Binomial, _) => {
                tallied::Binomial::fit(profile)?.standing(profile.count, self.criterion)
            }
            (Candidate::Model(model), _) => {
                let exit = || state.exit(member).cloned().unwrap_or(Exclusion::NotEntered);
                let (_, own) = self.models.get(member, &state.models).ok_or_else(exit)?;
                let standing = of_model(model, own, profile, self.criterion, faces_mass)?;
                let is_tested = self.tests.len() > 0 && !has_labels && !faces_mass;
                let test = is_tested.then(|| self.tests.get(member, &state.tests)).flatten();
                return Ok(Standing { p_value: test.map(|(_, test)| p_value(test)), ..standing });
            }
        }?;
        standing.score.missing = profile.missing;
        Ok(standing)
    }

    /// See [`Selector::fitted`](super::Selector::fitted).
    pub(super) fn fitted(
        &self,
        index: usize,
        state: &State,
        points: &[f64],
        on_integers: bool,
    ) -> Option<Vec<f64>> {
        match self.all.get(index).filter(|_| self.about.width == 1)? {
            Candidate::Binomial => {
                let binomial = tallied::Binomial::fit(&state.profile).ok()?;
                Some(points.iter().map(|&x| binomial.probability(x)).collect())
            }
            Candidate::Model(model) if self.alphabets[self.member(index)].is_none() => {
                let (_, own) = self.models.get(self.member(index), &state.models)?;
                let is_renormalised = on_integers && model.description().is_density();
                let log_total =
                    if is_renormalised { log_total(model, own, &state.profile)? } else { 0.0 };
                let log_density = model.hindsight().ok()?.best_member(own)?;
                Some(points.iter().map(|&x| (log_density(&[x]) - log_total).exp()).collect())
            }
            _ => None,
        }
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
    if about.is_density() && profile.min == profile.max {
        return Err(Exclusion::Constant);
    }
    let score = model.forecaster.score(state)?;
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
    let parameters = model.forecaster.parameters(state);
    Ok(Standing { codelength, score, parameters, is_renormalised: faces_mass, p_value: None })
}

/// log Z, where the data are whole and the fitted density has a finite sum Z over the integers.
fn log_total(model: &Model, state: &[f64], profile: &Profile) -> Option<f64> {
    let about = model.description();
    let is_periodic = about.space == Space::Circle;
    (profile.is_whole && about.width == 1 && !is_periodic).then_some(())?;
    let log_density = model.hindsight().ok()?.best_member(state)?;
    let log_total = integers::log_total(&|x| log_density(&[x]), profile.min, profile.max);
    log_total.is_finite().then_some(log_total)
}
