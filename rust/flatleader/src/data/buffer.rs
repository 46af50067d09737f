//! Large buffers.

use std::ops::Range;

use crate::error::{Error, Result};

const HUGE_PAGE: usize = 1 << 21;

/// A buffer of zeros, or an error where `vec!` would end the process.
pub fn zeros<T: bytemuck::Zeroable>(len: usize) -> Result<Vec<T>> {
    let bytes = len.saturating_mul(size_of::<T>());
    let zeros = bytemuck::try_zeroed_vec(len).map_err(|()| Error::Memory(bytes))?;
    #[cfg(target_os = "linux")]
    ask_for_huge_pages(&zeros);
    Ok(zeros)
}

/// With small pages, faults and address translation cost as much again as moving the rows.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages<T>(buffer: &[T]) {
    let (start, bytes) = (buffer.as_ptr().cast::<u8>().cast_mut(), size_of_val(buffer));
    if bytes >= 2 * HUGE_PAGE {
        let skipped = start.addr().next_multiple_of(HUGE_PAGE) - start.addr();
        let aligned = start.wrapping_add(skipped).cast();
        // SAFETY: the range lies within the buffer, and this advice changes none of its contents.
        unsafe { libc::madvise(aligned, bytes - skipped, libc::MADV_HUGEPAGE) };
    }
}

/// The memory of a result that has yet to be written.
pub(crate) struct Pages(Range<usize>);

impl Pages {
    /// Those of a large column, in shares of a few milliseconds' work. A small one has none.
    pub fn of(column: &[f64]) -> impl Iterator<Item = Self> + use<> {
        let (start, bytes) = (column.as_ptr().addr(), size_of_val(column));
        let end = if bytes < 2 * HUGE_PAGE { start } else { start + bytes };
        let firsts = (start.next_multiple_of(HUGE_PAGE)..end).step_by(4 * HUGE_PAGE);
        firsts.map(move |first| Self(first..end.min(first + 4 * HUGE_PAGE)))
    }

    /// Has the system find and clear them now. Other threads may be writing to them meanwhile.
    pub fn map(self) {
        #[cfg(target_os = "linux")]
        // SAFETY: this advice changes no contents, and is an error where nothing is mapped.
        unsafe {
            libc::madvise(self.0.start as *mut _, self.0.len(), libc::MADV_POPULATE_WRITE);
        }
        let _ = self.0;
    }
}
