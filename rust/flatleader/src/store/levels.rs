//! A regression goes on when a covariate shows a label for the first time.

use super::{Bank, Keyed, Predictor};
use crate::data::design::Design;
use crate::engine::model::Model;
use crate::error::{Error, Result};

impl Bank {
    /// These series under `model`, which is theirs with more levels.
    fn with_levels(&self, model: Model) -> Result<Self> {
        let (narrow, name) = (self.model.plain(), model.description().name);
        let refusal = || {
            Error::argument(format!(
                "a covariate has a new label, but {name} keeps the levels of its first rows: \
                 declare them all at the start, as a categorical type does"
            ))
        };
        let [own, earlier] = [&model, narrow].map(|model| Design::of(&model.spec().arguments));
        let bare = |model: &Model| {
            let mut spec = model.spec().clone();
            spec.arguments.remove(Design::ARGUMENT);
            spec
        };
        let is_alike = bare(&model) == bare(narrow);
        let places = own?.places_of(&earlier?).filter(|_| is_alike).ok_or_else(refusal)?;
        let (old_len, new_len) = (narrow.forecaster.state_len(), model.forecaster.state_len());
        let watched = self.model.watching.as_ref().and_then(|_| model.watched(true));
        let mut wide = Self::new(watched.unwrap_or_else(|| model.clone()));
        wide.states = wide.copies(None, self.len())?;
        let mut own = vec![0.0; new_len];
        for (series, new) in wide.states.chunks_mut(wide.model.forecaster.state_len()).enumerate() {
            let old = self.state(series).unwrap_or_default();
            model
                .forecaster
                .widen(&old[..old_len], &places, &mut own)
                .then_some(())
                .ok_or_else(refusal)?;
            wide.model.forecaster.adopt(&own, new);
            // The judge of a watched series follows the model, and has the same layout.
            if wide.model.watching.is_some() {
                new[new_len..2 * new_len].fill(0.0);
                model.forecaster.widen(
                    &old[old_len..2 * old_len],
                    &places,
                    &mut new[new_len..2 * new_len],
                );
            }
        }
        Ok(wide)
    }
}

impl Predictor {
    /// This series under `model`, which is its own with further [levels](crate::Covariate::levels)
    /// after the known ones. It goes on as if they had been declared from the start.
    pub fn with_levels(&self, model: Model) -> Result<Self> {
        let Bank { model, states } =
            Bank { model: self.model.clone(), states: self.state.clone() }.with_levels(model)?;
        Ok(Self { model, state: states })
    }
}

impl<K: Clone> Keyed<K> {
    /// As [`Predictor::with_levels`], for every key.
    pub fn with_levels(&self, model: Model) -> Result<Self> {
        Ok(Self(super::Store {
            index: self.0.index.clone(),
            bank: self.0.bank.with_levels(model)?,
        }))
    }
}
