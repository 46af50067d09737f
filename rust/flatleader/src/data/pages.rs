//! Has the system clear the pages of a large result ahead of the threads that write it.
//!
//! Threads write side by side, so all would wait for each huge page. A few leave the work to the
//! caller, whose processor holds the pages that it last freed: others can cost five times as much.

use std::ops::Range;
use std::sync::Mutex;
use std::thread::{self, ThreadId};
use std::vec;

use super::buffer::HUGE_PAGE;
use super::run::next;

/// One thread clears pages as fast as this many fill them.
const FEW_THREADS: usize = 4;
const SHARE: usize = 4 * HUGE_PAGE;

pub(crate) struct Pages {
    shares: Mutex<vec::IntoIter<Range<usize>>>,
    /// The one thread that clears them, or `None` for all.
    caller: Option<ThreadId>,
}

impl Pages {
    pub fn of<'a>(columns: impl Iterator<Item = &'a mut [f64]>, workers: usize) -> Self {
        let mut shares = Vec::new();
        for column in columns.filter(|column| workers > 1 && size_of_val(*column) >= SHARE) {
            let Range { start, end } = column.as_ptr_range();
            let firsts = (start.addr().next_multiple_of(HUGE_PAGE)..end.addr()).step_by(SHARE);
            shares.extend(firsts.map(|first| first..end.addr().min(first + SHARE)));
        }
        let caller = (workers <= FEW_THREADS).then(|| thread::current().id());
        Self { shares: Mutex::new(shares.into_iter()), caller }
    }

    /// Clears those that are left, if that is this thread's job. Others may be writing to them.
    pub fn clear(&self) {
        if self.caller.is_none_or(|caller| caller == thread::current().id()) {
            std::iter::from_fn(|| next(&self.shares)).for_each(populate);
        }
    }
}

fn populate(addresses: Range<usize>) {
    #[cfg(target_os = "linux")]
    // SAFETY: this advice changes no contents, and is an error where nothing is mapped.
    unsafe {
        libc::madvise(addresses.start as *mut _, addresses.len(), libc::MADV_POPULATE_WRITE);
    }
    let _ = addresses;
}
