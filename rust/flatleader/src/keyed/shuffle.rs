//! Moves values from the caller's order into that of the groups, and results back.

use std::sync::atomic::{AtomicU64, Ordering};

use super::groups::STRETCH;
use crate::column::Column;
use crate::engine::read_rows;
use crate::error::{Error, Result};
use crate::run::{Run, each_in_parallel};

/// A buffer of zeros, or an error where `vec!` would end the process.
pub(super) fn zeros<T: bytemuck::Zeroable>(len: usize) -> Result<Vec<T>> {
    let bytes = len.saturating_mul(size_of::<T>());
    let zeros = bytemuck::try_zeroed_vec(len).map_err(|()| Error::Memory(bytes))?;
    #[cfg(target_os = "linux")]
    ask_for_huge_pages(&zeros);
    Ok(zeros)
}

/// With small pages, faults and address translation cost as much again as moving the rows.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages<T>(buffer: &[T]) {
    const HUGE_PAGE: usize = 1 << 21;
    let (start, bytes) = (buffer.as_ptr().cast::<u8>().cast_mut(), size_of_val(buffer));
    if bytes >= 2 * HUGE_PAGE {
        let skipped = start.addr().next_multiple_of(HUGE_PAGE) - start.addr();
        let aligned = start.wrapping_add(skipped).cast();
        // SAFETY: the range lies within the buffer, and this advice changes none of its contents.
        unsafe { libc::madvise(aligned, bytes - skipped, libc::MADV_HUGEPAGE) };
    }
}

/// The rows of `column`, each at its place.
pub(crate) fn sort(
    column: &dyn Column,
    width: usize,
    places: &[u32],
    run: Run<'_>,
) -> Result<Vec<f64>> {
    // No two rows have one place. Atomics say so to the compiler, and cost nothing when relaxed.
    let sorted: Vec<AtomicU64> = zeros(column.size())?;
    let share_rows = places.len().div_ceil(run.workers(column.size() / STRETCH)).max(1);
    let block_rows = (STRETCH / 8 / width).max(1);
    each_in_parallel(run, places.chunks(share_rows).enumerate(), |(share, places)| {
        let (mut buffer, sorted) = (Vec::new(), sorted.as_slice());
        let starts = (share * share_rows..).step_by(block_rows);
        starts.zip(places.chunks(block_rows)).try_for_each(|(start, places)| {
            let values = read_rows(column, start..start + places.len(), width, &mut buffer)?;
            let put = |at: usize, x: f64| sorted[at].store(x.to_bits(), Ordering::Relaxed);
            if width == 1 {
                places.iter().zip(values).for_each(|(&place, &x)| put(place as usize, x));
            } else {
                for (&place, row) in places.iter().zip(values.chunks_exact(width)) {
                    (place as usize * width..).zip(row).for_each(|(at, &x)| put(at, x));
                }
            }
            run.check()
        })
    })?;
    Ok(sorted.into_iter().map(|bits| f64::from_bits(bits.into_inner())).collect())
}

/// Writes to each row of `results` what `sorted` holds at that row's place.
pub(super) fn unsort(
    sorted: &[f64],
    places: &[u32],
    results: &mut [f64],
    run: Run<'_>,
) -> Result<()> {
    let shares = results.chunks_mut(8 * STRETCH).zip(places.chunks(8 * STRETCH));
    each_in_parallel(run, shares, |(results, places)| {
        results.iter_mut().zip(places).for_each(|(result, &at)| *result = sorted[at as usize]);
        Ok(())
    })
    .map(drop)
}
