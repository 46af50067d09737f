//! The step that a column was recorded in.

use serde::{Deserialize, Serialize};

use crate::data::sketch::{Cell, LARGEST_WHOLE};

/// Numbers that are not rounded are taken to be known to this share of their spread.
const FINEST: f64 = 5e-5;
/// The relative error of a number that has passed through a few 32-bit operations.
const SINGLE_ERROR: f64 = 4e-7;
/// The same for 64 bits, or for 15 printed digits.
const DOUBLE_ERROR: f64 = 2e-14;
/// No value on a grid lies further from it than this share of a step.
pub(crate) const SLACK: f64 = 0.02;
/// A step that is no power of ten must save this many nats, or it is put down to chance.
const LEAST_SAVING: f64 = 5.0;

/// How finely a column was recorded.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// The width of the cell that a value stands for.
    pub size: f64,
    /// Whether the values lie on a grid. If not, `size` is only what a tie is worth.
    pub is_grid: bool,
}

impl Step {
    /// The step of whole numbers.
    pub const WHOLE: Self = Self { size: 1.0, is_grid: true };

    /// The step of these cells, whose values are about `spread` apart.
    pub(super) fn of(cells: &[Cell], spread: f64) -> Self {
        let mut values: Vec<f64> = cells.iter().flat_map(|cell| [cell.low, cell.high]).collect();
        values.dedup();
        let largest = values.iter().fold(0.0, |most: f64, x| most.max(x.abs()));
        let repeats = cells.iter().map(|cell| cell.weight).sum::<f64>() / values.len() as f64;
        let grid = match decimal(&values, largest) {
            Some(scale) => {
                let step = multiple(&values, scale, repeats);
                Some(converted(&values, 1.001 * step).unwrap_or(step))
            }
            None => converted(&values, largest * DOUBLE_ERROR),
        };
        let finest = (FINEST * spread).max(f64::MIN_POSITIVE);
        grid.map_or(Self { size: finest, is_grid: false }, |size| Self { size, is_grid: true })
    }

    /// Whether the grid through `x` also passes through zero.
    pub(super) fn reaches_zero_from(self, x: f64) -> bool {
        let steps = x / self.size;
        self.is_grid && (steps - steps.round()).abs() <= SLACK
    }
}

/// The number of decimals that every value has, as the scale that makes them whole.
fn decimal(values: &[f64], largest: f64) -> Option<f64> {
    if largest <= LARGEST_WHOLE && values.iter().all(|x| x.fract() == 0.0) {
        return Some(1.0);
    }
    let (first, last) = (values.first()?, values.last()?);
    // A difference or a sum carries the error of its terms, which the middle value stands for.
    let floor = 2.0 * values[values.len() / 2].abs().max(values[values.len() / 4].abs());
    let coarsest = -(last - first).log10().floor().clamp(-290.0, 290.0) as i32;
    let scales = (coarsest..300).map(|decimals| 10f64.powi(decimals));
    scales.take_while(|scale| largest * scale < 1e11).find(|scale| {
        let is_near = |x: &f64| {
            let error = (SINGLE_ERROR * (x.abs() + floor) * scale).min(SLACK);
            (x * scale - (x * scale).round()).abs() <= error
        };
        values.iter().all(is_near)
    })
}

/// The widest grid, such as halves or tens, among values that are whole when multiplied by `scale`.
fn multiple(values: &[f64], scale: f64, repeats: f64) -> f64 {
    let (mut divisor, mut gaps) = (0, 0.0);
    for pair in values.windows(2) {
        let mut gap = ((pair[1] * scale).round() - (pair[0] * scale).round()) as u64;
        gaps += f64::from(gap > 0);
        while gap > 0 {
            (divisor, gap) = (gap, divisor % gap);
        }
        if divisor == 1 {
            break;
        }
    }
    let divisor = divisor.max(1) as f64;
    let is_shown = (gaps - 1.0) * divisor.ln() > LEAST_SAVING || (gaps > 1.0 && repeats >= 5.0);
    if is_shown { divisor / scale } else { scale.recip() }
}

/// A grid that the values lie within `error` of, such as thirds, or knots in miles an hour.
fn converted(values: &[f64], error: f64) -> Option<f64> {
    let gaps = values.windows(2).map(|pair| pair[1] - pair[0]).enumerate();
    let (place, gap) =
        gaps.filter(|gap| gap.1 > 1e-3 * error).min_by(|a, b| a.1.total_cmp(&b.1))?;
    let (below, above) = values.split_at(place);
    let parts = (1..=6).map(f64::from).take_while(|parts| gap / parts > 4.0 * error);
    parts.into_iter().find_map(|parts| {
        // The steps that suit the values so far. Each further value narrows them, or leaves none.
        let (mut least, mut most) = ((gap - error) / parts, (gap + error) / parts);
        let mut saving = -2.0 * parts.ln();
        for x in above.iter().skip(2).chain(below.iter().rev()) {
            let distance = (x - above[0]).abs();
            let (first, last) =
                (((distance - error) / most).ceil(), ((distance + error) / least).floor());
            if first > last {
                return None;
            }
            if first == last && first > 0.0 {
                saving -= ((2.0 * error + first * (most - least)) / least).min(1.0).ln();
                least = least.max((distance - error) / first);
                most = most.min((distance + error) / first);
            }
        }
        (saving > 2.0 * LEAST_SAVING).then(|| least.midpoint(most))
    })
}
