//! Missing rows are squeezed out of a block before it is scored, and put back afterwards.

fn is_missing(row: &[f64]) -> bool {
    row.iter().any(|value| value.is_nan())
}

/// The rows that hold no NaN, copied to `buffer`.
pub(crate) fn squeeze<'a>(rows: &[f64], width: usize, buffer: &'a mut Vec<f64>) -> &'a [f64] {
    if width > 1 {
        buffer.clear();
        rows.chunks_exact(width).filter(|row| !is_missing(row)).for_each(|row| buffer.extend(row));
        return buffer;
    }
    // No branch, since missing values come at random.
    buffer.resize(rows.len(), 0.0);
    let mut kept = 0;
    for &value in rows {
        buffer[kept] = value;
        kept += usize::from(!value.is_nan());
    }
    &buffer[..kept]
}

/// Spreads the first `present` results over `column`, with NaN at the missing rows.
pub(crate) fn spread(column: &mut [f64], mut present: usize, rows: &[f64], width: usize) {
    for (index, row) in rows.chunks_exact(width).enumerate().rev() {
        let is_present = !is_missing(row);
        present -= usize::from(is_present);
        column[index] = std::hint::select_unpredictable(is_present, column[present], f64::NAN);
    }
}

/// Where the row that came `nth` after squeezing stands among all rows.
pub(crate) fn original_row(rows: &[f64], width: usize, nth: usize) -> usize {
    let mut present = rows.chunks_exact(width).enumerate().filter(|(_, row)| !is_missing(row));
    present.nth(nth).map_or(nth, |(row, _)| row)
}
