//! From the state of one series to its candidates' standings.

use super::candidates::Candidates;
use super::contest::{self, Contest};
use super::labels::MOST_LABELS;
use super::rules::{self, LEAST_SKETCHED};
use super::scored::of_model;
use super::selection::Standings;
use super::state::State;
use super::{Candidate, ColumnKind, Exclusion, Selection, Standing, tallied};
use crate::data::run::Run;
use crate::error::Result;
use crate::fit::{Cell, Sample, Zeros};

const MOST_TRIALS: u32 = 20;

impl Candidates {
    /// Fails only if it is interrupted.
    pub(super) fn rank(
        &self,
        state: &State,
        is_entered: impl Fn(usize) -> bool,
        run: Run<'_>,
    ) -> Result<Selection> {
        let (profile, entered) = (&state.profile, (0..self.all.len()).map(is_entered));
        let is_sampled = self.keeps_sketch || self.all.contains(&Candidate::Categorical);
        let (entered, sample): (Vec<bool>, _) =
            (entered.collect(), is_sampled.then(|| state.sample()).flatten());
        let mut selection = Selection {
            standings: Vec::new(),
            kind: ColumnKind::of(state),
            n: sample.as_ref().map_or(profile.count as f64, Sample::n),
            missing: profile.missing,
            outliers: Vec::new(),
            sample: None,
            candidates: self.all.clone(),
            forms: self.forms.clone(),
        };
        let is_short = self.is_automatic && profile.count < LEAST_SKETCHED;
        let on_cells = state.is_weighted || (self.needs_sketch && !state.lacks_sketch && !is_short);
        match sample {
            Some(sample) if on_cells => {
                let Contest { standings, kind, sample, outliers } =
                    Contest::of(self, state, sample, &entered, run)?;
                let outliers = outliers.iter().flat_map(values).collect();
                return Ok(Selection {
                    standings,
                    kind,
                    outliers,
                    sample: Some(sample),
                    ..selection
                });
            }
            _ => selection.sample = sample,
        }
        selection.standings = self.as_scored(state, &selection, &entered);
        // A profile counts numbers, of which a vector has several, and rows, not their weights.
        if let Some(one) = selection.standings.iter().flatten().next()
            && (self.about.width > 1 || state.is_weighted)
        {
            (selection.n, selection.missing) = (one.score.n as f64, one.score.missing);
        }
        Ok(selection)
    }

    /// The standings from the models' own totals.
    fn as_scored(&self, state: &State, selection: &Selection, entered: &[bool]) -> Standings {
        let stand = |index: usize, faces_mass: bool| {
            entered[index].then_some(()).ok_or(Exclusion::NotEntered)?;
            self.stand(index, state, selection, faces_mass)
        };
        // The masses come first, since how a density competes depends on whether any is left.
        let masses: Vec<_> = (0..self.all.len())
            .map(|index| (!self.all[index].is_density()).then(|| stand(index, false)))
            .collect();
        let has_mass = masses.iter().flatten().any(Result::is_ok);
        let each = masses.into_iter().enumerate();
        each.map(|(index, mass)| mass.unwrap_or_else(|| stand(index, has_mass))).collect()
    }

    fn stand(
        &self,
        index: usize,
        state: &State,
        Selection { kind, sample, .. }: &Selection,
        faces_mass: bool,
    ) -> Result<Standing, Exclusion> {
        let (candidate, member, profile) = (&self.all[index], self.members[index], &state.profile);
        if matches!(candidate, Candidate::Fitted(form) if self.is_automatic && form.zeros() != Zeros::Plain)
        {
            return Err(Exclusion::NotEntered);
        }
        if let Some(reason) = kind.bars(candidate).filter(|_| self.is_automatic) {
            return Err(Exclusion::Unsuited(reason.into()));
        }
        let has_labels = member.is_some_and(|member| self.alphabets[member].is_some());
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
            (Candidate::Binomial | Candidate::Fitted(_), _) => match (&self.forms[index], sample) {
                (Some(form), Some(sample)) if *candidate == Candidate::Binomial => {
                    // Without a sketch there are too few values to show more trials than this.
                    let each =
                        (sample.extent()[1].max(1.0) as u32..=MOST_TRIALS).filter_map(|trials| {
                            let form = form.clone().knowing("trials", trials.into())?;
                            contest::fit(&form, 2, sample, 1.0, self.criterion, Run::default()).ok()
                        });
                    let best = each.min_by(|a, b| a.codelength.total_cmp(&b.codelength));
                    best.ok_or(Exclusion::Unsuited(rules::SMALL_COUNTS.into()))
                }
                _ if profile.min == f64::MIN || profile.max == f64::MAX => {
                    Err(Exclusion::Unsuited("a value is infinite".into()))
                }
                _ if state.lacks_sketch => Err(Exclusion::Unsuited("it needs a sketch".into())),
                _ => Err(Exclusion::Unsuited(rules::TOO_FEW.into())),
            },
            (Candidate::Model(_), _) if state.is_weighted => {
                Err(Exclusion::Unsuited("it cannot take these values with weights".into()))
            }
            (Candidate::Model(_), _) => {
                let (model, own) = self.model(index, state).ok_or(Exclusion::NotEntered)?;
                let standing = of_model(model, own?, profile, self.criterion, faces_mass)?;
                let tested = member.filter(|_| !faces_mass);
                let p_value = tested.and_then(|member| self.p_value(member, state));
                return Ok(Standing { p_value, ..standing });
            }
        }?;
        standing.score.missing = profile.missing;
        Ok(standing)
    }
}

/// The values of a cell with their weights. Of several, only the extremes are still known.
fn values(cell: &Cell) -> Vec<(f64, f64)> {
    match cell.is_single() {
        true => vec![(cell.low, cell.weight)],
        false => vec![(cell.low, cell.weight / 2.0), (cell.high, cell.weight / 2.0)],
    }
}
