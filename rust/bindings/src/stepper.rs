//! The base of Python's `Predictor`. A method written in Python would take longer than the step.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyString, PyTuple};

use crate::keyed::Keyed;
use crate::predictor::Predictor;

/// Hands a plain number to the state that it is aimed at, and all else to the subclass's `_update`.
#[pyclass(frozen, subclass, module = "flatleader._native")]
#[derive(Default)]
pub struct Stepper {
    /// It is set once, so that reading it takes no lock.
    state: OnceLock<Py<PyAny>>,
    is_aimed: AtomicBool,
}

type Given<'a, 'py> = Option<&'a Bound<'py, PyAny>>;

/// `x`, if it is a float, or an integer that a float holds.
fn number(x: &Bound<'_, PyAny>) -> Option<f64> {
    match x.cast::<PyFloat>() {
        Ok(float) => Some(float.value()),
        Err(_) => x.cast_exact::<PyInt>().ok()?.extract::<i32>().ok().map(f64::from),
    }
}

#[pymethods]
impl Stepper {
    #[new]
    #[pyo3(signature = (*_args, **_keywords))]
    fn new(_args: &Bound<'_, PyTuple>, _keywords: Option<&Bound<'_, PyDict>>) -> Self {
        Self::default()
    }

    fn _aim(&self, state: Given<'_, '_>) {
        let is_aimed =
            state.is_some_and(|own| self.state.get_or_init(|| own.clone().unbind()).is(own));
        self.is_aimed.store(is_aimed, Ordering::Relaxed);
    }

    /// Learn one outcome or a chunk, and return the loss or the losses (NaN in the warm-up).
    ///
    /// `by` holds the key of each outcome. Each key has a series of its own, from call to call.
    /// `exposure`, `trials` and `covariates` hold a value for each: see `score`.
    // With `**inputs`, Python would build a tuple for each call. `season` is only taken so that
    // `_update` can say where it belongs.
    #[pyo3(
        signature = (x, by=None, *, exposure=None, trials=None, covariates=None, time=None, season=None),
        text_signature = "($self, x, by=None, *, exposure=None, trials=None, covariates=None, time=None)"
    )]
    #[allow(clippy::too_many_arguments)]
    fn update<'py>(
        this: &Bound<'py, Self>,
        x: &Bound<'py, PyAny>,
        by: Given<'_, 'py>,
        exposure: Given<'_, 'py>,
        trials: Given<'_, 'py>,
        covariates: Given<'_, 'py>,
        time: Given<'_, 'py>,
        season: Given<'_, 'py>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, Self { state, is_aimed }) = (this.py(), this.get());
        let is_plain = exposure.or(trials).or(covariates).or(time).or(season).is_none();
        if is_plain
            && is_aimed.load(Ordering::Relaxed)
            && let (Some(state), Some(x)) = (state.get().map(|state| state.bind(py)), number(x))
        {
            if let (Ok(series), None) = (state.cast_exact::<Predictor>(), by) {
                return Ok(PyFloat::new(py, series.get().step(py, x)?).into_any());
            }
            if let (Ok(keyed), Some(key)) = (state.cast_exact::<Keyed>(), by)
                && (key.is_instance_of::<PyString>() || key.is_instance_of::<PyInt>())
            {
                return Ok(PyFloat::new(py, keyed.get().step(key, x)?).into_any());
            }
        }
        let inputs = PyDict::new(py);
        let names = [
            intern!(py, "exposure"),
            intern!(py, "trials"),
            intern!(py, "covariates"),
            intern!(py, "time"),
            intern!(py, "season"),
        ];
        for (name, given) in names.into_iter().zip([exposure, trials, covariates, time, season]) {
            given.map_or(Ok(()), |given| inputs.set_item(name, given))?;
        }
        this.call_method1(intern!(py, "_update"), (x, by, inputs))
    }
}
