//! The arguments of a [`Spec`], in their types.

use serde::Deserialize;
use serde_json::Value;

use crate::engine::model::Spec;
use crate::error::{Error, Result};
use crate::family::Categorical;

pub(super) fn has(spec: &Spec, name: &str) -> bool {
    spec.arguments.get(name).is_some_and(|value| !value.is_null())
}

pub(super) fn get<'a, T: Deserialize<'a>>(spec: &'a Spec, name: &str) -> Result<T> {
    let family = &spec.family;
    let value = spec
        .arguments
        .get(name)
        .ok_or_else(|| Error::argument(format!("{family} needs {name}")))?;
    // A count may come as a float, such as a column's maximum.
    let count =
        value.as_f64().filter(|number| number.fract() == 0.0 && (0.0..9e15).contains(number));
    let as_count = || T::deserialize(Value::from(count? as u64)).ok();
    T::deserialize(value).or_else(|error| {
        as_count().ok_or_else(|| match value {
            Value::Array(_) | Value::Object(_) => {
                Error::argument(format!("{name} of {family}: {error}"))
            }
            _ => Error::argument(format!("{name} of {family} cannot be {value}")),
        })
    })
}

pub(super) fn categorical(spec: &Spec) -> Result<Categorical> {
    match spec.arguments.get("categories").and_then(|list| list.as_array()) {
        Some(labels) => Categorical::labelled(labels.clone()),
        None => Categorical::new(get(spec, "categories")?),
    }
}
