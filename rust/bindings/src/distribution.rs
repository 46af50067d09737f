//! A fitted distribution, with the methods of a forecast.

use flatleader::fit::{self, Fitted};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use rand::SeedableRng;
use rand::rngs::SmallRng;

use crate::errors::OrRaise;

/// The values between looks for Ctrl-C.
const BLOCK: usize = 1 << 14;

type Array<'py> = Bound<'py, PyArray1<f64>>;

/// One member of a family.
#[pyclass(frozen, module = "flatleader._native")]
pub struct Distribution(Fitted, fit::Distribution);

impl From<Fitted> for Distribution {
    fn from(fitted: Fitted) -> Self {
        let distribution = fitted.distribution();
        Self(fitted, distribution)
    }
}

fn each<'py>(
    values: &PyReadonlyArray1<'py, f64>,
    act: impl Fn(f64) -> f64 + Sync,
) -> PyResult<Array<'py>> {
    let (py, mut results) = (values.py(), Vec::new());
    for block in values.as_slice()?.chunks(BLOCK) {
        py.detach(|| results.extend(block.iter().map(|&x| if x.is_nan() { x } else { act(x) })));
        py.check_signals()?;
    }
    Ok(PyArray1::from_vec(py, results))
}

#[pymethods]
impl Distribution {
    /// From the JSON that it pickles as.
    #[new]
    fn new(text: &str) -> PyResult<Self> {
        let fitted = serde_json::from_str(text).ok().filter(Fitted::is_valid);
        let damaged = || flatleader::Error::argument("the saved distribution is damaged");
        Ok(fitted.ok_or_else(damaged).or_raise()?.into())
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        let text = serde_json::json!(this.get().0).to_string();
        (this.get_type(), (text,)).into_bound_py_any(this.py())
    }

    #[getter]
    fn name(&self) -> &str {
        self.0.form().name()
    }

    #[getter]
    fn parameters(&self) -> Vec<(&'static str, f64)> {
        self.0.parameters()
    }

    /// What one count is worth, or None for a density.
    #[getter]
    fn unit(&self) -> Option<f64> {
        self.1.unit()
    }

    /// Each value that has a probability of its own, with that probability.
    #[getter]
    fn atoms(&self) -> Vec<(f64, f64)> {
        self.1.atoms().to_vec()
    }

    fn log_density<'py>(&self, values: PyReadonlyArray1<'py, f64>) -> PyResult<Array<'py>> {
        each(&values, |x| self.1.log_density(x))
    }

    fn log_cdf<'py>(&self, values: PyReadonlyArray1<'py, f64>) -> PyResult<Array<'py>> {
        each(&values, |x| self.1.split(x).lower)
    }

    fn log_sf<'py>(&self, values: PyReadonlyArray1<'py, f64>) -> PyResult<Array<'py>> {
        each(&values, |x| self.1.split(x).upper)
    }

    fn quantiles<'py>(&self, values: PyReadonlyArray1<'py, f64>) -> PyResult<Array<'py>> {
        let (py, probabilities) = (values.py(), values.as_slice()?);
        Ok(PyArray1::from_vec(py, py.detach(|| self.1.quantiles(probabilities)).or_raise()?))
    }

    fn mean<'py>(&self, py: Python<'py>) -> Array<'py> {
        PyArray1::from_vec(py, vec![self.1.mean()])
    }

    fn sample<'py>(&self, py: Python<'py>, count: usize, seed: u64) -> PyResult<Array<'py>> {
        let draws = py.detach(|| self.1.sample(count, &mut SmallRng::seed_from_u64(seed)));
        Ok(PyArray1::from_vec(py, draws.or_raise()?))
    }
}

/// The name of a family that is fitted from a sketch, as results spell it, if `name` is one.
#[pyfunction]
pub fn form_name(name: &str) -> Option<String> {
    name.parse::<fit::Form>().ok().map(String::from)
}

/// Those families without their wrappers.
#[pyfunction]
pub fn form_names() -> Vec<&'static str> {
    fit::Form::names().collect()
}
