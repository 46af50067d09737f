//! State that many Python threads may call at once.

use std::cell::RefCell;
use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::sync::MutexExt;

thread_local! {
    /// The addresses of the values that this thread holds.
    static HELD: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
}

/// Calls take turns. One that comes from within another, by a signal handler say, is refused,
/// since it would wait for itself.
pub struct Guarded<T>(Mutex<T>);

struct Hold;

impl Drop for Hold {
    fn drop(&mut self) {
        HELD.with_borrow_mut(Vec::pop);
    }
}

impl<T> Guarded<T> {
    pub fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    /// As [`with`](Self::with), for an action that runs no Python code, and so cannot come back.
    #[inline]
    pub fn briefly<R>(
        &self,
        py: Python<'_>,
        act: impl FnOnce(&mut T) -> PyResult<R>,
    ) -> PyResult<R> {
        if let Ok(mut value) = self.0.try_lock() {
            return act(&mut value);
        }
        self.with(py, act)
    }

    pub fn with<R>(&self, py: Python<'_>, act: impl FnOnce(&mut T) -> PyResult<R>) -> PyResult<R> {
        let address = std::ptr::from_ref(self).addr();
        if !HELD.with_borrow_mut(|held| {
            (!held.contains(&address)).then(|| held.push(address)).is_some()
        }) {
            return Err(PyRuntimeError::new_err(
                "this object is in the middle of another call on this thread",
            ));
        }
        let _hold = Hold;
        // The crate commits a change only once it is whole, so a poisoned value is still sound.
        act(&mut self.0.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner))
    }
}
