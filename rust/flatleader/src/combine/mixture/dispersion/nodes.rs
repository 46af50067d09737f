//! A few weighted points that stand for many counts in the sum of a loss.
//!
//! Small counts stand for themselves. Over half an octave of larger ones a loss is a polynomial to
//! its last digits, so the sum follows from its values at Chebyshev's points.

use std::f64::consts::PI;
use std::sync::LazyLock;

use super::losses::SMALL;
use super::mean::Mean;
use crate::data::sketch::Extent;
use crate::math::lanes::{Instructions, Kernel, Real, cursors};

const POINTS: usize = 14;
/// The half octaves from the small counts to 2⁵³.
const PIECES: usize = 91;
/// So few large values are not worth interpolating.
const FEW: usize = 2 * POINTS;

/// Chebyshev's polynomial k at point j.
static COSINES: LazyLock<[[f64; POINTS]; POINTS]> = LazyLock::new(|| {
    let cosine = |turns: usize| (turns as f64 * PI / (POINTS - 1) as f64).cos();
    std::array::from_fn(|j| std::array::from_fn(|k| cosine(j * k % (2 * (POINTS - 1)))))
});

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub x: f64,
    /// `x` less the centre, to more digits than `x` has.
    pub gap: f64,
    pub weight: f64,
    /// Consecutive nodes make up a group, whose last has the number of its counts here.
    pub closes: f64,
}

/// The nodes of a tally of counts.
pub(super) fn of(tally: &[(f64, f64)], centre: Mean, on: Instructions) -> Vec<Node> {
    let exact = |&(x, weight): &(f64, f64)| Node { x, gap: centre.gap(x), weight, closes: weight };
    let large = tally.iter().filter(|(x, _)| *x >= SMALL);
    if large.clone().nth(FEW).is_none() {
        return tally.iter().map(exact).collect();
    }
    let mut nodes: Vec<_> = tally.iter().filter(|(x, _)| *x < SMALL).map(exact).collect();
    let mut pieces = [const { (Vec::new(), Vec::new()) }; PIECES];
    for &(x, count) in large {
        let half_octaves = (x.to_bits() - SMALL.to_bits()) >> (f64::MANTISSA_DIGITS - 2);
        let (values, counts) = &mut pieces[half_octaves as usize];
        values.push(x);
        counts.push(count);
    }
    let halved = |index: usize| if index.is_multiple_of(POINTS - 1) { 0.5 } else { 1.0 };
    for (values, counts) in &pieces {
        if values.len() <= POINTS {
            nodes.extend(values.iter().zip(counts).map(|(&x, &count)| exact(&(x, count))));
            continue;
        }
        let Extent { min, max, .. } = Extent::of(values, on);
        let moments = on.run(Moments { values, counts, min, max });
        nodes.extend(COSINES.iter().enumerate().map(|(j, cosines)| {
            let sum: f64 = (0..POINTS).map(|k| halved(k) * moments[k] * cosines[k]).sum();
            let along = 0.5 * (max - min) * (1.0 + cosines[1]);
            Node {
                x: min + along,
                gap: centre.gap(min) + along,
                weight: sum * halved(j) * 2.0 / (POINTS - 1) as f64,
                closes: if j == POINTS - 1 { moments[0] } else { 0.0 },
            }
        }));
    }
    nodes
}

/// The sums of Chebyshev's polynomials over values from `min` to `max`.
struct Moments<'a> {
    values: &'a [f64],
    counts: &'a [f64],
    min: f64,
    max: f64,
}

impl Kernel for Moments<'_> {
    type Output = [f64; POINTS];

    #[inline(always)]
    fn run<T: Real>(self, zero: T) -> [f64; POINTS] {
        let (Self { values, counts, min, max }, mut sums) = (self, [zero; POINTS]);
        let scale = 2.0 / (max - min).max(1.0);
        for at in cursors(zero, 0..values.len(), values.len()) {
            let (x, count) = (at.load(values), at.live(at.load(counts)));
            let twice = ((x - min) + (x - max)) * scale;
            let (mut this, mut next) = (count, twice * count * 0.5);
            for sum in &mut sums {
                (*sum, this, next) = (*sum + this, next, twice.fma(next, -this));
            }
        }
        let mut moments = [0.0; POINTS];
        for (k, sum) in sums.iter().enumerate() {
            moments[k] = sum.total();
        }
        moments
    }
}
