use flatleader::Criterion;
use flatleader::selection::{Candidate, Exclusion, Profile, Standing};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::call::over_column;
use crate::errors::OrRaise;
use crate::guarded::Guarded;
use crate::model::Model;
use crate::results::totals;

/// Count, missing, min, max, whether all are whole, and how many are distinct if they are few.
type Facts = (u64, u64, f64, f64, bool, Option<usize>);

fn facts(profile: &Profile) -> Facts {
    let Profile { count, missing, min, max, is_whole, ref tally } = *profile;
    (count, missing, min, max, is_whole, tally.as_ref().map(Vec::len))
}

fn candidate(given: &Bound<'_, PyAny>) -> PyResult<Candidate> {
    if let Ok(model) = given.cast::<Model>() {
        return Ok(Candidate::Model(model.get().0.clone()));
    }
    match given.extract()? {
        "categorical" => Ok(Candidate::Categorical),
        "binomial" => Ok(Candidate::Binomial),
        other => Err(PyValueError::new_err(format!("{other} cannot be fitted to counts"))),
    }
}

fn criterion(name: &str) -> PyResult<Criterion> {
    match name {
        "mdl" => Ok(Criterion::Mdl),
        "flattened" | "plugin" | "bayes" => Ok(Criterion::Forecasts),
        "ml" => Ok(Criterion::Ml),
        "aic" => Ok(Criterion::Aic),
        "bic" => Ok(Criterion::Bic),
        other => Err(PyValueError::new_err(format!("there is no criterion named {other:?}"))),
    }
}

/// The codelength, whether it was renormalised and the totals; or the reason for having none.
fn standing(py: Python<'_>, found: Result<Standing, Exclusion>) -> PyResult<Bound<'_, PyAny>> {
    Ok(match found {
        Ok(Standing { codelength, score, parameters, is_renormalised }) => {
            (codelength, is_renormalised, totals(py, score, parameters)?)
                .into_pyobject(py)?
                .into_any()
        }
        Err(exclusion) => exclusion.to_string().into_pyobject(py)?.into_any(),
    })
}

/// Candidates running over a stream.
#[pyclass(frozen, module = "flatleader._native")]
pub struct Selector(Guarded<flatleader::Selector>);

#[pymethods]
impl Selector {
    #[new]
    fn new(candidates: Vec<Bound<'_, PyAny>>, criterion: &str) -> PyResult<Self> {
        let candidates = candidates.iter().map(candidate).collect::<PyResult<Vec<_>>>()?;
        let selector = flatleader::Selector::new(candidates, self::criterion(criterion)?);
        Ok(Self(Guarded::new(selector.or_raise()?)))
    }

    fn feed(&self, values: &Bound<'_, PyAny>, threads: usize) -> PyResult<()> {
        self.0.with(values.py(), |selector| {
            over_column(values, threads, |column, run| selector.feed(column, run))
        })
    }

    fn profile(&self, py: Python<'_>, series: usize) -> PyResult<Facts> {
        self.0.with(py, |selector| Ok(facts(selector.profile(series))))
    }

    fn tally(&self, py: Python<'_>, series: usize) -> PyResult<Option<Vec<(f64, u64)>>> {
        self.0.with(py, |selector| Ok(selector.profile(series).tally.clone()))
    }

    fn standings<'py>(
        &self,
        py: Python<'py>,
        series: usize,
        entered: &[u8],
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let is_entered = |index| entered.get(index) == Some(&1);
        let selection = self.0.with(py, |selector| Ok(selector.selection(series, is_entered)))?;
        selection.standings.into_iter().map(|found| standing(py, found)).collect()
    }
}
