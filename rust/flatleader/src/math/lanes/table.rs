//! A sum of entries of a table.

use super::vector::LONGEST_PERMUTED;
use super::{INTEGER_SHIFT, Real, Sum, cursors};

/// The places that are found before their entries are read.
const BATCH: usize = 512;

/// Σ table[x − first], for whole numbers x whose entries exist.
#[inline(always)]
pub(crate) fn sum_looked_up<T: Real>(zero: T, values: &[f64], first: f64, table: &[f64]) -> f64 {
    if table.len() <= LONGEST_PERMUTED / 2 || T::LANES == 1 {
        let mut total = Sum::new(zero);
        for cursor in cursors(zero, 0..values.len(), values.len()) {
            total.add(cursor.live((cursor.load(values) - first).look_up(table)));
        }
        return total.total();
    }
    let (mut places, mut total) = ([0.0; BATCH], 0.0);
    for batch in values.chunks(BATCH) {
        for cursor in cursors(zero, 0..batch.len(), batch.len()) {
            ((cursor.load(batch) - first) + INTEGER_SHIFT).store(&mut places[cursor.row()..]);
        }
        total += sum_at(&places[..batch.len()], table);
    }
    total
}

/// Plain loads are twice as fast as putting vectors together, so this stays out of the kernel.
#[inline(never)]
fn sum_at(places: &[f64], table: &[f64]) -> f64 {
    let entry = |place: &f64| table[place.to_bits() as u32 as usize];
    let ((whole, rest), mut sums) = (places.as_chunks::<8>(), [0.0; 8]);
    for places in whole {
        sums.iter_mut().zip(places).for_each(|(sum, place)| *sum += entry(place));
    }
    let [a, b, c, d, e, f, g, h] = sums;
    rest.iter().map(entry).fold(((a + b) + (c + d)) + ((e + f) + (g + h)), |sum, one| sum + one)
}
