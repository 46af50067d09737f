//! One pass over a column: without the GIL, and open to Ctrl-C.

use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use flatleader::{Input, Outputs, Rows, Run, Watch};
use numpy::PyReadwriteArray1;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyDict, PyTuple};

use crate::column::Source;
use crate::errors::{OrRaise, to_python};
use crate::keys::Keys;

/// Taking the GIL back can cost a whole switch interval, so signals are looked for sparingly.
const BETWEEN_SIGNAL_CHECKS: Duration = Duration::from_millis(50);
/// A pass over fewer numbers than this is over before another thread could use the GIL.
const LEAST_TO_DETACH: usize = 512;

/// Outcomes, their inputs by name, and the labels that they stand for if they are codes.
type Described<'py> = (Bound<'py, PyAny>, Bound<'py, PyDict>, Option<Bound<'py, Keys>>);

pub fn input_named(name: String) -> PyResult<Input> {
    serde_json::from_value(name.into()).map_err(flatleader::Error::argument).or_raise()
}

/// Runs `pass` on the rows that `values` stands for: a column, or a [`Described`] one.
pub fn over_column<R: Send>(
    values: &Bound<'_, PyAny>,
    threads: usize,
    pass: impl FnOnce(Rows<'_>, Run<'_>) -> flatleader::Result<R> + Send,
) -> PyResult<R> {
    let (mut outcomes, mut inputs, mut labels) = (values.clone(), Vec::new(), None);
    if values.is_instance_of::<PyTuple>() {
        let named;
        (outcomes, named, labels) = values.extract::<Described<'_>>()?;
        for (name, column) in named {
            inputs.push((input_named(name.extract()?)?, Source::new(&column)?));
        }
    }
    let (raised, outcomes) = (OnceLock::new(), Source::new(&outcomes)?);
    let column = outcomes.column(&raised);
    let inputs: Vec<_> = inputs.iter().map(|(name, own)| (*name, own.column(&raised))).collect();
    let rows =
        inputs.iter().fold(Rows::from(&*column), |rows, (name, own)| rows.with(*name, &**own));
    let rows = labels.as_ref().map_or(rows, |labels| rows.labelled(&labels.get().0));
    watched(values.py(), column.size(), threads, &raised, |run| pass(rows, run))
}

/// Runs `pass`, which works on this many rows and calls no Python code.
pub fn over_rows<R: Send>(
    py: Python<'_>,
    rows: usize,
    threads: usize,
    pass: impl FnOnce(Run<'_>) -> flatleader::Result<R> + Send,
) -> PyResult<R> {
    watched(py, rows, threads, &OnceLock::new(), pass)
}

fn watched<R: Send>(
    py: Python<'_>,
    size: usize,
    threads: usize,
    raised: &OnceLock<PyErr>,
    pass: impl FnOnce(Run<'_>) -> flatleader::Result<R> + Send,
) -> PyResult<R> {
    let (caller, last_check) = (std::thread::current().id(), Mutex::new(Instant::now()));
    let interrupted = || {
        if std::thread::current().id() != caller {
            return raised.get().is_some();
        }
        let mut last_check = last_check.lock().unwrap_or_else(PoisonError::into_inner);
        if last_check.elapsed() > BETWEEN_SIGNAL_CHECKS {
            if let Err(error) = Python::attach(|py| py.check_signals()) {
                let _ = raised.set(error);
            }
            *last_check = Instant::now();
        }
        raised.get().is_some()
    };
    let run = Run { threads, interrupted: Some(&interrupted), ..Run::default() };
    let result = if size < LEAST_TO_DETACH { pass(run) } else { py.detach(|| pass(run)) };
    result.map_err(|error| match raised.get() {
        Some(raised) if error == flatleader::Error::Interrupted => raised.clone_ref(py),
        _ => to_python(error),
    })
}

/// The arrays that Python made for the per-row results, each with its name.
pub type OutputArrays<'py> = Option<Vec<(PyBackedStr, PyReadwriteArray1<'py, f64>)>>;

pub fn outputs<'a>(arrays: &'a mut OutputArrays<'_>) -> Outputs<'a> {
    let each = arrays.iter_mut().flatten();
    each.filter_map(|(name, array)| Some((&**name, array.as_slice_mut().ok()?))).collect()
}

/// `robust` and `learn`, if they are not the defaults.
pub type How = Option<(bool, bool)>;

pub fn watch(how: How) -> Watch {
    how.map_or_else(Watch::default, |(robust, learn)| Watch { robust, learn })
}
