//! Typing errors: a few far values that are cheaper to write out than to explain.

use crate::data::sketch::Cell;
use crate::fit::{Fitted, Sample};

/// A suspect lies this many times as far from the median as the nearest value that is not one.
const GAP: f64 = 2.0;
/// And at least this many standard deviations.
const LEAST_DISTANCE: f64 = 4.0;
/// The nats that an escape pays beyond its row and its digits. A value in the tail of its own
/// family is then set aside less than once in a hundred samples.
const TOLL: f64 = 5.0;

/// The few cells at either end that stand apart from the rest.
pub(super) fn suspects(sample: &Sample) -> Vec<Cell> {
    let (cells, n, median) = (sample.cells(), sample.n(), sample.median());
    let most = (n / 50.0).min(n.sqrt()).max(1.0 + f64::from(n >= 50.0)) * f64::from(n >= 20.0);
    let distance = |cell: &Cell| (cell.low - median).abs().min((cell.high - median).abs());
    let stands_apart = |outer: &Cell, inner: &Cell| {
        let is_far = distance(outer) > GAP * (distance(inner) + sample.step().size)
            && distance(outer) > LEAST_DISTANCE * sample.spread();
        // A few negative values among positive ones may be codes for "missing".
        is_far || (outer.high < 0.0 && inner.low >= 0.0)
    };
    let count = |inwards: &mut dyn Iterator<Item = (&Cell, &Cell)>| {
        let mut weight = 0.0;
        let few = inwards.take_while(|(outer, _)| {
            weight += outer.weight;
            weight <= most
        });
        (1..)
            .zip(few)
            .filter(|(_, (outer, inner))| stands_apart(outer, inner))
            .last()
            .map_or(0, |(count, _)| count)
    };
    let below = count(&mut cells.windows(2).map(|pair| (&pair[0], &pair[1])));
    let above = count(&mut cells.windows(2).rev().map(|pair| (&pair[1], &pair[0])));
    [&cells[..below], &cells[(cells.len() - above).max(below)..]].concat()
}

/// What each value of `cell` pays to leave: its row, its order of magnitude, and its digits.
pub(super) fn escape(sample: &Sample, cell: &Cell) -> f64 {
    let distance = (cell.low - sample.median()).abs().max(sample.step().size);
    let magnitude = (distance / sample.spread()).ln_1p();
    sample.n().ln() + TOLL + 2.0 * magnitude.ln_1p() + (2.0 * distance).ln()
}

/// Whether `cell` is cheaper to write out than under `fitted`, which was fitted without it.
pub(super) fn would_leave(sample: &Sample, cell: &Cell, fitted: &Fitted) -> bool {
    let distribution = fitted.distribution();
    let loss = distribution.unit().map_or(0.0, f64::ln) - distribution.log_density(cell.low);
    escape(sample, cell) < loss
}
