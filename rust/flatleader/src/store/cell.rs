//! What the state of a series is made of.

use std::fmt::Debug;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::checksum::Checksum;
use crate::data::buffer::zeros;
use crate::engine::model::Model;
use crate::error::Result;

/// A float, or the whole of a state that grows. A series starts with default cells.
pub trait Cell:
    Clone + Debug + Default + PartialEq + Send + Sync + Serialize + DeserializeOwned
{
    fn defaults(len: usize) -> Result<Vec<Self>> {
        Ok(vec![Self::default(); len])
    }

    fn add_to(cells: &[Self], checksum: &mut Checksum) -> serde_json::Result<()> {
        cells.iter().try_for_each(|cell| checksum.add(cell))
    }

    /// `model` with a second estimate for its tails, unless it needs none.
    fn watched(_model: &Model<Self>, _robust: bool) -> Option<Model<Self>> {
        None
    }
}

impl Cell for f64 {
    fn defaults(len: usize) -> Result<Vec<Self>> {
        zeros(len)
    }

    fn add_to(cells: &[Self], checksum: &mut Checksum) -> serde_json::Result<()> {
        checksum.add_floats(cells);
        Ok(())
    }

    fn watched(model: &Model, robust: bool) -> Option<Model> {
        model.watched(robust)
    }
}
