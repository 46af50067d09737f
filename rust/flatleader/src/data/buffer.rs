//! Large buffers.

use crate::error::{Error, Result};

pub(super) const HUGE_PAGE: usize = 1 << 21;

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
