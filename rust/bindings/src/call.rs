//! One pass over a column: without the GIL, and open to Ctrl-C.

use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use flatleader::{Column, Outputs, Run};
use numpy::PyReadwriteArray1;
use pyo3::prelude::*;

use crate::column::Input;
use crate::errors::to_python;

/// Taking the GIL back can cost a whole switch interval, so signals are looked for sparingly.
const BETWEEN_SIGNAL_CHECKS: Duration = Duration::from_millis(50);
/// A pass over fewer numbers than this is over before another thread could use the GIL.
const LEAST_TO_DETACH: usize = 512;

/// Runs `pass` on the column that `values` stands for.
pub fn over_column<R: Send>(
    values: &Bound<'_, PyAny>,
    threads: usize,
    pass: impl FnOnce(&dyn Column, Run<'_>) -> flatleader::Result<R> + Send,
) -> PyResult<R> {
    let raised = OnceLock::new();
    let input = Input::new(values)?;
    let column = input.column(&raised);
    watched(values.py(), column.size(), threads, &raised, |run| pass(&*column, run))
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

/// The arrays that Python made for the per-row results, in the order of [`Outputs`].
pub type OutputArrays<'py> = Option<[Option<PyReadwriteArray1<'py, f64>>; 5]>;

pub fn outputs<'a>(arrays: &'a mut OutputArrays<'_>) -> Outputs<'a> {
    let Some(arrays) = arrays else { return Outputs::default() };
    let [losses, regrets, hindsights, lower_tails, upper_tails] =
        arrays.each_mut().map(|array| array.as_mut()?.as_slice_mut().ok());
    Outputs { losses, regrets, hindsights, lower_tails, upper_tails }
}
