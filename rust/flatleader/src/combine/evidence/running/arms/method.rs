//! Which test a comparison makes, and the rows that it accepts.

use crate::combine::evidence::running::rate::size_at;
use crate::data::design::Design;
use crate::data::rows::{Chunk, Input};
use crate::engine::model::Model;
use crate::error::{Error, Result};
use crate::family::{NmlForm, Space};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Method {
    /// Conversions while every outcome is 0 or 1, and from then on measurements.
    Automatic,
    /// Successes out of this many trials, unless each row has its own.
    Binomial(f64),
    Poisson,
    KnownSd(f64),
    Student,
}

pub(super) struct Outcomes {
    pub method: Method,
    /// It checks the outcomes, unless they have a size.
    family: Option<Model>,
    /// The input that holds each row's trials or exposure.
    pub size: Option<Input>,
}

impl Outcomes {
    pub fn new(family: Option<&Model>, design: &Design) -> Result<Self> {
        let mut method = Method::Automatic;
        if let Some(family) = family {
            let about = family.description();
            let has_mean =
                about.check_ordered().is_ok() && !about.space.any(&|part| *part == Space::Circle);
            if !has_mean || about.parameters == 0 {
                let reason =
                    if has_mean { "a fixed member has no" } else { "its outcomes have no one" };
                return Err(Error::argument(format!(
                    "cannot compare by {}: {reason} mean to learn",
                    about.name
                )));
            }
            family.predicting()?;
            method = match family.forecaster.hindsight().and_then(|own| own.nml()) {
                Some(NmlForm::Binomial { trials }) => Method::Binomial(trials),
                Some(NmlForm::Poisson) => Method::Poisson,
                Some(NmlForm::Normal { sd }) => Method::KnownSd(sd),
                _ if about.name == "binomial" => Method::Binomial(1.0),
                _ => Method::Student,
            };
        }
        let needs_trials = family.is_some_and(|own| own.forecaster.takes(Input::Trials));
        let (method, size) = match (method, design) {
            (Method::Binomial(_), design) if design.is_empty() && needs_trials => {
                (method, Some(Input::Trials))
            }
            (_, design) if design.is_empty() => (method, None),
            (
                Method::Automatic | Method::Binomial(_),
                Design { exposure: false, covariates: None, .. },
            ) => (Method::Binomial(1.0), Some(Input::Trials)),
            (
                Method::Automatic | Method::Poisson,
                Design { trials: false, covariates: None, .. },
            ) => (Method::Poisson, Some(Input::Exposure)),
            _ => {
                return Err(Error::argument(
                    "a comparison takes trials for binomial counts, or exposure for Poisson counts",
                ));
            }
        };
        Ok(Self { method, family: family.filter(|_| size.is_none()).cloned(), size })
    }

    /// Whether every finite number is an outcome, of size 1.
    pub fn are_any(&self) -> bool {
        self.family.is_none() && self.size.is_none()
    }

    /// The size of the row with this outcome.
    #[inline(always)]
    pub fn size_of(&self, x: f64, chunk: &Chunk<'_>, row: usize) -> Result<f64> {
        let Some(input) = self.size else {
            return match &self.family {
                Some(family) if !family.predicting()?.supports(&[x]) => {
                    Err(family.description().outside_support(&[x]))
                }
                _ => Ok(if let Method::Binomial(trials) = self.method { trials } else { 1.0 }),
            };
        };
        size_at(input, chunk, row)
    }
}
