//! Saved state: versioned JSON that resumes to the very bits of not having stopped.

use std::hash::Hash;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::data::key::Key;
use crate::engine::model::Model;
use crate::error::{Error, Result};
use crate::store::document::{Contents, Kind, Saved, read, write};
use crate::store::{Continuation, Keyed, Predictor, Summary};
use crate::tasks::monitor::{self, Monitor};
use crate::tasks::select::{self, Selector};

/// State that can be saved as JSON. Reading trusts nothing in the text.
///
/// ```
/// use flatleader::{Checkpoint, Model, Predictor, family::Poisson};
///
/// let mut predictor = Model::new(Poisson).predictor();
/// predictor.extend(&[3, 1, 4])?;
/// assert_eq!(Predictor::from_json(&predictor.to_json()?)?, predictor);
/// # Ok::<(), flatleader::Error>(())
/// ```
pub trait Checkpoint: Sized {
    /// The state as JSON. This fails only if a key cannot be serialised.
    fn to_json(&self) -> Result<String>;

    /// Reads saved state. A `model` must be the one that was saved. Without one, the family must
    /// be one of this crate's.
    fn from_json_with(text: &str, model: Option<&Model>) -> Result<Self>;

    /// Reads the saved state of one of this crate's families.
    fn from_json(text: &str) -> Result<Self> {
        Self::from_json_with(text, None)
    }
}

/// A saved predictor, for a reader that does not know whether it has keys.
#[derive(Clone, Debug, PartialEq)]
pub enum AnyPredictor<K = Key> {
    /// One series.
    Single(Predictor),
    /// One series for each key.
    Keyed(Keyed<K>),
}

impl<K: Hash + Eq + Serialize + DeserializeOwned> Checkpoint for AnyPredictor<K> {
    fn to_json(&self) -> Result<String> {
        match self {
            Self::Single(predictor) => predictor.to_json(),
            Self::Keyed(keyed) => keyed.to_json(),
        }
    }

    fn from_json_with(text: &str, model: Option<&Model>) -> Result<Self> {
        let Contents { series, .. } = read(text, Kind::Predictor, model, Model::from_spec)?;
        Ok(match series.index {
            Some(_) => Self::Keyed(Keyed(series)),
            None => Self::Single(Predictor { model: series.bank.model, state: series.bank.states }),
        })
    }
}

impl Checkpoint for Predictor {
    fn to_json(&self) -> Result<String> {
        write::<Key, _>(Kind::Predictor, &self.clone().into(), &[])
    }

    fn from_json_with(text: &str, model: Option<&Model>) -> Result<Self> {
        match AnyPredictor::<Key>::from_json_with(text, model)? {
            AnyPredictor::Single(predictor) => Ok(predictor),
            AnyPredictor::Keyed(_) => Err(Error::State("it has keys".into())),
        }
    }
}

impl<K: Hash + Eq + Serialize + DeserializeOwned> Checkpoint for Keyed<K> {
    fn to_json(&self) -> Result<String> {
        write(Kind::Predictor, &self.0, &[])
    }

    fn from_json_with(text: &str, model: Option<&Model>) -> Result<Self> {
        match AnyPredictor::from_json_with(text, model)? {
            AnyPredictor::Keyed(keyed) => Ok(keyed),
            AnyPredictor::Single(_) => Err(Error::State("it has no keys".into())),
        }
    }
}

impl<K: Hash + Eq + Serialize + DeserializeOwned> Checkpoint for Summary<K> {
    fn to_json(&self) -> Result<String> {
        write(Kind::Summary, &self.0, &[])
    }

    fn from_json_with(text: &str, model: Option<&Model>) -> Result<Self> {
        read(text, Kind::Summary, model, Model::from_spec).map(|contents| Self(contents.series))
    }
}

impl<K: Hash + Eq + Serialize + DeserializeOwned> Checkpoint for Continuation<K> {
    fn to_json(&self) -> Result<String> {
        write(Kind::Continuation, &self.series, &self.origins)
    }

    fn from_json_with(text: &str, model: Option<&Model>) -> Result<Self> {
        let Contents { series, origins } = read(text, Kind::Continuation, model, Model::from_spec)?;
        Ok(Self { series, origins })
    }
}

impl<K: Hash + Eq + Serialize + DeserializeOwned> Checkpoint for Monitor<K> {
    fn to_json(&self) -> Result<String> {
        write(Kind::Monitor, &self.store, &self.origins())
    }

    fn from_json_with(text: &str, model: Option<&Model>) -> Result<Self> {
        Self::holding(read(text, Kind::Monitor, model, monitor::model)?)
    }
}

impl<K: Hash + Eq + Serialize + DeserializeOwned> Checkpoint for Selector<K> {
    fn to_json(&self) -> Result<String> {
        write(Kind::Selector, &self.store, &[self.unscored as u64, self.rows as u64])
    }

    /// A selector has no one model: for families of your own, use [`Selector::restore`].
    fn from_json_with(text: &str, model: Option<&Model>) -> Result<Self> {
        if model.is_some() {
            return Err(Error::argument("a selector has several models: use `Selector::restore`"));
        }
        let saved = Saved::parse(text, Kind::Selector)?;
        let fresh = Self::of(saved.build(|spec| select::from_spec(spec, Model::from_spec))?);
        fresh.holding(saved.contents(fresh.store.bank.model.clone())?)
    }
}
