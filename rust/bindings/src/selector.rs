//! Selection among candidates, and its results as plain Python values.

use flatleader::Checkpoint;
use flatleader::keyed::Key;
use flatleader::selection::{Exclusion, Selection, Standing};
use numpy::PyArray1;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};

use crate::call::{over_column, over_rows};
use crate::errors::OrRaise;
use crate::guarded::Guarded;
use crate::keyed::{Grouped, by};
use crate::keys::{Keys, objects};
use crate::results::{Totals, named, totals};

/// A candidate's position, codelength, whether it was renormalised, p-value and totals.
type Ranked<'py> = (usize, f64, bool, Option<f64>, Totals<'py>);
/// A candidate's position, its reason in words, and the outcome to blame if there is one.
type Excluded = (usize, String, Option<(usize, String, String, bool)>);
/// The kind of column, its outcomes and missing rows, the ranking, and the exclusions.
type Findings<'py> = (String, u64, u64, Vec<Ranked<'py>>, Vec<Excluded>);

fn excluded(candidate: usize, exclusion: &Exclusion) -> Excluded {
    let blamed = match exclusion {
        Exclusion::Invalid(one) => {
            Some((one.row, one.value.clone(), one.reason.clone(), one.outside_support))
        }
        _ => None,
    };
    (candidate, exclusion.to_string(), blamed)
}

/// One series' row of a table. A position is −1 for nobody.
struct Leaders {
    counts: [u64; 2],
    positions: [i64; 2],
    margin: f64,
    winner: Option<Standing>,
}

impl From<Selection> for Leaders {
    fn from(selection: Selection) -> Self {
        let ranking = selection.ranking();
        Self {
            counts: [selection.n, selection.missing],
            positions: [0, 1].map(|place| ranking.get(place).map_or(-1, |one| one.0 as i64)),
            margin: selection.margin().unwrap_or(f64::NAN),
            winner: selection.into_winner(),
        }
    }
}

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

    /// The least and the greatest number.
    fn extent(&self, py: Python<'_>) -> PyResult<Option<(f64, f64)>> {
        self.0.with(py, |selector| Ok(selector.profiles().next().map(|one| (one.min, one.max))))
    }

    fn tally(&self, py: Python<'_>) -> PyResult<Option<Vec<(f64, u64)>>> {
        self.0.with(py, |selector| Ok(selector.profiles().next().and_then(|one| one.tally.clone())))
    }

    fn labels<'py>(&self, py: Python<'py>) -> PyResult<Option<(Bound<'py, PyList>, Vec<u64>)>> {
        let all = self.0.with(py, |selector| Ok(selector.labels(0).map(<[_]>::to_vec)))?;
        let Some((labels, counts)): Option<(Vec<_>, _)> = all.map(|all| all.into_iter().unzip())
        else {
            return Ok(None);
        };
        Ok(Some((objects(py, &labels)?, counts)))
    }

    fn findings<'py>(&self, py: Python<'py>) -> PyResult<Findings<'py>> {
        let selection = self.0.with(py, |selector| selector.selection(0, |_| true).or_raise())?;
        let ranked = selection.ranking().into_iter().filter_map(|(index, _)| {
            let Standing { codelength, score, parameters, is_renormalised, p_value } =
                selection.standings[index].clone().ok()?;
            Some(
                totals(py, score, parameters)
                    .map(|own| (index, codelength, is_renormalised, p_value, own)),
            )
        });
        let each = selection.standings.iter().enumerate();
        let excluded = each.filter_map(|(index, own)| Some(excluded(index, own.as_ref().err()?)));
        let kind = serde_json::json!(selection.kind).as_str().unwrap_or_default().into();
        Ok((
            kind,
            selection.n,
            selection.missing,
            ranked.collect::<PyResult<_>>()?,
            excluded.collect(),
        ))
    }

    /// The columns of a table with a row for each series.
    fn leaders<'py>(&self, py: Python<'py>, threads: usize) -> PyResult<Bound<'py, PyDict>> {
        let rows = self.0.with(py, |selector| {
            // Ranking a series is worth some hundred rows.
            let size = 256 * selector.profiles().len();
            over_rows(py, size, threads, |run| selector.selections(|_, _| true, Leaders::from, run))
        })?;
        let columns = PyDict::new(py);
        let whole = |of: fn(&Leaders) -> i64| PyArray1::from_iter(py, rows.iter().map(of));
        let real = |of: fn(&Leaders) -> f64| PyArray1::from_iter(py, rows.iter().map(of));
        columns.set_item("n", whole(|row| row.counts[0].cast_signed()))?;
        columns.set_item("missing", whole(|row| row.counts[1].cast_signed()))?;
        columns.set_item("best", whole(|row| row.positions[0]))?;
        columns.set_item("margin", real(|row| row.margin))?;
        columns.set_item("runner_up", whole(|row| row.positions[1]))?;
        let p_value =
            |row: &Leaders| row.winner.as_ref().and_then(|one| one.p_value).unwrap_or(f64::NAN);
        columns.set_item("p_value", real(p_value))?;
        let parameters = rows
            .into_iter()
            .map(|row| named(py, row.winner.map_or(Vec::new(), |one| one.parameters)));
        columns.set_item("params", parameters.collect::<PyResult<Vec<_>>>()?)?;
        Ok(columns)
    }

    fn fitted(
        &self,
        py: Python<'_>,
        candidate: usize,
        points: Vec<f64>,
        on_integers: bool,
    ) -> PyResult<Option<Vec<f64>>> {
        self.0.with(py, |selector| Ok(selector.fitted(0, candidate, &points, on_integers)))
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
