//! The two sweeps of a row through a factor.

use std::ops::Range;

/// The floats in a factor of this many columns, the response included.
#[inline(always)]
pub const fn len(columns: usize) -> usize {
    columns * (columns + 1) / 2
}

/// Where row `i` lies.
#[inline(always)]
pub(super) fn span(columns: usize, i: usize) -> Range<usize> {
    len(columns) - len(columns - i)..len(columns) - len(columns - i - 1)
}

/// Calls `$body` on a row. Small factors get a copy of it for their own size, with no loop and the
/// row in registers.
macro_rules! sized {
    ($columns:expr, $row:ident, $body:ident($($argument:expr),*)) => {
        sized!(@ $columns, $row, $body($($argument),*), 3 4 5 6 7 8 9 10 11 12)
    };
    (@ $columns:expr, $row:ident, $body:ident $arguments:tt, $($size:literal)*) => {
        match $columns {
            $($size if let Some(own) = $row.first_chunk_mut::<$size>() => {
                let mut copy = *own;
                let result = $body::<$size>(&mut copy, $size, $arguments);
                *own = copy;
                result
            })*
            columns => $body::<0>($row, columns, $arguments),
        }
    };
}

/// Calls `step` with 0, 1, … below `count`, until it returns false. It is unrolled unless `SIZE` is 0.
#[inline(always)]
fn each_row<const SIZE: usize>(count: usize, mut step: impl FnMut(usize) -> bool) {
    if SIZE == 0 {
        (0..count).all(step);
        return;
    }
    macro_rules! unrolled {
        ($($i:literal)*) => {$(
            if const { $i < SIZE } && ($i >= count || !step($i)) {
                return;
            }
        )*};
    }
    unrolled!(0 1 2 3 4 5 6 7 8 9 10 11);
}

type Floor<'a> = &'a dyn Fn(usize) -> f64;

#[inline(always)]
fn eliminate<const SIZE: usize>(
    row: &mut [f64],
    columns: usize,
    (entries, floor): (&[f64], Floor<'_>),
) -> f64 {
    let (entries, mut leverage) = (&entries[..len(columns)], 0.0);
    each_row::<SIZE>(
        columns - 1,
        #[inline(always)]
        |i| {
            let ((pivot, above), (own, later)) =
                (entries[span(columns, i)].split_at(1), row.split_at_mut(i + 1));
            let (value, pivot) = (own[i], pivot[0]);
            if pivot > 0.0 {
                leverage += value * value / pivot;
                later.iter_mut().zip(above).for_each(|(x, u)| *x -= value * u);
            } else if value != 0.0 && value * value > floor(i) * (1.0 + leverage) {
                leverage = f64::INFINITY;
            }
            true
        },
    );
    leverage
}

#[inline(always)]
fn rotate<const SIZE: usize>(
    row: &mut [f64],
    columns: usize,
    (entries, weight, pull, floor): (&mut [f64], f64, f64, Floor<'_>),
) {
    let entries = &mut entries[..len(columns)];
    // `growth` is 1 + weight·(the leverage so far), so no division waits for another.
    let (mut growth, mut share) = (1.0, 1.0);
    each_row::<SIZE>(
        columns,
        #[inline(always)]
        |i| {
            let (own, later) = row.split_at_mut(i + 1);
            let (value, (pivot, above)) = (own[i], entries[span(columns, i)].split_at_mut(1));
            let (square, last) = (weight * share * value * value, above.len().wrapping_sub(1));
            if pivot[0] == 0.0 {
                if square == 0.0 || square <= floor(i) {
                    return true;
                }
                pivot[0] = square;
                above.iter_mut().zip(later).for_each(|(u, x)| *u = *x / value);
                above.get_mut(last).into_iter().for_each(|z| *z += pull / (weight * value));
                return false;
            }
            let (per_pivot, earlier) = (value / pivot[0], growth);
            growth += weight * value * per_pivot;
            share = growth.recip();
            pivot[0] += square;
            let (kept, gain) = (earlier * share, per_pivot * share);
            let taken = weight * gain;
            for (u, x) in above.iter_mut().zip(later) {
                (*u, *x) = (kept * *u + taken * *x, *x - value * *u);
            }
            above.get_mut(last).into_iter().for_each(|z| *z += pull * gain);
            true
        },
    );
}

#[inline(never)]
pub(super) fn predict(entries: &[f64], columns: usize, row: &mut [f64], floor: Floor<'_>) -> f64 {
    sized!(columns, row, eliminate(entries, floor))
}

#[inline(never)]
pub(super) fn add(
    entries: &mut [f64],
    columns: usize,
    row: &mut [f64],
    [weight, pull]: [f64; 2],
    floor: Floor<'_>,
) {
    sized!(columns, row, rotate(entries, weight, pull, floor));
}
