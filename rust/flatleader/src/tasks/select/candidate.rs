//! What can win a selection.

use serde_json::json;

use crate::engine::model::{Model, Spec};
use crate::fit::Form;

/// Something that can win a selection.
#[derive(Clone, Debug, PartialEq)]
pub enum Candidate {
    /// A model, which forecasts each outcome. One that has labels reads those, not their codes.
    Model(Model),
    /// The categorical family on the distinct values, if they are few enough to have been counted.
    /// It pays for stating them if they are whole numbers.
    Categorical,
    /// The binomial family, whose number of trials counts as a second parameter.
    Binomial,
    /// A family that is fitted from the sketch.
    Fitted(Form),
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
            Self::Fitted(form) => form.name(),
            Self::Refused(spec, _) => &spec.family,
        }
    }

    pub(super) fn spec(&self) -> Spec {
        match self {
            Self::Model(model) => model.spec().clone(),
            Self::Refused(spec, _) => spec.clone(),
            Self::Fitted(form) => {
                let arguments = [("form".to_owned(), json!(form))].into_iter().collect();
                Spec { family: "refitted".into(), arguments, ..Spec::default() }
            }
            _ => Spec { family: self.name().into(), ..Spec::default() },
        }
    }

    /// The family as one that can be fitted from the sketch, if it is one.
    pub(super) fn form(&self) -> Option<Form> {
        match self {
            Self::Fitted(form) => Some(form.clone()),
            Self::Binomial => self.name().parse().ok(),
            Self::Model(model) => {
                let mut known = model.description().arguments.iter().filter(|(_, x)| !x.is_null());
                let form: Form = self.name().parse().ok()?;
                known.try_fold(form, |form, (name, value)| form.knowing(name, value.as_f64()?))
            }
            Self::Categorical | Self::Refused(..) => None,
        }
    }

    pub(super) fn model(&self) -> Option<&Model> {
        if let Self::Model(model) = self { Some(model) } else { None }
    }

    pub(super) fn is_density(&self) -> bool {
        match self {
            Self::Fitted(form) => !form.is_mass(),
            _ => self.model().is_some_and(|model| model.description().is_density()),
        }
    }
}
