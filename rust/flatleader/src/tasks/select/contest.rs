//! The candidates' standings on the recorded cells of a sample, where every kind of family compares.

use super::candidates::Candidates;
use super::criterion::Costs;
use super::scored::of_model;
use super::selection::{Standings, best};
use super::state::State;
use super::{
    Candidate, ColumnKind, Criterion, Exclusion, Standing, outliers, priors, rules, tallied,
};
use crate::data::run::{Run, each_in_parallel};
use crate::data::score::Parameter;
use crate::data::sketch::Cell;
use crate::error::Result;
use crate::fit::{Form, Sample};

/// The standings on one sample. Until the end, every loss is on the scale of a density.
pub(super) struct Contest {
    pub standings: Standings,
    pub kind: ColumnKind,
    pub sample: Sample,
    pub outliers: Vec<Cell>,
}

/// What every candidate is judged on.
struct Round<'a> {
    candidates: &'a Candidates,
    state: &'a State,
    sample: &'a Sample,
    kind: ColumnKind,
    /// What one count is worth, if families of counts compete.
    unit: Option<f64>,
    /// Whether the models have scored just these values.
    is_scored: bool,
    run: Run<'a>,
}

impl Contest {
    pub fn of(
        candidates: &Candidates,
        state: &State,
        sample: Sample,
        entered: &[bool],
        run: Run<'_>,
    ) -> Result<Self> {
        let hold = |sample, outliers| Self::hold(candidates, state, sample, outliers, entered, run);
        let may_escape = candidates.is_automatic && candidates.criterion == Criterion::Mdl;
        let mut suspects = if may_escape { outliers::suspects(&sample) } else { Vec::new() };
        let mut found = hold(sample.clone(), Vec::new())?;
        // Suspects that the winner of the rest explains come back, and may change that winner.
        while !suspects.is_empty()
            && let Some(rest) = sample.filtered(|cell| !suspects.contains(cell))
        {
            let mut without = hold(rest, suspects.clone())?;
            let Some(winner) = best(&without.standings) else { break };
            if let Some(fitted) = &winner.fitted {
                suspects.retain(|cell| outliers::would_leave(&sample, cell, fitted));
            }
            if suspects.len() == without.outliers.len() {
                let cost = |cell: &Cell| cell.weight * outliers::escape(&sample, cell);
                without.add(suspects.iter().map(cost).sum());
                if without.least() < found.least() {
                    found = without;
                }
                break;
            }
        }
        // Whole numbers and levels are reported as probabilities.
        let is_whole = state.profile.is_whole && sample.intervals().is_empty();
        if is_whole || found.kind == ColumnKind::Levels && candidates.is_automatic {
            found.add(-sample.n() * sample.step().size.ln());
        }
        Ok(found)
    }

    fn hold(
        candidates: &Candidates,
        state: &State,
        mut sample: Sample,
        outliers: Vec<Cell>,
        entered: &[bool],
        run: Run<'_>,
    ) -> Result<Self> {
        let kind = ColumnKind::in_steps(state, &sample);
        let unit = match candidates.is_automatic {
            true => rules::unit(&sample),
            false => sample.is_counted_in(1.0).then_some(1.0),
        };
        // A count lies within its interval's ends, and its rivals must then be asked the same.
        if let Some(unit) = unit.filter(|_| candidates.forms.iter().flatten().any(Form::is_mass))
            && !sample.intervals().is_empty()
        {
            sample = sample.inclusive(unit);
        }
        let is_scored = outliers.is_empty() && !state.is_weighted;
        let round = Round { candidates, state, sample: &sample, kind, unit, is_scored, run };
        let mut standings: Standings = vec![Err(Exclusion::NotEntered); entered.len()];
        let mut open = Vec::new();
        // The last candidates take longest, so they start first.
        for index in (0..entered.len()).rev().filter(|&index| entered[index]) {
            match round.barred(index) {
                Some(exclusion) => standings[index] = Err(exclusion),
                None => open.push(index),
            }
        }
        let threads = if open.len() < 8 && sample.cells().len() < 500 { 1 } else { run.threads };
        let found =
            each_in_parallel(Run { threads, ..run }, open.iter(), |&one| Ok(round.stand(one)))?;
        open.into_iter().zip(found).for_each(|(index, standing)| standings[index] = standing);
        Ok(Self { standings, kind, sample, outliers })
    }

    fn least(&self) -> f64 {
        best(&self.standings).map_or(f64::INFINITY, |winner| winner.codelength)
    }

