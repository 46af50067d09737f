//! How a pass over a column uses the machine.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex, PoisonError};

use crate::error::{Error, Result};
use crate::math::lanes::Instructions;

/// How a pass uses the machine.
#[derive(Clone, Copy, Default)]
pub struct Run<'a> {
    /// The most threads to use, or 0 for one on each core. It changes no bit of a result.
    pub threads: usize,
    /// The vector instructions to use.
    pub instructions: Instructions,
    /// Asked between blocks, from any thread. True ends the pass with [`Error::Interrupted`].
    pub interrupted: Option<&'a (dyn Fn() -> bool + Sync)>,
    /// Counts the rows that the block scan leaves to the scalar step, which is far slower.
    pub stepped: Option<&'a AtomicUsize>,
}

impl Run<'_> {
    /// A pass on at most this many threads.
    pub fn on_threads(threads: usize) -> Self {
        Self { threads, ..Self::default() }
    }

    /// The threads to start for work that splits into this many worthwhile shares.
    pub(crate) fn workers(&self, shares: usize) -> usize {
        static CORES: LazyLock<usize> =
            LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get));
        match (shares, self.threads) {
            (0 | 1, _) => 1,
            (_, 0) => shares.min(*CORES),
            (_, threads) => shares.min(threads).min(4 * *CORES),
        }
    }

    pub(crate) fn count_stepped(&self, rows: usize) {
        if let Some(stepped) = self.stepped {
            stepped.fetch_add(rows, Ordering::Relaxed);
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        match self.interrupted {
            Some(interrupted) if interrupted() => Err(Error::Interrupted),
            _ => Ok(()),
        }
    }
}

/// Runs `work` on this thread and on `workers − 1` others.
///
/// The threads last for one call. A pool would outlive it, and hang the children of a `fork`.
pub(crate) fn in_parallel(workers: usize, work: impl Fn() + Sync) {
    if workers <= 1 {
        return work();
    }
    std::thread::scope(|scope| {
        for _ in 1..workers {
            // Workers take their tasks from one queue, so a thread that cannot start loses none.
            let _ = std::thread::Builder::new().spawn_scoped(scope, &work);
        }
        work();
    });
}

/// The next item of a queue that threads share.
pub(crate) fn next<I: Iterator>(queue: &Mutex<I>) -> Option<I::Item> {
    queue.lock().unwrap_or_else(PoisonError::into_inner).next()
}

/// The results of `work` on each item, in order, or the error of the earliest item that has one.
pub(crate) fn each_in_parallel<T, R: Send>(
    run: Run<'_>,
    items: impl ExactSizeIterator<Item = T> + Send,
    work: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let mut results: Vec<_> = (0..items.len()).map(|_| Err(Error::Interrupted)).collect();
    let workers = run.workers(items.len());
    let queue = Mutex::new(items.zip(&mut results));
    in_parallel(workers, || {
        while let Some((item, result)) = next(&queue) {
            *result = run.check().and_then(|()| work(item));
        }
    });
    drop(queue);
    results.into_iter().collect()
}
