//! What can win a selection.

use crate::engine::model::{Model, Spec};

/// Something that can win a selection.
#[derive(Clone, Debug, PartialEq)]
pub enum Candidate {
    /// A model, which forecasts each outcome. One that has labels reads those, not their codes.
    Model(Model),
    /// The categorical family on the distinct values, if they are few enough to have been counted.
    /// It pays for stating them if they are whole numbers.
    Categorical,
    /// The binomial family with up to 20 trials, whose number counts as a second parameter.
    Binomial,
    /// A family that cannot take the selection's options, and why.
    Refused(Spec, String),
}

impl Candidate {
    /// The name of its family.
    pub fn name(&self) -> &str {
        match self {
            Self::Model(model) => model.description().name,
            Self::Categorical => "categorical",
            Self::Binomial => "binomial",
            Self::Refused(spec, _) => &spec.family,
        }
    }

    pub(super) fn spec(&self) -> Spec {
        match self {
            Self::Model(model) => model.spec().clone(),
            Self::Refused(spec, _) => spec.clone(),
            _ => Spec { family: self.name().into(), ..Spec::default() },
        }
    }

    pub(super) fn model(&self) -> Option<&Model> {
        if let Self::Model(model) = self { Some(model) } else { None }
    }

    pub(super) fn is_density(&self) -> bool {
        self.model().is_some_and(|model| model.description().is_density())
    }
}
