//! Moves values from the caller's order into that of the groups, and results back.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::data::buffer::zeros;
use crate::data::column::Column;
use crate::data::groups::STRETCH;
use crate::data::pages::Pages;
use crate::data::rows::Rows;
use crate::data::run::{Run, each_in_parallel};
use crate::error::Result;
use crate::math::lanes::prefetch;

/// Asks for the place of a later row, since each is a miss of the cache.
#[inline(always)]
fn fetch_ahead<T>(sorted: &[T], places: &[u32], row: usize) {
    if let Some(&later) = places.get(row + 64) {
        prefetch(sorted.as_ptr().wrapping_add(later as usize));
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
    let rows = Rows::from(column).shaped(column, width, places.len());
    let block_rows = (STRETCH / 8 / width.max(1)).max(1);
    each_in_parallel(run, places.chunks(share_rows).enumerate(), |(share, places)| {
        let (mut buffer, sorted) = (Vec::new(), sorted.as_slice());
        let starts = (share * share_rows..).step_by(block_rows);
        starts.zip(places.chunks(block_rows)).try_for_each(|(start, places)| {
            let values = rows.read(start..start + places.len(), &mut buffer)?;
            let put = |at: usize, x: f64| sorted[at].store(x.to_bits(), Ordering::Relaxed);
            if width == 1 {
                for (row, (&place, &x)) in places.iter().zip(values).enumerate() {
                    fetch_ahead(sorted, places, row);
                    put(place as usize, x);
                }
            } else {
                for (&place, row) in places.iter().zip(values.chunks_exact(width.max(1))) {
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
    let pages = Pages::of([&mut *results].into_iter(), run.workers(usize::MAX));
    let shares = results.chunks_mut(8 * STRETCH).zip(places.chunks(8 * STRETCH));
    each_in_parallel(run, shares, |(results, places)| {
        pages.clear();
        for (row, (result, &at)) in results.iter_mut().zip(places).enumerate() {
            fetch_ahead(sorted, places, row);
            *result = sorted[at as usize];
        }
        Ok(())
    })
    .map(drop)
}
