//! The crate's results as plain Python values.

use flatleader::keyed::Bank;
use flatleader::{Parameter, Parameters, Score};
use numpy::PyArray1;
use numpy::prelude::*;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::call::over_rows;

/// The fields of Python's `Score` after the family, in order.
pub type Totals<'py> = (u64, u64, u64, f64, f64, f64, Bound<'py, PyDict>);

pub fn named(py: Python<'_>, parameters: Parameters) -> PyResult<Bound<'_, PyDict>> {
    let named = PyDict::new(py);
    for (name, parameter) in parameters {
        match parameter {
            Parameter::Number(number) => named.set_item(name, number),
            Parameter::Vector(vector) => named.set_item(name, vector),
            Parameter::Matrix(rows) => named.set_item(name, rows),
            Parameter::Text(text) => named.set_item(name, text),
        }?;
    }
    Ok(named)
}

pub fn totals(py: Python<'_>, score: Score, parameters: Parameters) -> PyResult<Totals<'_>> {
    let Score { n, missing, warmup, codelength, hindsight, regret } = score;
    Ok((n, missing, warmup, codelength, hindsight, regret, named(py, parameters)?))
}

/// The totals of many series and their parameters, each an array by name.
pub type Columns<'py> = Bound<'py, PyDict>;

/// One parameter of every series, flattened. A series that lacks it has NaN.
struct Stacked {
    name: &'static str,
    shape: Vec<usize>,
    values: Vec<f64>,
    /// For a parameter in words, each of `values` is a place among these.
    words: Vec<String>,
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
                Parameter::Text(_) => (&[], &[0.0]),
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
                    words: Vec::new(),
                });
            }
            if let Parameter::Text(text) = &parameter {
                let Stacked { values, words, .. } = &mut stacked[position];
                let place = words.iter().position(|word| word == text).unwrap_or(words.len());
                words.extend((place == words.len()).then(|| text.clone()));
                values[series] = place as f64;
                continue;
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
    for Stacked { name, shape, values, words } in stacked {
        if !words.is_empty() {
            let words: Vec<_> = words.iter().map(|word| PyString::new(py, word)).collect();
            let each =
                values.iter().map(|&place| words.get(place as usize).filter(|_| !place.is_nan()));
            totals.set_item(name, each.collect::<Vec<_>>())?;
            continue;
        }
        totals.set_item(name, PyArray1::from_vec(py, values).reshape(shape)?)?;
    }
    Ok(totals)
}
