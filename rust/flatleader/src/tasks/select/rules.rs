//! The default candidates, and which of them suit what kind of column.

use serde::Serialize;

use super::priors::MODELS;
use super::state::{Declared, State};
use super::{Candidate, Exclusion, Profile, priors};
use crate::engine::model::Spec;
use crate::family::Space;
use crate::fit::{Form, Sample, Support, Zeros};

const SHIFTED: [&str; 4] = ["poisson", "geometric", "negative_binomial", "gamma"];
const OTHERS: [&str; 4] = [
    "truncated(poisson)",
    "truncated(negative_binomial)",
    "inflated(beta)",
    "inflated(percent_beta)",
];

/// A fitted family competes by default once it has this many values for each parameter.
const PER_PARAMETER: f64 = 5.0;
/// With a greater share of zeros, a family that has no zero competes only behind a hurdle.
const MOST_ROUNDED: f64 = 0.1;
/// With fewer values than this, no family with two parameters does, and no step shows.
pub(super) const LEAST_SKETCHED: u64 = 10;

/// Every family, the shifted ones, and a hurdle before each.
pub(super) fn defaults() -> Vec<Spec> {
    let by_name = |name: &str| Spec { family: name.into(), ..Spec::default() };
    let shifted = SHIFTED.map(|name| format!("shifted({name})"));
    let plain = || Form::names().map(str::to_owned).chain(shifted.clone());
    let new = plain().filter(|name| !MODELS.contains(&name.as_str()) && name != "binomial");
    let hurdles = plain().filter(|name| name != "bernoulli").map(|name| format!("hurdle({name})"));
    let forms = new.chain(OTHERS.map(str::to_owned)).chain(hurdles).flat_map(|name| name.parse());
    let named = MODELS.into_iter().chain(["binomial", "categorical"]).map(by_name);
    named.chain(forms.map(|form| Candidate::Fitted(form).spec())).collect()
}

/// Ratings and small counts lie in this range. A bell curve over them would be a coincidence.
const SCALE: [f64; 2] = [-3.0, 10.0];
/// Fractions are levels, such as half stars, if they are few and recur this often on average.
const LEAST_REPEATS: u64 = 5;

pub(super) const SMALL_COUNTS: &str = "on these values its trials are fitted only to small counts";
pub(super) const TOO_FEW: &str = "there are too few values to fit it";

/// What a column holds, as far as the choice of candidates goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ColumnKind {
    /// No value.
    Empty,
    /// One number, again and again.
    Constant,
    /// Labels.
    Labels,
    /// The labels false and true, in that order.
    Booleans,
    /// 0 and 1.
    Binary,
    /// Whole numbers from 0 to 10.
    Scale,
    /// Whole numbers from −3 to 10, of which some are negative.
    SignedScale,
    /// Any other whole numbers.
    Whole,
    /// A few repeated fractions.
    Levels,
    /// Any other numbers.
    Real,
}

impl ColumnKind {
    pub(super) fn of(State { profile, declared, .. }: &State) -> Self {
        let distinct = profile.tally.as_ref().map(|tally| tally.len() as u64);
        match declared {
            _ if profile.count == 0 => Self::Empty,
            Some(Declared::Labels) => Self::Labels,
            Some(Declared::Booleans) => Self::Booleans,
            _ if distinct == Some(1) => Self::Constant,
            _ if !profile.is_whole => match distinct {
                Some(distinct) if profile.count >= LEAST_REPEATS * distinct => Self::Levels,
                _ => Self::Real,
            },
            _ if profile.min < SCALE[0] || profile.max > SCALE[1] => Self::Whole,
            _ if profile.min < 0.0 => Self::SignedScale,
            _ if profile.max == 1.0 => Self::Binary,
            _ => Self::Scale,
        }
    }

    /// The same with numbers counted in their recorded step, so that their unit does not matter.
    pub(super) fn in_steps(state: &State, sample: &Sample) -> Self {
        let (distinct, step) = (sample.cells().len() as f64, sample.step());
        let [min, max] = sample.extent().map(|end| (end / step.size).round());
        let is_sparse = !step.is_grid || max - min + 1.0 > 2.0 * distinct;
        let is_few = distinct <= Profile::MOST_FRACTIONS as f64
            && sample.n() >= LEAST_REPEATS as f64 * distinct;
        let is_counted = sample.is_counted_in(step.size);
        match state.declared {
            Some(Declared::Booleans) => Self::Booleans,
            _ if !sample.intervals().is_empty() => Self::Real,
            _ if distinct == 1.0 => Self::Constant,
            _ if is_few && (!is_counted || (is_sparse && !state.profile.is_whole)) => Self::Levels,
            _ if !is_counted || min < SCALE[0] || max > SCALE[1] => {
                if state.profile.is_whole {
                    Self::Whole
                } else {
                    Self::Real
                }
            }
            _ if min < 0.0 => Self::SignedScale,
            _ if max == 1.0 => Self::Binary,
            _ => Self::Scale,
        }
    }

