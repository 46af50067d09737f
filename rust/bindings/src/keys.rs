//! Python's objects as the crate's keys, and back.

use flatleader::keyed::Key;
use numpy::PyReadonlyArray1;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt, PyList, PyString, PyTuple};

/// Says which key an object of any other type stands for, and turns that into an object again.
const KEY_TYPES: &str = "flatleader._input.keys.types";

pub fn key(object: &Bound<'_, PyAny>) -> PyResult<Key> {
    if let Ok(row) = object.cast::<PyTuple>() {
        if row.len() == 1 {
            return part(&row.get_item(0)?);
        }
        return row.iter().map(|item| part(&item)).collect::<PyResult<_>>().map(Key::Row);
    }
    part(object)
}

fn part(object: &Bound<'_, PyAny>) -> PyResult<Key> {
    if let Some(key) = plain(object)? {
        return Ok(key);
    }
    let stand_in = object.py().import(KEY_TYPES)?.call_method1("encode", (object,))?;
    match stand_in.extract() {
        Ok(other) => Ok(Key::Other(Box::new(other))),
        Err(_) => plain(&stand_in)?.ok_or_else(|| PyTypeError::new_err("this cannot be a key")),
    }
}

fn plain(object: &Bound<'_, PyAny>) -> PyResult<Option<Key>> {
    Ok(if let Ok(text) = object.cast::<PyString>() {
        Some(text.to_str()?.into())
    } else if let Ok(flag) = object.cast::<PyBool>() {
        Some(Key::Bool(flag.is_true()))
    } else if object.is_instance_of::<PyInt>() {
        object.extract().ok().map(Key::Integer)
    } else if let Ok(float) = object.cast::<PyFloat>() {
        Some(float.value().into())
    } else {
        object.is_none().then_some(Key::Missing)
    })
}

fn object<'py>(py: Python<'py>, key: &Key) -> PyResult<Bound<'py, PyAny>> {
    match key {
        Key::Missing => Ok(py.None().into_bound(py)),
        Key::Bool(flag) => flag.into_bound_py_any(py),
        Key::Integer(integer) => integer.into_bound_py_any(py),
        Key::Float(bits) => f64::from_bits(*bits).into_bound_py_any(py),
        Key::Text(text) => text.as_str().into_bound_py_any(py),
        Key::Other(other) => py.import(KEY_TYPES)?.call_method1("decode", (&other.0, &other.1)),
        Key::Row(keys) => Ok(objects(py, keys)?.to_tuple().into_any()),
    }
}

pub fn objects<'py>(py: Python<'py>, keys: &[Key]) -> PyResult<Bound<'py, PyList>> {
    PyList::new(py, keys.iter().map(|key| object(py, key)).collect::<PyResult<Vec<_>>>()?)
}

/// Some keys, in the form that lasts from batch to batch.
#[pyclass(frozen, module = "flatleader._native")]
pub struct Keys(pub Vec<Key>);

#[pymethods]
impl Keys {
    #[new]
    fn new(objects: &Bound<'_, PyList>) -> PyResult<Self> {
        let mut keys = Vec::with_capacity(objects.len());
        objects.iter().try_for_each(|object| key(&object).map(|key| keys.push(key)))?;
        Ok(Self(keys))
    }

    #[staticmethod]
    fn of_integers(integers: PyReadonlyArray1<'_, i64>) -> PyResult<Self> {
        Ok(Self(integers.as_slice()?.iter().copied().map(Key::Integer).collect()))
    }
}

/// The JSON of these keys, as saved state holds them.
#[pyfunction]
pub fn keys_as_json(keys: &Keys) -> String {
    serde_json::json!(keys.0).to_string()
}
