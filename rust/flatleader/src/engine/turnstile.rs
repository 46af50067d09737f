//! Lets threads change one value strictly in turn.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

pub(super) struct Turnstile<T> {
    turn: AtomicUsize,
    is_closed: AtomicBool,
    value: Mutex<T>,
}

impl<T> Turnstile<T> {
    pub fn new(value: T) -> Self {
        Self {
            turn: AtomicUsize::new(0),
            is_closed: AtomicBool::new(false),
            value: Mutex::new(value),
        }
    }

    /// Waits until every lower ticket has passed, then acts. `None` once the turnstile is closed.
    pub fn pass<R>(&self, ticket: usize, act: impl FnOnce(&mut T) -> R) -> Option<R> {
        let mut waits = 0_u32;
        while self.turn.load(Ordering::Acquire) != ticket {
            if self.is_closed.load(Ordering::Relaxed) {
                return None;
            }
            // A turn usually comes within a microsecond, far sooner than a sleeper wakes.
            match waits {
                0..200 => std::hint::spin_loop(),
                200..1000 => std::thread::yield_now(),
                _ => std::thread::sleep(Duration::from_micros(50)),
            }
            waits = waits.saturating_add(1);
        }
        let result = act(&mut self.value.lock().unwrap_or_else(PoisonError::into_inner));
        self.turn.store(ticket + 1, Ordering::Release);
        Some(result)
    }

    /// Releases every thread that waits, now or later.
    pub fn close(&self) {
        self.is_closed.store(true, Ordering::Relaxed);
    }
}
