//! State that many Python threads may call at once.

use std::cell::RefCell;
use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use try_lock::TryLock;

thread_local! {
    /// The addresses of the values that this thread holds.
    static HELD: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
}

/// Calls take turns. One that comes from within another, by a signal handler say, is refused,
/// since it would wait for itself.
pub struct Guarded<T> {
    /// Long calls wait here.
    turn: Mutex<()>,
    /// A single step takes this alone, since it is released faster than a mutex.
    value: TryLock<T>,
}

struct Hold;

impl Drop for Hold {
    fn drop(&mut self) {
        HELD.with_borrow_mut(Vec::pop);
    }
}

impl<T> Guarded<T> {
    pub fn new(value: T) -> Self {
        Self { turn: Mutex::new(()), value: TryLock::new(value) }
    }

    /// As [`with`](Self::with), for an action that runs no Python code, and so cannot come back.
    #[inline]
    pub fn briefly<R>(
        &self,
        py: Python<'_>,
        act: impl FnOnce(&mut T) -> PyResult<R>,
    ) -> PyResult<R> {
        if let Some(mut value) = self.value.try_lock() {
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
        let _turn = self.turn.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner);
        loop {
            // Only a step can hold it now, and only where Python has no GIL.
            match self.value.try_lock() {
                Some(mut value) => return act(&mut value),
                None => std::thread::yield_now(),
            }
        }
    }
}
