//! Columns of keys as groups of rows.

use flatleader::keyed::{self, Bank, Batch, By, Key, KeyIndex};
use numpy::prelude::*;
use numpy::{PyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyList;

use super::bytes::Text;
use crate::call::{over_column, over_rows};
use crate::horizon::{Horizon, Table, table};
use crate::keys::{Keys, key};
use crate::model::Model;
use crate::results::{Columns, columns};

/// Rows sorted by key.
#[pyclass(frozen, module = "flatleader._native")]
pub struct Groups(pub keyed::Groups);

#[pymethods]
impl Groups {
    #[staticmethod]
    fn of_integers(keys: &Bound<'_, PyAny>, threads: usize) -> PyResult<Self> {
        macro_rules! try_each {
            ($($integer:ty),*) => {$(
                if let Ok(array) = keys.cast::<PyArray1<$integer>>() {
                    let array = array.try_readonly()?;
                    let all = array.as_slice()?;
                    let group = |run: flatleader::Run<'_>| keyed::Groups::of_integers(all, run);
                    return over_rows(keys.py(), all.len(), threads, group).map(Self);
                }
            )*};
        }
        try_each!(i64, i32, i16, i8);
        Err(PyTypeError::new_err("expected a contiguous array of signed integers"))
    }

    /// Each row of `keys` is the bytes of one key.
    #[staticmethod]
    fn of_bytes(keys: PyReadonlyArray2<'_, u8>, threads: usize) -> PyResult<Self> {
        let (bytes, rows, width) = (keys.as_slice()?, keys.shape()[0], keys.shape()[1]);
        over_rows(keys.py(), rows, threads, |run| {
            let key = |row: usize| Text::from(&bytes[row * width..][..width]);
            keyed::Groups::of_ranges(rows, |rows| rows.map(key), run)
        })
        .map(Self)
    }

    #[staticmethod]
    fn of_objects(keys: &Bound<'_, PyList>, threads: usize) -> PyResult<Self> {
        let (mut index, mut codes) = (KeyIndex::default(), Vec::with_capacity(keys.len()));
        // Rows often share one object. The list keeps them all alive, so an address names one.
        let mut recent = vec![(0, 0); keys.len().next_power_of_two().min(1 << 18)];
        for (row, object) in keys.iter().enumerate() {
            let address = object.as_ptr().addr();
            let slot = ((address >> 4) ^ (address >> 22)) & (recent.len() - 1);
            if recent[slot].0 != address {
                recent[slot] = (address, index.insert(key(&object)?));
            }
            codes.push(recent[slot].1);
            if row % 4096 == 0 {
                keys.py().check_signals()?;
            }
        }
        over_rows(keys.py(), codes.len(), threads, |run| keyed::Groups::of_integers(&codes, run))
            .map(Self)
    }

    fn within(&self, py: Python<'_>, other: &Self, threads: usize) -> PyResult<Self> {
        over_rows(py, self.0.rows(), threads, |run| self.0.and(&other.0, run)).map(Self)
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    #[getter]
    fn rows(&self) -> usize {
        self.0.rows()
    }

    fn first_rows<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<isize>> {
        PyArray1::from_iter(py, self.0.first_rows().iter().map(|row| row.cast_signed()))
    }

    fn codes<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<u32>> {
        PyArray1::from_vec(py, self.0.codes())
    }

    /// The forecasts of a fresh series for each group.
    fn forecast<'py>(
        &self,
        model: &Model,
        values: &Bound<'py, PyAny>,
        horizon: &Horizon,
        threads: usize,
    ) -> PyResult<Table<'py>> {
        let found = over_column(values, threads, |rows, run| {
            model.0.forecast_ahead(rows, &self.0, &horizon.get(), run)
        })?;
        Ok(table(values.py(), found))
    }

    /// The totals of a fresh series for each group.
    fn scores<'py>(
        &self,
        model: &Model,
        values: &Bound<'py, PyAny>,
        threads: usize,
        with_parameters: bool,
    ) -> PyResult<Columns<'py>> {
        let mut bank = Bank::new(model.0.clone());
        over_column(values, threads, |rows, run| {
            let batch = Batch { rows, groups: &self.0, series: None, run };
            bank.feed(batch, flatleader::Outputs::default())
        })?;
        columns(values.py(), &bank, threads, with_parameters)
    }
}

/// Grouped rows, and the key of each group.
pub type Grouped<'py> = (Bound<'py, Groups>, Bound<'py, Keys>);

pub fn by<'a>((groups, keys): &'a Grouped<'_>) -> By<'a, Key> {
    By::distinct(&groups.get().0, &keys.get().0)
}
