//! The changes of one series, or of each group.

use flatleader::changes::{Partition, Segmenter};
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::call::over_column;
use crate::errors::OrRaise;
use crate::keyed::Groups;
use crate::model::Model;
use crate::results::named;

/// The partitions of all the series end to end, as columns by name. `seasons` is a JSON list.
#[pyfunction]
pub fn changes<'py>(
    values: &Bound<'py, PyAny>,
    family: Option<&Model>,
    seasons: &str,
    groups: Option<&Groups>,
    threads: usize,
) -> PyResult<Bound<'py, PyDict>> {
    let seasons: Vec<_> =
        serde_json::from_str(seasons).map_err(flatleader::Error::argument).or_raise()?;
    let within = family.map(|family| Segmenter::within(family.0.clone())).transpose().or_raise()?;
    let segmenter = within.unwrap_or_default().with_seasons(seasons);
    let found = over_column(values, threads, |rows, run| match groups {
        Some(groups) => segmenter.partitions(rows, &groups.0, run),
        None => segmenter.partition(rows, run).map(|only| vec![only]),
    })?;
    columns(values.py(), &found)
}

fn columns<'py>(py: Python<'py>, found: &[Partition]) -> PyResult<Bound<'py, PyDict>> {
    let columns = PyDict::new(py);
    let whole = |name, numbers: &mut dyn Iterator<Item = usize>| {
        columns.set_item(name, PyArray1::from_iter(py, numbers.map(|number| number as i64)))
    };
    let changes = || found.iter().flat_map(|partition| &partition.changes);
    let segments = || found.iter().flat_map(|partition| &partition.segments);
    whole("segments", &mut found.iter().map(|partition| partition.segments.len()))?;
    whole("wanders", &mut found.iter().map(|partition| partition.wanders.into()))?;
    whole("outliers", &mut found.iter().flat_map(|partition| &partition.outliers).copied())?;
    whole("row", &mut changes().map(|change| change.row))?;
    whole("earliest", &mut changes().map(|change| *change.plausible.start()))?;
    whole("latest", &mut changes().map(|change| *change.plausible.end()))?;
    columns.set_item("evidence", PyArray1::from_iter(py, changes().map(|own| own.evidence)))?;
    whole("first", &mut segments().map(|segment| *segment.rows.start()))?;
    whole("last", &mut segments().map(|segment| *segment.rows.end()))?;
    whole("n", &mut segments().map(|segment| segment.n))?;
    let heights = segments().flat_map(|segment| segment.line.unwrap_or([f64::NAN; 2]));
    columns.set_item("lines", PyArray1::from_iter(py, heights))?;
    let parameters = segments().map(|segment| named(py, segment.parameters.clone()));
    columns.set_item("params", parameters.collect::<PyResult<Vec<_>>>()?)?;
    let seasons = found.iter().map(|own| own.seasons.iter().map(ToString::to_string).collect());
    columns.set_item("seasons", seasons.collect::<Vec<Vec<_>>>())?;
    Ok(columns)
}
