//! The outcome of a selection, as plain Python values.

use flatleader::fit::Check;
use flatleader::selection::{Exclusion, Selection, Standing};
use flatleader::{Parameter, Parameters};
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::distribution::Distribution;
use crate::results::{Totals, totals};

/// A candidate's position, codelength, whether it was renormalised, p-value and totals.
type Ranked<'py> = (usize, f64, bool, Option<f64>, Totals<'py>);
/// A candidate's position, its reason in words, and the outcome to blame if there is one.
type Excluded = (usize, String, Option<(usize, String, String, bool)>);
/// The step or None, each cell's two points and weight, and each interval's ends and weight.
type Sample = (Option<f64>, Vec<[f64; 3]>, Vec<[f64; 3]>);

/// The selection of one series.
#[pyclass(frozen, module = "flatleader._native")]
pub struct Findings(pub Selection);

#[pymethods]
impl Findings {
    #[getter]
    fn kind(&self) -> String {
        serde_json::json!(self.0.kind).as_str().unwrap_or_default().into()
    }

    /// The outcomes and the missing rows.
    #[getter]
    fn counts(&self) -> (f64, u64) {
        (self.0.n, self.0.missing)
    }

    #[getter]
    fn outliers(&self) -> Vec<(f64, f64)> {
        self.0.outliers.clone()
    }

    fn ranked<'py>(&self, py: Python<'py>) -> PyResult<Vec<Ranked<'py>>> {
        let each = self.0.ranking().into_iter().filter_map(|(index, nats)| {
            let Standing { score, parameters, is_renormalised, p_value, .. } =
                self.0.standings[index].as_ref().ok()?;
            let own = totals(py, *score, parameters.clone());
            Some(own.map(|own| (index, nats, *is_renormalised, *p_value, own)))
        });
        each.collect()
    }

    /// Without those that had nothing to do, such as a hurdle where there is no zero.
    fn excluded(&self) -> Vec<Excluded> {
        let each = self.0.standings.iter().enumerate().filter_map(|(index, own)| {
            let (exclusion, mut blamed) = (own.as_ref().err()?, None);
            if let Exclusion::Invalid(one) = exclusion {
                blamed =
                    Some((one.row, one.value.clone(), one.reason.clone(), one.outside_support));
            }
            (*exclusion != Exclusion::NotEntered).then(|| (index, exclusion.to_string(), blamed))
        });
        each.collect()
    }

    fn close(&self) -> Vec<usize> {
        self.0.close()
    }

    /// Whether the winner fits, its KS distance, and what a histogram saves.
    fn check(&self, py: Python<'_>) -> Option<(bool, f64, f64)> {
        let check = py.detach(|| self.0.check());
        check.map(|Check { fits, ks, histogram_saving }| (fits, ks, histogram_saving))
    }

    fn standard_errors(&self, py: Python<'_>, candidate: usize) -> Vec<(&'static str, f64)> {
        py.detach(|| self.0.standard_errors(candidate)).unwrap_or_default()
    }

    fn distribution(&self, candidate: usize) -> Option<Distribution> {
        self.0.fitted(candidate).map(Distribution::from)
    }

    #[getter]
    fn has_sample(&self) -> bool {
        self.0.sample().is_some()
    }

    fn sample(&self) -> Option<Sample> {
        let (sample, step) = self.0.sample().map(|sample| (sample, sample.step()))?;
        let cells = sample.cells().iter().map(|one| [one.points[0], one.points[1], one.weight]);
        let intervals = sample.intervals().iter().map(|one| [one.low, one.high, one.weight]);
        Some((step.is_grid.then_some(step.size), cells.collect(), intervals.collect()))
    }
}

/// One series' row of a table. A position is −1 for nobody.
pub struct Leaders {
    n: f64,
    missing: u64,
    positions: [i64; 2],
    margin: f64,
    is_close: bool,
    check: Option<Check>,
    p_value: Option<f64>,
    parameters: Parameters,
    /// The values that a categorical winner's shares belong to.
    values: Vec<f64>,
}

impl Leaders {
    pub fn of(selection: Selection, is_checked: bool) -> Self {
        let ranking = selection.ranking();
        let is_tally = ranking.first().is_some_and(|&(best, _)| selection.is_tally(best));
        let cells = selection.sample().filter(|_| is_tally).map_or(&[][..], |own| own.cells());
        let mut row = Self {
            n: selection.n,
            missing: selection.missing,
            positions: [0, 1].map(|place| ranking.get(place).map_or(-1, |one| one.0 as i64)),
            margin: ranking.first().map_or(f64::NAN, |best| {
                ranking.get(1).map_or(f64::INFINITY, |second| second.1) - best.1
            }),
            is_close: !selection.close().is_empty(),
            check: is_checked.then(|| selection.check()).flatten(),
            p_value: None,
            parameters: Vec::new(),
            values: cells.iter().map(|cell| cell.low).collect(),
        };
        if let Some(winner) = selection.into_winner() {
            (row.p_value, row.parameters) = (winner.p_value, winner.parameters);
        }
        row
    }

    /// The columns of their table.
    pub fn columns<'py>(py: Python<'py>, rows: &[Self]) -> PyResult<Bound<'py, PyDict>> {
        let columns = PyDict::new(py);
        let whole = |of: fn(&Self) -> i64| PyArray1::from_iter(py, rows.iter().map(of));
        let real = |of: fn(&Self) -> f64| PyArray1::from_iter(py, rows.iter().map(of));
        let flags = |of: fn(&Self) -> bool| PyArray1::from_iter(py, rows.iter().map(of));
        columns.set_item("n", real(|row| row.n))?;
        columns.set_item("missing", whole(|row| row.missing.cast_signed()))?;
        columns.set_item("best", whole(|row| row.positions[0]))?;
        columns.set_item("margin", real(|row| row.margin))?;
        columns.set_item("runner_up", whole(|row| row.positions[1]))?;
        columns.set_item("is_close", flags(|row| row.is_close))?;
        columns.set_item("fits", flags(|row| row.check.is_some_and(|check| check.fits)))?;
        columns.set_item("ks", real(|row| row.check.map_or(f64::NAN, |check| check.ks)))?;
        columns.set_item("p_value", real(|row| row.p_value.unwrap_or(f64::NAN)))?;
        let parameters = rows.iter().map(|row| row.parameters(py));
        columns.set_item("params", parameters.collect::<PyResult<Vec<_>>>()?)?;
        Ok(columns)
    }

    /// A million rows share each name. A categorical winner also has its `values`.
    fn parameters<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let named = PyDict::new(py);
        for (name, parameter) in &self.parameters {
            let key = PyString::intern(py, name);
            match parameter {
                Parameter::Number(trials) if *name == "trials" => {
                    named.set_item(key, *trials as u64)
                }
                Parameter::Number(number) => named.set_item(key, number),
                Parameter::Text(text) => named.set_item(key, text),
                Parameter::Vector(vector) => named.set_item(key, vector),
                Parameter::Matrix(rows) => named.set_item(key, rows),
            }?;
        }
        if !self.values.is_empty() {
            named.set_item("values", &self.values)?;
        }
        Ok(named)
    }
}
