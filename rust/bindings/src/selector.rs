//! Selection among candidates.

use flatleader::Checkpoint;
use flatleader::keyed::Key;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};

use crate::call::{over_column, over_rows};
use crate::errors::OrRaise;
use crate::findings::{Findings, Leaders};
use crate::guarded::Guarded;
use crate::keyed::{Grouped, by};
use crate::keys::{Keys, objects};
use crate::predictor::Predictor;

/// Ranking a series is worth about this many rows.
const RANKING: usize = 512;

/// Candidates running over a stream. The methods that name no series are about the first.
#[pyclass(frozen, module = "flatleader._native")]
pub struct Selector(Guarded<flatleader::Selector<Key>>);

impl Selector {
    fn copy_of_state(&self, py: Python<'_>) -> PyResult<flatleader::Selector<Key>> {
        self.0.with(py, |selector| Ok(selector.clone()))
    }
}

#[pymethods]
impl Selector {
    /// From the JSON of a `Spec`.
    #[new]
    fn new(spec: &str) -> PyResult<Self> {
        let spec = serde_json::from_str(spec).map_err(flatleader::Error::argument).or_raise()?;
        Ok(Self(Guarded::new(flatleader::Selector::from_spec(spec).or_raise()?)))
    }

    #[getter]
    fn spec(&self, py: Python<'_>) -> PyResult<String> {
        self.0.with(py, |selector| {
            serde_json::to_string(selector.spec()).map_err(flatleader::Error::argument).or_raise()
        })
    }

    #[getter]
    fn width(&self, py: Python<'_>) -> PyResult<usize> {
        self.0.with(py, |selector| Ok(selector.width()))
    }

    fn feed(
        &self,
        values: &Bound<'_, PyAny>,
        threads: usize,
        grouped: Option<Grouped<'_>>,
        is_scored: bool,
    ) -> PyResult<()> {
        let by = grouped.as_ref().map(by);
        self.0.with(values.py(), |selector| {
            over_column(values, threads, |rows, run| {
                if is_scored {
                    selector.feed(by.as_ref(), rows, run)
                } else {
                    selector.summarise(by.as_ref(), rows, run)
                }
            })
        })
    }

    fn merge(&self, py: Python<'_>, later: &Self) -> PyResult<Self> {
        let (mut merged, later) = (self.copy_of_state(py)?, later.copy_of_state(py)?);
        py.detach(|| merged.merge(&later)).or_raise()?;
        Ok(Self(Guarded::new(merged)))
    }

    fn append(&self, py: Python<'_>, later: &Self) -> PyResult<()> {
        let later = later.copy_of_state(py)?;
        self.0.with(py, |selector| py.detach(|| selector.append(&later)).or_raise())
    }

    fn copy(&self, py: Python<'_>) -> PyResult<Self> {
        Ok(Self(Guarded::new(self.copy_of_state(py)?)))
    }

    fn fresh(&self, py: Python<'_>) -> PyResult<Self> {
        self.0.with(py, |selector| Ok(Self(Guarded::new(selector.fresh()))))
    }

    fn subset(&self, py: Python<'_>, keys: &Keys) -> PyResult<Self> {
        self.0.with(py, |selector| Ok(Self(Guarded::new(selector.subset(&keys.0)))))
    }

    fn only(&self, py: Python<'_>, series: usize) -> PyResult<Self> {
        self.0.with(py, |selector| Ok(Self(Guarded::new(selector.only(series).or_raise()?))))
    }

    fn keys<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyList>>> {
        self.0.with(py, |selector| selector.keys().map(|keys| objects(py, keys)).transpose())
    }

    fn find(&self, py: Python<'_>, keys: &Keys) -> PyResult<Vec<usize>> {
        let unknown = || PyKeyError::new_err("no series has this key");
        self.0.with(py, |selector| {
            keys.0.iter().map(|key| selector.find(key).ok_or_else(unknown)).collect()
        })
    }

    /// The number of series.
    #[getter]
    fn count(&self, py: Python<'_>) -> PyResult<usize> {
        self.0.with(py, |selector| Ok(selector.profiles().len()))
    }

    fn labels<'py>(&self, py: Python<'py>) -> PyResult<Option<(Bound<'py, PyList>, Vec<u64>)>> {
        let all = self.0.with(py, |selector| Ok(selector.labels(0).map(<[_]>::to_vec)))?;
        let Some((labels, counts)): Option<(Vec<_>, _)> = all.map(|all| all.into_iter().unzip())
        else {
            return Ok(None);
        };
        Ok(Some((objects(py, &labels)?, counts)))
    }

    fn findings(&self, py: Python<'_>, threads: usize) -> PyResult<Findings> {
        self.0.with(py, |selector| {
            over_rows(py, RANKING, threads, |run| selector.selection_on(0, |_| true, run))
                .map(Findings)
        })
    }

    /// The columns of a table with a row for each series from `first` up to `end`.
    fn leaders<'py>(
        &self,
        py: Python<'py>,
        first: usize,
        end: usize,
        is_checked: bool,
        threads: usize,
    ) -> PyResult<Bound<'py, PyDict>> {
        let part = self.0.with(py, |selector| Ok(selector.part(first..end)))?;
        let keep = |selection| Leaders::of(selection, is_checked);
        let rows = over_rows(py, RANKING, threads, |run| part.selections(|_, _| true, keep, run))?;
        Leaders::columns(py, &rows)
    }

    fn predictor(&self, py: Python<'_>, candidate: usize) -> PyResult<Option<Predictor>> {
        let found = self.0.with(py, |selector| Ok(selector.predictor(0, candidate)))?;
        Ok(found.map(|predictor| Predictor(Guarded::new(predictor))))
    }

    fn has_dropped_out(&self, py: Python<'_>, candidate: usize) -> PyResult<bool> {
        self.0.with(py, |selector| Ok(selector.has_dropped_out(0, candidate)))
    }

    fn to_json(&self, py: Python<'_>) -> PyResult<String> {
        self.0.with(py, |selector| py.detach(|| selector.to_json()).or_raise())
    }

    #[staticmethod]
    fn from_json(py: Python<'_>, text: &str) -> PyResult<Self> {
        Ok(Self(Guarded::new(py.detach(|| flatleader::Selector::from_json(text)).or_raise()?)))
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        let (py, read) = (this.py(), this.get_type().getattr("from_json")?);
        (read, (this.get().to_json(py)?,)).into_bound_py_any(py)
    }

    fn restore(&self, py: Python<'_>, state: &str) -> PyResult<()> {
        self.0.with(py, |selector| py.detach(|| selector.restore(state)).or_raise())
    }
}
