//! Whole series, with no state to keep.

use pyo3::prelude::*;

use crate::call::{OutputArrays, outputs, over_column};
use crate::keyed::Groups;
use crate::model::Model;

/// Writes the per-row results of a fresh series, or of one for each group.
#[pyfunction]
pub fn feed(
    model: &Model,
    values: &Bound<'_, PyAny>,
    groups: Option<&Groups>,
    threads: usize,
    mut arrays: OutputArrays<'_>,
) -> PyResult<()> {
    let (groups, outputs) = (groups.map(|groups| &groups.0), outputs(&mut arrays));
    over_column(values, threads, |rows, run| model.0.feed(rows, groups, outputs, run))
}
