//! Selection among candidates, and its results as plain Python values.

use flatleader::Criterion;
use flatleader::keyed::Key;
use flatleader::selection::{self, Candidate, Exclusion, Profile, Selection, Standing};
use numpy::PyArray1;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyKeyError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};

use crate::call::{over_column, over_rows};
use crate::errors::OrRaise;
use crate::guarded::Guarded;
use crate::keyed::{Grouped, Keys, by, objects};
use crate::model::Model;
use crate::results::{named, totals};

/// Count, missing, min, max, whether all are whole, and how many are distinct if they are few.
type Facts = (u64, u64, f64, f64, bool, Option<usize>);
/// Every candidate's codelength for each series, row by row, and each winner's parameters.
type Leaders<'py> = (Bound<'py, PyArray1<f64>>, Vec<Bound<'py, PyDict>>);

fn facts(profile: &Profile) -> Facts {
    let Profile { count, missing, min, max, is_whole, ref tally } = *profile;
    (count, missing, min, max, is_whole, tally.as_ref().map(Vec::len))
}

/// From a model, a model with its symbols, or the name of a family that is fitted to counts.
fn candidate(given: &Bound<'_, PyAny>) -> PyResult<Candidate> {
    if let Ok(model) = given.cast::<Model>() {
        return Ok(Candidate::Model(model.get().0.clone()));
    }
    if let Ok(pair) = given.cast::<PyTuple>() {
        let (model, symbols): (Bound<'_, Model>, _) = pair.extract()?;
        return Ok(Candidate::Coded { model: model.get().0.clone(), symbols });
    }
    match given.extract()? {
        "categorical" => Ok(Candidate::Categorical),
        "binomial" => Ok(Candidate::Binomial),
        other => Err(PyValueError::new_err(format!("{other} cannot be fitted to counts"))),
    }
}

fn criterion(name: &str, means: Option<(f64, f64)>) -> PyResult<Criterion> {
    match name {
        "mdl" => Ok(Criterion::Mdl),
        "flattened" | "plugin" | "bayes" => Ok(Criterion::Forecasts),
        "nml" => Ok(Criterion::Nml { means }),
        "ml" => Ok(Criterion::Ml),
        "aic" => Ok(Criterion::Aic),
        "bic" => Ok(Criterion::Bic),
        other => Err(PyValueError::new_err(format!("there is no criterion named {other:?}"))),
    }
}

/// The codelength, whether it was renormalised and the totals; or the reason for having none.
fn standing(py: Python<'_>, found: Result<Standing, Exclusion>) -> PyResult<Bound<'_, PyAny>> {
    match found {
        Ok(Standing { codelength, score, parameters, is_renormalised }) => {
            (codelength, is_renormalised, totals(py, score, parameters)?).into_bound_py_any(py)
        }
        Err(exclusion) => exclusion.to_string().into_bound_py_any(py),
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
    #[new]
    fn new(
        candidates: Vec<Bound<'_, PyAny>>,
        criterion: &str,
        means: Option<(f64, f64)>,
    ) -> PyResult<Self> {
        let candidates = candidates.iter().map(candidate).collect::<PyResult<Vec<_>>>()?;
        let selector = flatleader::Selector::new(candidates, self::criterion(criterion, means)?);
        Ok(Self(Guarded::new(selector.or_raise()?)))
    }

    fn feed(
        &self,
        values: &Bound<'_, PyAny>,
        threads: usize,
        grouped: Option<Grouped<'_>>,
        is_scored: bool,
    ) -> PyResult<()> {
        let by = grouped.as_ref().map(by);
        let learn =
            if is_scored { flatleader::Selector::feed } else { flatleader::Selector::summarise };
        self.0.with(values.py(), |selector| {
            over_column(values, threads, |column, run| learn(selector, by.as_ref(), column, run))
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

    fn profiles(&self, py: Python<'_>) -> PyResult<Vec<Facts>> {
        self.0.with(py, |selector| Ok(selector.profiles().map(facts).collect()))
    }

    fn tally(&self, py: Python<'_>) -> PyResult<Option<Vec<(f64, u64)>>> {
        self.0.with(py, |selector| Ok(selector.profiles().next().and_then(|one| one.tally.clone())))
    }

    fn standings<'py>(&self, py: Python<'py>, entered: &[u8]) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let is_entered = |candidate| entered.get(candidate) == Some(&1);
        let selection = self.0.with(py, |selector| selector.selection(0, is_entered).or_raise())?;
        selection.standings.into_iter().map(|found| standing(py, found)).collect()
    }

    /// `entered` has a row of `candidates` bytes for each series. An excluded one gets infinity.
    fn leaders<'py>(
        &self,
        py: Python<'py>,
        entered: &[u8],
        candidates: usize,
        threads: usize,
    ) -> PyResult<Leaders<'py>> {
        let is_entered =
            |series, candidate| entered.get(series * candidates + candidate) == Some(&1);
        let keep = |mut selection: Selection| {
            let nats = |one: &Result<Standing, _>| {
                one.as_ref().map_or(f64::INFINITY, |one| one.codelength)
            };
            let codelengths: Vec<f64> = selection.standings.iter().map(nats).collect();
            let best = selection.best().and_then(|best| selection.standings.swap_remove(best).ok());
            (codelengths, best.map(|best| best.parameters).unwrap_or_default())
        };
        let (codelengths, parameters): (Vec<_>, Vec<_>) = self
            .0
            .with(py, |selector| {
                over_rows(py, entered.len(), threads, |run| {
                    selector.selections(is_entered, keep, run)
                })
            })?
            .into_iter()
            .unzip();
        let parameters =
            parameters.into_iter().map(|own| named(py, own)).collect::<PyResult<_>>()?;
        Ok((PyArray1::from_vec(py, codelengths.concat()), parameters))
    }

    fn categorical<'py>(&self, py: Python<'py>, counts: Vec<u64>) -> PyResult<Bound<'py, PyAny>> {
        let criterion = self.0.with(py, |selector| Ok(selector.criterion()))?;
        standing(py, selection::categorical(&counts, criterion))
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

    fn state(&self, py: Python<'_>) -> PyResult<String> {
        self.0.with(py, |selector| py.detach(|| selector.state()).or_raise())
    }

    fn restore(&self, py: Python<'_>, state: &str) -> PyResult<()> {
        self.0.with(py, |selector| py.detach(|| selector.restore(state)).or_raise())
    }
}
