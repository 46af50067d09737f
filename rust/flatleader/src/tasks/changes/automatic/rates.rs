//! Values that come with an exposure or trials.

use crate::data::rows::{Chunk, Input};
use crate::error::{Error, Result, show};

/// What each value is a rate of, if anything. An error names the first row that has no rate.
pub(super) fn sizes<'a>(chunk: &Chunk<'a>) -> Result<Option<(Input, &'a [f64])>> {
    let given = |input: Input| Some((input, chunk.inputs[input as usize]?));
    let Some((input, sizes)) = given(Input::Exposure).or(given(Input::Trials)) else {
        return Ok(None);
    };
    for (row, (&value, &size)) in chunk.outcomes.iter().zip(sizes).enumerate() {
        let (culprit, reason) = if size < 0.0 || size.is_infinite() {
            (size, format!("cannot be the {input} of a row"))
        } else if input == Input::Trials && !(0.0..=size).contains(&value) {
            (value, format!("is not from 0 to its {} trials", show(size)))
        } else if !(value / size).is_finite() {
            (value, format!("cannot come from an exposure of {}", show(size)))
        } else {
            continue;
        };
        return Err(Error::value(&[culprit], reason, true).at_row(|_| row));
    }
    Ok(Some((input, sizes)))
}

/// Whether the steps between rates are clearly larger where the sizes are small, as they are when
/// the noise is mostly that of counting.
pub(super) fn sizes_matter(rates: &[f64], sizes: &[f64]) -> bool {
    let [mut plain, mut weighted, mut logs] = [0.0; 3];
    for (rates, sizes) in rates.windows(2).zip(sizes.windows(2)) {
        let (square, variance) =
            ((rates[1] - rates[0]).powi(2), sizes[0].recip() + sizes[1].recip());
        (plain, weighted, logs) =
            (plain + square, weighted + square / variance, logs + variance.ln());
    }
    // Twice the gain in normal log-likelihood.
    (rates.len() as f64 - 1.0) * (plain / weighted).ln() - logs > 1.0
}
