//! Missing rows are squeezed out of a block before it is scored, and put back afterwards.

pub(crate) fn is_missing(row: &[f64]) -> bool {
    row.iter().any(|value| value.is_nan())
}

/// Whether a row with inputs is missing: it lacks any value, or is no count out of nothing.
#[inline]
pub(crate) fn is_void(y: f64, size: f64, covariates: &[f64]) -> bool {
    y.is_nan() || size.is_nan() || (y == 0.0 && size == 0.0) || is_missing(covariates)
}

/// Numbers are moved this many at a time, where none of them is missing.
const GROUP: usize = 16;

#[inline]
fn has_gap(group: &[f64; GROUP]) -> bool {
    group.iter().fold(false, |has_gap, value| has_gap | value.is_nan())
}

/// Copies the numbers that are present to `buffer[kept..]`, and returns where they end.
#[inline]
fn keep_present(values: &[f64], buffer: &mut [f64], mut kept: usize) -> usize {
    // No branch, since missing values come at random.
    for &value in values {
        buffer[kept] = value;
        kept += usize::from(!value.is_nan());
    }
    kept
}

/// The rows that hold no NaN, copied to `buffer`.
pub(crate) fn squeeze<'a>(rows: &[f64], width: usize, buffer: &'a mut Vec<f64>) -> &'a [f64] {
    if width > 1 {
        buffer.clear();
        rows.chunks_exact(width).filter(|row| !is_missing(row)).for_each(|row| buffer.extend(row));
        return buffer;
    }
    buffer.resize(rows.len(), 0.0);
    let (mut kept, (groups, rest)) = (0, rows.as_chunks::<GROUP>());
    for group in groups {
        if has_gap(group) {
            kept = keep_present(group, buffer, kept);
        } else {
            buffer[kept..kept + GROUP].copy_from_slice(group);
            kept += GROUP;
        }
    }
    kept = keep_present(rest, buffer, kept);
    &buffer[..kept]
}

/// Spreads the first `present` results over `column`, with NaN at the missing rows.
pub(crate) fn spread(column: &mut [f64], mut present: usize, rows: &[f64], width: usize) {
    for (first, group) in
        rows.chunks(GROUP * width).enumerate().map(|(at, group)| (at * GROUP, group)).rev()
    {
        if width == 1 && group.first_chunk().is_some_and(|group| !has_gap(group)) {
            present -= GROUP;
            column.copy_within(present..present + GROUP, first);
            continue;
        }
        for index in (0..group.len() / width).rev() {
            let is_present = !if width == 1 {
                group[index].is_nan()
            } else {
                is_missing(&group[index * width..][..width])
            };
            present -= usize::from(is_present);
            column[first + index] =
                std::hint::select_unpredictable(is_present, column[present], f64::NAN);
        }
    }
}

/// Where the row that came `nth` after squeezing stands among all rows.
pub(crate) fn original_row(rows: &[f64], width: usize, nth: usize) -> usize {
    let mut present = rows.chunks_exact(width).enumerate().filter(|(_, row)| !is_missing(row));
    present.nth(nth).map_or(nth, |(row, _)| row)
}
