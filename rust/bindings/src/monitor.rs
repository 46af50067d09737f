//! The monitor of one column, and its incidents as columns.

use flatleader::Checkpoint;
use flatleader::keyed::Key;
use flatleader::monitor::Incident;
use numpy::{Element, PyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::call::{OutputArrays, outputs, over_column};
use crate::errors::OrRaise;
use crate::guarded::Guarded;
use crate::keyed::{Grouped, by};
use crate::keys::{key, objects};

fn column<T: Element>(
    table: &Bound<'_, PyDict>,
    name: &str,
    values: impl Iterator<Item = T>,
) -> PyResult<()> {
    table.set_item(name, PyArray1::from_iter(table.py(), values))
}

fn columns<'py>(py: Python<'py>, incidents: &[Incident<Key>]) -> PyResult<Bound<'py, PyDict>> {
    let table = PyDict::new(py);
    if incidents.is_empty() {
        return Ok(table);
    }
    let each = || incidents.iter();
    let keys: Vec<Key> = each().filter_map(|one| one.key.clone()).collect();
    table.set_item("key", objects(py, &keys)?)?;
    table.set_item("kind", each().map(|one| one.kind.name()).collect::<Vec<_>>())?;
    column(&table, "is_new", each().map(|one| one.is_new))?;
    column(&table, "row", each().map(|one| one.row as i64))?;
    column(&table, "start_row", each().map(|one| one.start as i64))?;
    column(&table, "end_row", each().map(|one| one.end as i64))?;
    column(&table, "time", each().map(|one| one.time.unwrap_or(f64::NAN)))?;
    column(&table, "start", each().map(|one| one.start_time.unwrap_or(f64::NAN)))?;
    column(&table, "end", each().map(|one| one.end_time.unwrap_or(f64::NAN)))?;
    column(&table, "expected", each().map(|one| one.expected))?;
    column(&table, "seen", each().map(|one| one.seen))?;
    column(&table, "severity", each().map(|one| one.severity))?;
    Ok(table)
}

/// A row's position in the stream, its five outputs, and its incidents if it has any.
type Step<'py> = (u64, f64, f64, f64, f64, f64, Option<Bound<'py, PyDict>>);

#[pyclass(frozen, module = "flatleader._native")]
pub struct Monitor(Guarded<flatleader::Monitor>);

#[pymethods]
impl Monitor {
    /// From the JSON of its `Settings`.
    #[new]
    fn new(settings: &str, is_keyed: bool, first_row: u64) -> PyResult<Self> {
        let settings = serde_json::from_str(settings).map_err(flatleader::Error::argument);
        let build = if is_keyed { flatleader::Monitor::keyed } else { flatleader::Monitor::new };
        let mut monitor = settings.and_then(build).or_raise()?;
        monitor.number_from(first_row);
        Ok(Self(Guarded::new(monitor)))
    }

    /// The incidents' columns by name, or none if there is no incident.
    fn feed<'py>(
        &self,
        values: &Bound<'py, PyAny>,
        threads: usize,
        mut arrays: OutputArrays<'_>,
        grouped: Option<Grouped<'_>>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (by, outputs) = (grouped.as_ref().map(by), outputs(&mut arrays));
        let incidents = self.0.with(values.py(), |monitor| {
            over_column(values, threads, |rows, run| monitor.feed(by.as_ref(), rows, outputs, run))
        })?;
        columns(values.py(), &incidents)
    }

    fn step<'py>(
        &self,
        py: Python<'py>,
        x: f64,
        by: Option<&Bound<'py, PyAny>>,
        time: Option<(f64, f64)>,
    ) -> PyResult<Step<'py>> {
        let by = by.map(key).transpose()?;
        let (row, ([alert, expected, lower, upper, tail], incidents)) =
            self.0.with(py, |monitor| {
                Ok((monitor.rows(), monitor.step(by.as_ref(), x, time.map(Into::into)).or_raise()?))
            })?;
        let found = (!incidents.is_empty()).then(|| columns(py, &incidents)).transpose()?;
        Ok((row, alert, expected, lower, upper, tail, found))
    }

    fn advance<'py>(&self, py: Python<'py>, now: f64) -> PyResult<Bound<'py, PyDict>> {
        columns(py, &self.0.with(py, |monitor| Ok(monitor.advance(now)))?)
    }

    #[getter]
    fn rows(&self, py: Python<'_>) -> PyResult<u64> {
        self.0.with(py, |monitor| Ok(monitor.rows()))
    }

    #[getter]
    fn skipped(&self, py: Python<'_>) -> PyResult<u64> {
        self.0.with(py, |monitor| Ok(monitor.skipped()))
    }

    #[getter]
    fn state_bytes(&self, py: Python<'_>) -> PyResult<usize> {
        self.0.with(py, |monitor| Ok(monitor.state_bytes()))
    }

    #[getter]
    fn key_count(&self, py: Python<'_>) -> PyResult<Option<usize>> {
        self.0.with(py, |monitor| Ok(monitor.keys().map(<[Key]>::len)))
    }

    #[getter]
    fn has_labels(&self, py: Python<'_>) -> PyResult<bool> {
        self.0.with(py, |monitor| Ok(monitor.has_labels()))
    }

    fn keys_as_json(&self, py: Python<'_>) -> PyResult<String> {
        self.0.with(py, |monitor| {
            Ok(serde_json::json!(monitor.keys().unwrap_or_default()).to_string())
        })
    }

    fn labels(&self, py: Python<'_>) -> PyResult<Vec<f64>> {
        self.0.with(py, |monitor| Ok(monitor.labels().collect()))
    }

    fn copy(&self, py: Python<'_>) -> PyResult<Self> {
        self.0.with(py, |monitor| Ok(Self(Guarded::new(monitor.clone()))))
    }

    fn to_json(&self, py: Python<'_>) -> PyResult<String> {
        self.0.with(py, |monitor| py.detach(|| monitor.to_json()).or_raise())
    }

    #[staticmethod]
    fn from_json(py: Python<'_>, text: &str) -> PyResult<Self> {
        Ok(Self(Guarded::new(py.detach(|| flatleader::Monitor::from_json(text)).or_raise()?)))
    }
}
