//! A predictor for each key.

use flatleader::keyed::{Bank, Key};
use flatleader::{AnyPredictor, Checkpoint, Parameter, Score};
use numpy::PyArray1;
use numpy::prelude::*;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};

use super::keys::{Grouped, by, key, objects};
use super::{Continuation, Keys};
use crate::call::{OutputArrays, outputs, over_column, over_rows};
use crate::errors::OrRaise;
use crate::guarded::Guarded;
use crate::model::Model;
use crate::predictor::Predictor;

/// The totals of many series and their parameters, each an array by name.
pub type Columns<'py> = Bound<'py, PyDict>;

/// One parameter of every series, flattened. A series that lacks it has NaN.
struct Stacked {
    name: &'static str,
    shape: Vec<usize>,
    values: Vec<f64>,
}

fn stack_parameters(bank: &Bank, run: flatleader::Run<'_>) -> flatleader::Result<Vec<Stacked>> {
    let mut stacked: Vec<Stacked> = Vec::new();
    for series in 0..bank.len() {
        if series % 256 == 0 && run.interrupted.is_some_and(|interrupted| interrupted()) {
            return Err(flatleader::Error::Interrupted);
        }
        for (name, parameter) in bank.parameters(series) {
            let flat;
            let (shape, values): (&[usize], &[f64]) = match &parameter {
                Parameter::Number(number) => (&[], std::slice::from_ref(number)),
                Parameter::Vector(vector) => (&[vector.len()], vector),
                Parameter::Matrix(rows) => {
                    flat = rows.concat();
                    (&[rows.len(), rows.len()], &flat)
                }
            };
            let position = stacked.iter().position(|one| one.name == name).unwrap_or(stacked.len());
            if position == stacked.len() {
                let shape = [&[bank.len()], shape].concat();
                stacked.push(Stacked {
                    name,
                    values: vec![f64::NAN; shape.iter().product()],
                    shape,
                });
            }
            stacked[position].values[series * values.len()..][..values.len()]
                .copy_from_slice(values);
        }
    }
    Ok(stacked)
}

pub fn columns<'py>(
    py: Python<'py>,
    bank: &Bank,
    threads: usize,
    with_parameters: bool,
) -> PyResult<Columns<'py>> {
    let (scores, stacked) = over_rows(py, bank.len(), threads, |run| {
        let stacked = if with_parameters { stack_parameters(bank, run)? } else { Vec::new() };
        Ok((bank.scores(run)?, stacked))
    })?;
    let totals = PyDict::new(py);
    let counts = |of: fn(&Score) -> u64| {
        PyArray1::from_iter(py, scores.iter().map(|score| of(score).cast_signed()))
    };
    let losses = |of: fn(&Score) -> f64| PyArray1::from_iter(py, scores.iter().map(of));
    totals.set_item("n", counts(|score| score.n))?;
    totals.set_item("missing", counts(|score| score.missing))?;
    totals.set_item("warmup", counts(|score| score.warmup))?;
    totals.set_item("codelength", losses(|score| score.codelength))?;
    totals.set_item("hindsight", losses(|score| score.hindsight))?;
    totals.set_item("regret", losses(|score| score.regret))?;
    for Stacked { name, shape, values } in stacked {
        totals.set_item(name, PyArray1::from_vec(py, values).reshape(shape)?)?;
    }
    Ok(totals)
}

/// One series for each key.
#[pyclass(frozen, module = "flatleader._native")]
pub struct Keyed(Guarded<flatleader::Keyed<Key>>);

#[pymethods]
impl Keyed {
    #[new]
    fn new(model: &Model) -> Self {
        Self(Guarded::new(flatleader::Keyed::new(model.0.clone())))
    }

    fn step(&self, object: &Bound<'_, PyAny>, x: f64) -> PyResult<f64> {
        let key = key(object)?;
        self.0.with(object.py(), |keyed| keyed.update(&key, x).or_raise())
    }

    fn feed(
        &self,
        values: &Bound<'_, PyAny>,
        threads: usize,
        mut arrays: OutputArrays<'_>,
        grouped: Grouped<'_>,
    ) -> PyResult<()> {
        let (by, outputs) = (by(&grouped), outputs(&mut arrays));
        self.0.with(values.py(), |keyed| {
            over_column(values, threads, |column, run| keyed.feed(&by, column, outputs, run))
        })
    }

    fn __len__(&self, py: Python<'_>) -> PyResult<usize> {
        self.0.with(py, |keyed| Ok(keyed.keys().len()))
    }

    fn scores<'py>(
        &self,
        py: Python<'py>,
        threads: usize,
    ) -> PyResult<(Bound<'py, PyList>, Columns<'py>)> {
        self.0.with(py, |keyed| {
            Ok((objects(py, keyed.keys())?, columns(py, keyed.bank(), threads, true)?))
        })
    }

    fn get(&self, object: &Bound<'_, PyAny>) -> PyResult<Option<Predictor>> {
        let key = key(object)?;
        self.0.with(object.py(), |keyed| Ok(keyed.get(&key).map(Guarded::new).map(Predictor)))
    }

    fn subset(&self, py: Python<'_>, keys: &Keys) -> PyResult<Self> {
        self.0.with(py, |keyed| keyed.subset(&keys.0).map(Guarded::new).map(Self).or_raise())
    }

    fn append(&self, py: Python<'_>, later: &Continuation) -> PyResult<()> {
        later
            .0
            .with(py, |later| self.0.with(py, |keyed| py.detach(|| keyed.append(later)).or_raise()))
    }

    fn copy(&self, py: Python<'_>) -> PyResult<Self> {
        self.0.with(py, |keyed| Ok(Self(Guarded::new(keyed.clone()))))
    }

    fn to_json(&self, py: Python<'_>) -> PyResult<String> {
        self.0.with(py, |keyed| py.detach(|| keyed.to_json()).or_raise())
    }
}

/// The model in saved state, and its `Predictor` or `Keyed`.
#[pyfunction]
pub fn load_predictor<'py>(py: Python<'py>, text: &str) -> PyResult<(Model, Bound<'py, PyAny>)> {
    Ok(match py.detach(|| AnyPredictor::from_json(text)).or_raise()? {
        AnyPredictor::Single(one) => {
            (Model(one.model().clone()), Predictor(Guarded::new(one)).into_bound_py_any(py)?)
        }
        AnyPredictor::Keyed(keyed) => {
            (Model(keyed.bank().model().clone()), Keyed(Guarded::new(keyed)).into_bound_py_any(py)?)
        }
    })
}
