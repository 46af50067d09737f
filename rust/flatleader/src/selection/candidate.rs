//! What can win a selection.

use std::borrow::Cow;

use super::Profile;
use crate::error::{Error, Result};
use crate::family::Outcomes;
use crate::model::Model;

/// Something that can win a selection.
#[derive(Clone, Debug, PartialEq)]
pub enum Candidate {
    /// A model, which forecasts each outcome.
    Model(Model),
    /// A model of the symbols 0, 1, …, which the column writes as other numbers.
    Coded {
        /// The model.
        model: Model,
        /// Each number in rising order, with the symbol that it stands for.
        symbols: Vec<(f64, u32)>,
    },
    /// The categorical family on the distinct values, if the [`Profile`] has tallied them. It pays
    /// for stating them if they are whole numbers.
    Categorical,
    /// The binomial family with up to 20 trials, whose number counts as a second parameter.
    Binomial,
}

impl Candidate {
    pub(super) fn model(&self) -> Option<&Model> {
        match self {
            Self::Model(model) | Self::Coded { model, .. } => Some(model),
            _ => None,
        }
    }

    pub(super) fn is_density(&self) -> bool {
        self.model().is_some_and(Model::is_density)
    }

    /// `values`, whose profile this is, as outcomes of the model.
    pub(super) fn outcomes<'a>(
        &self,
        values: &'a [f64],
        profile: &Profile,
    ) -> Result<Cow<'a, [f64]>> {
        match self {
            Self::Coded { symbols, .. } => decode(values, symbols).map(Cow::Owned),
            Self::Model(model) => check_support(model, values, profile).map(|()| values.into()),
            _ => Ok(values.into()),
        }
    }
}

impl Model {
    pub(super) fn is_density(&self) -> bool {
        self.description().outcomes == Outcomes::Continuous
    }
}

fn decode(values: &[f64], symbols: &[(f64, u32)]) -> Result<Vec<f64>> {
    let symbol = |(row, &x): (usize, &f64)| match symbols
        .get(symbols.partition_point(|&(number, _)| number < x))
    {
        Some(&(number, symbol)) if number == x => Ok(f64::from(symbol)),
        _ if x.is_nan() => Ok(x),
        _ => Err(Error::value(&[x], "is not among the categories".into(), true).at_row(|_| row)),
    };
    values.iter().enumerate().map(symbol).collect()
}

/// Finds the first value outside the support, where the profile hints at one. That spares the
/// scoring of all the values before it.
fn check_support(model: &Model, values: &[f64], profile: &Profile) -> Result<()> {
    let about = model.description();
    let is_outside = |x: f64| !x.is_nan() && !model.coder.supports(&[x]);
    let is_suspect = about.width == 1
        && (is_outside(profile.min)
            || is_outside(profile.max)
            || !(profile.is_whole || model.is_density()));
    match is_suspect.then(|| values.iter().position(|&x| is_outside(x))).flatten() {
        Some(row) => Err(about.outside_support(&values[row..=row]).at_row(|_| row)),
        None => Ok(()),
    }
}
