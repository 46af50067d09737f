//! Rows with weights or censoring, which only a sketch can take.

use crate::data::censored::Interval;
use crate::data::rows::{Chunk, Input};
use crate::error::{Error, Result, show};

/// Weights past this would add up to more than floats can count.
const MOST_WEIGHT: f64 = 1e15;

/// The rows of a chunk that have any weight.
#[derive(Default)]
pub(super) struct Weighted {
    /// A value for each row: NaN if it is missing, and a finite end if it is censored.
    pub values: Vec<f64>,
    /// The values that are known exactly, with their weights.
    pub exact: Vec<(f64, f64)>,
    pub intervals: Vec<Interval>,
}

impl Weighted {
    /// `None` if every row is one exact or missing value, as if there were no such inputs.
    pub fn of(chunk: &Chunk<'_>) -> Result<Option<Self>> {
        let [weights, uppers] =
            [Input::Weights, Input::Upper].map(|one| chunk.inputs[one as usize]);
        if weights.is_none() && uppers.is_none() {
            return Ok(None);
        }
        if chunk.width > 1 || (uppers.is_some() && chunk.labels.is_some()) {
            return Err(Error::argument(
                "only single numbers can be censored, or with labels weighted",
            ));
        }
        let (mut found, mut is_plain) = (Self::default(), true);
        for (row, &x) in chunk.outcomes.iter().enumerate() {
            let refuse = |value: f64, reason: String| {
                Err(Error::value(&[value], reason, false).at_row(|_| row))
            };
            let (weight, upper) =
                (weights.map_or(1.0, |all| all[row]), uppers.map_or(x, |all| all[row]));
            let [low, high] = [x.max(f64::NEG_INFINITY), upper.min(f64::INFINITY)];
            if !(weight.is_nan() || (0.0..=MOST_WEIGHT).contains(&weight)) {
                return refuse(
                    weight,
                    "is no weight: a weight is a frequency, from 0 to 1e15".into(),
                );
            }
            if chunk.labels.is_some() && weight.fract() > 0.0 {
                return refuse(weight, "is not whole, as the weight of a label must be".into());
            }
            if low > high {
                return refuse(low, format!("lies above its interval's upper end, {}", show(high)));
            }
            let is_missing =
                weight.is_nan() || (low < high && low.is_infinite() && high.is_infinite());
            is_plain &= if is_missing { x.is_nan() } else { weight == 1.0 && low == high };
            if is_missing {
                found.values.push(f64::NAN);
            } else if weight > 0.0 && low == high {
                found.values.push(x);
                found.exact.push((x, weight));
            } else if weight > 0.0 {
                found.values.push(if low.is_finite() { low } else { high });
                found.intervals.push(Interval { low: low + 0.0, high: high + 0.0, weight });
            }
        }
        Ok((!is_plain).then_some(found))
    }
}
