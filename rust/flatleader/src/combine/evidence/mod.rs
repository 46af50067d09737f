//! The models behind [tests and bounds that stay valid under peeking](crate::evidence).

mod bounds;
mod flat;
mod ratio;
mod reshape;
mod rivals;

use std::sync::Arc;

use serde_json::json;

use self::bounds::Bounds;
use self::ratio::Ratio;
pub(crate) use self::ratio::p_value;
use super::fixed_share::FixedShare;
use crate::engine::model::{Build, Model};
use crate::error::Result;
use crate::family::Description;
use crate::method::options::Options;

/// See [`Model::evidence`].
pub(crate) fn test(family: &Model, using: Option<&Model>, build: Build) -> Result<Model> {
    let members = match using {
        Some(using) => {
            rivals::check_comparable(family, using)?;
            vec![rivals::plain(using.clone())]
        }
        None => rivals::against(family, build)?,
    };
    let about = described_as("evidence", family)
        .argument("against", json!(family.spec()))
        .argument("using", json!(using.map(Model::spec)));
    let (family, rivals) = (family.clone(), FixedShare::new(members)?);
    let ratio = Ratio { about, family, rivals, bounds: None, has_panel: using.is_none() };
    Ok(Model::of(Arc::new(ratio), Options::default()))
}

impl Model {
    /// Bounds on the mean of this one-parameter family's statistic, which all hold at once with
    /// probability `level`.
    ///
    /// They are the result's [outputs](crate::Outputs::with) `lower` and `upper`, and the latest
    /// are its parameters.
    pub fn confidence_sequence(&self, level: f64) -> Result<Self> {
        rivals::check_comparable(self, self)?;
        let about = described_as("confidence_sequence", self)
            .argument("family", json!(self.spec()))
            .argument("level", level);
        let (family, rivals) = (self.clone(), FixedShare::new(vec![rivals::plain(self.clone())])?);
        let bounds = Some(Bounds::new(self, level)?);
        Ok(Self::of(
            Arc::new(Ratio { about, family, rivals, bounds, has_panel: false }),
            Options::default(),
        ))
    }
}

fn described_as(name: &'static str, family: &Model) -> Description {
    Description { name, arguments: Default::default(), ..family.description().clone() }
}
