//! What the state of a series is made of.

use std::fmt::Debug;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::checksum::Checksum;
use crate::data::buffer::zeros;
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
}

impl Cell for f64 {
    fn defaults(len: usize) -> Result<Vec<Self>> {
        zeros(len)
    }

    fn add_to(cells: &[Self], checksum: &mut Checksum) -> serde_json::Result<()> {
        checksum.add_floats(cells);
        Ok(())
    }
}
