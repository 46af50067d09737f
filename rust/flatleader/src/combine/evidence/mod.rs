//! The models behind [tests and bounds that stay valid under peeking](crate::evidence).

mod bounds;
mod flat;
mod histograms;
mod ratio;
mod reshape;
mod rivals;
mod running;

use std::ops::RangeInclusive;
use std::sync::Arc;

use serde_json::json;

use self::bounds::Bounds;
use self::ratio::Ratio;
pub(crate) use self::ratio::p_value;
use self::running::{Arms, Betting, Rate, Student, tracked};
use super::fixed_share::FixedShare;
use crate::data::design::Design;
use crate::engine::model::{Build, Model};
use crate::error::{Error, Result, show};
use crate::family::{Description, Family, Normal};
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
    let (mut family, rivals) = (family.clone(), FixedShare::new(members)?);
    if let Some(cautious) = family.hindsight()?.cautious() {
        family.forecaster = cautious;
    }
    let ratio = Ratio { about, family, rivals, bounds: None, has_panel: using.is_none() };
    Ok(Model::of(Arc::new(ratio), Options::default()))
}

impl Model {
    /// Bounds on the mean of this one-parameter family's statistic, or of the normal family, which
    /// all hold at once with probability `level`. With exposure or trials they bound the rate.
    ///
    /// They are the result's [outputs](crate::Outputs::with) `lower` and `upper`, and the latest
    /// are its parameters.
    pub fn confidence_sequence(&self, level: f64) -> Result<Self> {
        let threshold = threshold(level)?;
        let about = described_as("confidence_sequence", self)
            .argument("family", json!(self.spec()))
            .argument("level", level);
        if let Some(rate) = Rate::of(self, threshold)? {
            return Ok(tracked(about, rate));
        }
        rivals::check_comparable(self, self)?;
        if self.description().name == Normal.describe().name
            && self.description().arguments.is_empty()
        {
            if self.spec().options != Options::default() {
                return Err(Error::argument(
                    "the bounds for a normal of unknown spread make no forecasts, so they take no \
                     half_life, strategy, start or warmup",
                ));
            }
            return Ok(tracked(about, Student { threshold }));
        }
        let (family, rivals) = (self.clone(), FixedShare::new(vec![rivals::plain(self.clone())])?);
        let bounds = Some(Bounds::new(self, threshold)?);
        let ratio = Ratio { about, family, rivals, bounds, has_panel: false };
        Ok(Self::of(Arc::new(ratio), Options::default()))
    }

    /// As [`confidence_sequence`](Self::confidence_sequence), for any outcomes within `bounds`.
    pub fn confidence_sequence_within(bounds: RangeInclusive<f64>, level: f64) -> Result<Self> {
        let bounds: [f64; 2] = bounds.into_inner().into();
        let betting = Betting::new(bounds, threshold(level)?)?;
        let about = described_as("confidence_sequence", &Self::new(Normal));
        Ok(tracked(about.argument("bounds", bounds).argument("level", level), betting))
    }

    /// The model of a [`Comparison`](crate::Comparison). Its rows need an
    /// [`Input::Arm`](crate::Input::Arm), and the trials or exposure that `design` names.
    ///
    /// Its outputs are `difference`, `lower`, `upper` and `log_e`. Its parameters are the latest of
    /// those, `p_value`, and the arms' `size_0`, `size_1`, `mean_0` and `mean_1`.
    pub fn comparison(family: Option<&Self>, level: f64, design: &Design) -> Result<Self> {
        comparison(family, level, design, false)
    }
}

/// See [`Model::comparison`]. If it `is_reversed`, the arm with the code 1 is the first.
pub(crate) fn comparison(
    family: Option<&Model>,
    level: f64,
    design: &Design,
    is_reversed: bool,
) -> Result<Model> {
    let arms = Arms::new(family, design, is_reversed, threshold(level)?)?;
    let mut about = described_as("comparison", &Model::new(Normal))
        .argument("family", json!(family.map(Model::spec)))
        .argument("level", level);
    if !design.is_empty() {
        about = about.argument(Design::ARGUMENT, json!(design));
    }
    Ok(tracked(about, arms))
}

/// log(1/α).
fn threshold(level: f64) -> Result<f64> {
    let outside =
        || Error::argument(format!("level must lie between 0 and 1, not {}", show(level)));
    (level > 0.0 && level < 1.0).then(|| -(-level).ln_1p()).ok_or_else(outside)
}

fn described_as(name: &'static str, family: &Model) -> Description {
    let (arguments, fixed) = Default::default();
    Description { name, arguments, fixed, ..family.description().clone() }
}
