//! Which inputs a model takes with each row.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::rows::Input;
use crate::error::{Error, Result};

/// The exposure, trials and covariates of a model. A [`Spec`](crate::Spec) holds it as the argument
/// `inputs`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Design {
    /// Whether each count has an [`Input::Exposure`].
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub exposure: bool,
    /// Whether each count has its own [`Input::Trials`].
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub trials: bool,
    /// The [`Input::Covariates`] of a regression. The intercept is implied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub covariates: Option<Covariates>,
    /// What each row's [`Input::Time`] is, for the adaptive model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<Timing>,
}

/// What kind of times the rows have.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Timing {
    /// Whether they have a place in the day, the week and the year.
    pub calendar: bool,
    /// How they were written, which saved state keeps for whoever reads the data.
    pub kind: Option<String>,
    /// The name of their time zone, which is kept likewise.
    pub zone: Option<String>,
}

/// The columns of a regression.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Covariates {
    /// This many numbers.
    Count(usize),
    /// Columns with names, which saved state keeps for whoever reads the data.
    Named(Vec<Covariate>),
}

/// A named column: one number, or an indicator for each of its `levels` but the first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Covariate {
    /// Its name.
    pub name: String,
    /// Its labels, if it holds labels.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub levels: Option<Vec<Value>>,
}

impl Covariate {
    /// The numbers that stand for it in a row.
    pub fn width(&self) -> usize {
        self.levels.as_ref().map_or(1, |levels| levels.len().saturating_sub(1))
    }
}

impl Design {
    /// The name of the argument that holds a design.
    pub const ARGUMENT: &'static str = "inputs";
    /// The most covariates, indicators included.
    pub const MOST_COVARIATES: usize = 500;

    /// A regression on this many numbers.
    pub fn covariates(count: usize) -> Self {
        Self { covariates: Some(Covariates::Count(count)), ..Self::default() }
    }

    /// The design among a model's arguments, which is empty if they have none.
    pub fn of(arguments: &Map<String, Value>) -> Result<Self> {
        let Some(value) = arguments.get(Self::ARGUMENT) else { return Ok(Self::default()) };
        let design = Self::deserialize(value).map_err(Error::argument)?;
        let (width, most) = (design.width(), Self::MOST_COVARIATES);
        if width <= most {
            return Ok(design);
        }
        let widest = match &design.covariates {
            Some(Covariates::Named(all)) => all.iter().max_by_key(|one| one.width()),
            _ => None,
        };
        let cause = widest.filter(|one| one.width() > 1).map_or(String::new(), |one| {
            format!(": {:?} has {} levels, so consider it as the key", one.name, one.width() + 1)
        });
        Err(Error::argument(format!(
            "covariates are limited to {most} columns, not {width}{cause}"
        )))
    }

    /// Whether it has no exposure, trials or covariates.
    pub fn is_empty(&self) -> bool {
        !self.exposure && !self.trials && self.covariates.is_none()
    }

    /// The numbers in one row of covariates.
    pub fn width(&self) -> usize {
        match &self.covariates {
            Some(Covariates::Count(count)) => *count,
            Some(Covariates::Named(all)) => all.iter().map(Covariate::width).sum(),
            None => 0,
        }
    }

    /// Where each covariate of `earlier` lies here, if this only adds levels to its columns.
    pub(crate) fn places_of(&self, earlier: &Self) -> Option<Vec<usize>> {
        let (Some(Covariates::Named(own)), Some(Covariates::Named(old))) =
            (&self.covariates, &earlier.covariates)
        else {
            return None;
        };
        let (mut places, mut first) = (Vec::new(), 0);
        for (own, old) in own.iter().zip(old) {
            let [levels, known] = [own, old].map(|one| one.levels.as_deref().unwrap_or_default());
            (own.name == old.name && levels.starts_with(known) && own.width() >= old.width())
                .then_some(())?;
            places.extend(first..first + old.width());
            first += own.width();
        }
        (own.len() == old.len()).then_some(places)
    }

    /// Whether rows come with this input.
    pub fn takes(&self, input: Input) -> bool {
        match input {
            Input::Exposure => self.exposure,
            Input::Trials => self.trials,
            Input::Covariates => self.covariates.is_some(),
            _ => false,
        }
    }
}