    fn add(&mut self, nats: f64) {
        self.standings.iter_mut().flatten().for_each(|standing| standing.codelength += nats);
    }
}

impl Round<'_> {
    fn barred(&self, index: usize) -> Option<Exclusion> {
        let Self { candidates, sample, kind, unit, .. } = *self;
        match (&candidates.all[index], &candidates.forms[index]) {
            (Candidate::Refused(_, reason), _) => Some(Exclusion::Failed(reason.clone())),
            _ if sample.n() < 2.0 && self.state.is_weighted => Some(Exclusion::Unsuited(
                "weights are frequencies, but these add up to less than 2".into(),
            )),
            _ if !candidates.is_automatic => None,
            (candidate, form) => rules::bars(kind, candidate, form.as_ref(), sample, unit),
        }
    }

    fn stand(&self, index: usize) -> Result<Standing, Exclusion> {
        let Self { candidates, state, sample, .. } = *self;
        let (form, member) = (&candidates.forms[index], candidates.members[index]);
        let mut standing = match (&candidates.all[index], form) {
            (Candidate::Model(_), _) => self.of_member(index)?,
            (_, Some(form)) => self.fit(form)?,
            _ => {
                let is_free = self.kind == ColumnKind::Levels && candidates.is_automatic;
                tallied::of_cells(sample, is_free, candidates.criterion)?
            }
        };
        if let Some(form) = form.as_ref().filter(|_| candidates.is_automatic)
            && candidates.criterion == Criterion::Mdl
        {
            standing.codelength += priors::surcharge(form, &standing.parameters, sample, self.unit);
        }
        if let Some(member) = member.filter(|_| self.is_scored) {
            standing.is_renormalised = self.unit == Some(1.0) && candidates.all[index].is_density();
            standing.p_value =
                candidates.p_value(member, state).filter(|_| !standing.is_renormalised);
        }
        if standing.fitted.is_some() || member.is_none() {
            standing.score.missing = state.profile.missing;
        }
        Ok(standing)
    }

    /// A model stands on its own totals and forecasts, wherever those describe the cells.
    fn of_member(&self, index: usize) -> Result<Standing, Exclusion> {
        let Self { candidates, state, sample, .. } = *self;
        let (model, own) = candidates.model(index, state).ok_or(Exclusion::NotEntered)?;
        let is_density = model.description().is_density();
        let as_scored = |own| of_model(model, own, &state.profile, candidates.criterion, false);
        let Some(form) = &candidates.forms[index] else {
            if !self.is_scored {
                return Err(Exclusion::Unsuited("it takes no weights or censored values".into()));
            }
            let mut standing = as_scored(own?)?;
            standing.codelength += f64::from(!is_density) * sample.n() * sample.step().size.ln();
            return Ok(standing);
        };
        let is_exact = if is_density { !form.needs_cells(sample) } else { self.unit == Some(1.0) };
        match own {
            _ if !self.is_scored => self.fit(form),
            Ok(own) if is_exact => as_scored(own),
            Ok(_) => self.fit(form),
            // A zero may be a small value that was rounded down, and a fraction a count of steps.
            Err(Exclusion::Invalid(why)) if why.outside_support && !is_exact => {
                self.fit(form).map_err(|_| Exclusion::Invalid(why))
            }
            Err(exclusion) => Err(exclusion),
        }
    }

    fn fit(&self, form: &Form) -> Result<Standing, Exclusion> {
        let unit = if form.is_mass() { self.unit.unwrap_or(1.0) } else { 1.0 };
        fit(form, form.parameters(), self.sample, unit, self.candidates.criterion, self.run)
    }
}

/// The standing of a family that is fitted to the sample, and so has a two-part code.
pub(super) fn fit(
    form: &Form,
    parameters: usize,
    sample: &Sample,
    unit: f64,
    criterion: Criterion,
    run: Run<'_>,
) -> Result<Standing, Exclusion> {
    let no_nml = || Exclusion::Failed("NML has no closed form for it on these data".into());
    if matches!(criterion, Criterion::Nml { .. }) {
        return Err(no_nml());
    }
    let fit = form.fit(sample, unit, run.instructions)?;
    let costs = Costs { n: sample.n(), parameters, fitted: fit.loss, forecasts: None };
    let named = fit.fitted.parameters().into_iter().map(|(name, x)| (name, Parameter::Number(x)));
    let standing = Standing::two_part(
        criterion.codelength(&costs, |_| Err(no_nml()))?,
        &costs,
        fit.loss,
        named.collect(),
    );
    Ok(Standing { fitted: Some(fit.fitted), ..standing })
}