    /// Why a default candidate sits out where there is no sketch, or too few values to need one.
    /// The rest enter, and may yet meet a value outside their support.
    pub(super) fn bars(self, candidate: &Candidate) -> Option<&'static str> {
        let (model, is_density) = (candidate.model(), candidate.is_density());
        let supports = |x| {
            model.and_then(|model| model.predicting().ok()).is_some_and(|own| own.supports(&[x]))
        };
        Some(match (self, candidate) {
            (_, Candidate::Refused(..)) => return None,
            (Self::Constant, _) => "the column is constant",
            (Self::Booleans, _)
                if model.is_none_or(|model| model.description().space != Space::Binary) =>
            {
                "the values are booleans"
            }
            (Self::Binary | Self::Scale | Self::SignedScale, _) if is_density => {
                "a few small whole numbers are not a continuous law"
            }
            (Self::Binary, _) if model.is_none() => "on 0 and 1, bernoulli stands for it",
            (Self::SignedScale | Self::Whole, Candidate::Binomial) => SMALL_COUNTS,
            (Self::Whole, _) if is_density && supports(0.0) && !supports(-1.0) => {
                "on whole numbers, geometric stands for it"
            }
            (Self::Levels, _) if *candidate != Candidate::Categorical => {
                "the values are a few repeated fractions"
            }
            (Self::Real, _) if !is_density => "the values are not whole numbers",
            _ => return None,
        })
    }
}

/// What one count is worth, if families of counts compete by default.
pub(super) fn unit(sample: &Sample) -> Option<f64> {
    let step = sample.step().size;
    if !sample.intervals().is_empty() {
        // Censored whole numbers are mostly times or sizes, but those are never zero.
        return (sample.count_of(0.0) > 0.0 && sample.is_counted_in(1.0)).then_some(1.0);
    }
    let is_narrow = step == 1.0 || sample.nonzero_spread() <= priors::WIDE * step;
    (is_narrow && sample.is_counted_in(step)).then_some(step)
}

/// Why a default candidate sits out of a contest on cells.
pub(super) fn bars(
    kind: ColumnKind,
    candidate: &Candidate,
    form: Option<&Form>,
    sample: &Sample,
    unit: Option<f64>,
) -> Option<Exclusion> {
    if form.is_some_and(|form| !is_called_for(form, sample, unit)) {
        return Some(Exclusion::NotEntered);
    }
    let is_fitted = matches!(candidate, Candidate::Fitted(_));
    let reason = match (kind, form) {
        (ColumnKind::Whole | ColumnKind::Real, Some(form)) if form.is_mass() && unit.is_none() => {
            match sample.is_counted_in(1.0) {
                false => "the values are not whole numbers",
                true if sample.intervals().is_empty() => {
                    "the values come in steps, as measurements do"
                }
                true => "censored values are taken for counts only if some are zero",
            }
        }
        (ColumnKind::Whole | ColumnKind::Real, Some(form))
            if form.zeros() == Zeros::Plain
                && matches!(form.support(), Support::Positive | Support::UpTo(_))
                && sample.count_of(0.0) > MOST_ROUNDED * sample.n() =>
        {
            "too many values are zero to be small ones that were rounded down"
        }
        (ColumnKind::Real, None) if sample.cells().len() > Profile::MOST_FRACTIONS => {
            return Some(Exclusion::TooVaried);
        }
        (ColumnKind::SignedScale, _) if !candidate.is_density() => "",
        (ColumnKind::Whole | ColumnKind::Real, _) => "",
        _ => kind.bars(candidate).unwrap_or_default(),
    };
    match form {
        _ if !reason.is_empty() => Some(Exclusion::Unsuited(reason.into())),
        Some(form) if is_fitted && !has_enough(form, sample) => {
            Some(Exclusion::Unsuited(TOO_FEW.into()))
        }
        _ => None,
    }
}

/// Whether the sample gives a family's wrappers anything to do.
fn is_called_for(form: &Form, sample: &Sample, unit: Option<f64>) -> bool {
    let ([min, _], has_zero) = (sample.extent(), sample.count_of(0.0) > 0.0);
    let is_right_shift =
        !form.is_shifted() || !form.is_mass() || min != 0.0 || form.zeros() == Zeros::Hurdle;
    is_right_shift
        && match (form.zeros(), form.support()) {
            (Zeros::Plain, _) => true,
            (Zeros::Truncated, _) => unit.is_some_and(|unit| (min / unit).round() == 1.0),
            // Among values of both signs, a zero is nothing special unless it is the most frequent.
            (Zeros::Hurdle, _) => has_zero && (min >= 0.0 || sample.mode() == 0.0),
            (Zeros::Inflated, Support::UpTo(top)) => sample.count_of(top) > 0.0,
            (Zeros::Inflated, _) => false,
        }
}

fn has_enough(form: &Form, sample: &Sample) -> bool {
    let open = sample.intervals().iter().filter(|one| (one.high - one.low).is_infinite());
    let mut n = sample.n() - open.map(|one| one.weight).sum::<f64>();
    let mut parameters = form.parameters();
    if form.zeros() == Zeros::Hurdle {
        (n, parameters) = (n - sample.count_of(0.0), parameters - 1);
    }
    // Lifetimes are often few, and the usual families for them have two parameters.
    let is_usual = parameters <= 2 && !sample.intervals().is_empty();
    is_usual || n >= PER_PARAMETER * parameters as f64
}
