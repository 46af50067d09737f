//! A parameter that a mixture covers with a geometric grid, and its best value between the points.

use std::f64::consts::SQRT_2;

/// The values of r that the negative binomial mixes where r is unknown: 6·10⁻⁵ to 1.5·10⁶.
pub(super) const DISPERSIONS: Grid =
    Grid { name: "r", first: 1.0 / 16384.0, ratio: SQRT_2, points: 70 };

/// The points that the interpolating polynomial passes through.
const SPAN: usize = 13;

/// Component `j` of a mixture has the parameter `name` at `first · ratio^j`. One more component
/// may follow the points: their limit, where the parameter is infinite.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    pub name: &'static str,
    pub first: f64,
    pub ratio: f64,
    /// At least [`SPAN`].
    pub points: u32,
}

impl Grid {
    pub fn at(&self, position: f64) -> f64 {
        self.first * self.ratio.powf(position)
    }
}

/// Where a smooth function is least, and how far that lies below `values[best]`, the least of its
/// values on the grid.
pub(super) fn refine(values: &[f64], best: usize) -> (f64, f64) {
    let first = best.saturating_sub(SPAN / 2).min(values.len() - SPAN);
    // Newton's divided differences, on points one apart.
    let mut terms: [f64; SPAN] = std::array::from_fn(|index| values[first + index] - values[best]);
    for order in 1..SPAN {
        for index in (order..SPAN).rev() {
            terms[index] = (terms[index] - terms[index - 1]) * (1.0 / order as f64);
        }
    }
    let evaluate = |position: f64| {
        let [mut value, mut slope, mut bend] = [0.0; 3];
        for (index, term) in terms.iter().enumerate().rev() {
            let distance = position - (first + index) as f64;
            bend = bend * distance + 2.0 * slope;
            slope = slope * distance + value;
            value = value * distance + term;
        }
        (value, slope, bend)
    };

    let (low, high) = (best.saturating_sub(1) as f64, (best + 1).min(values.len() - 1) as f64);
    let mut position = best as f64;
    for _ in 0..4 {
        let (_, slope, bend) = evaluate(position);
        if bend > 0.0 {
            position = (position - slope / bend).clamp(low, high);
        }
    }
    let fall = -evaluate(position).0;
    if fall > 0.0 { (position, fall) } else { (best as f64, 0.0) }
}
