//! A few weighted points that stand for many counts in the sum of a loss.
//!
//! Small counts stand for themselves. Over half an octave of larger ones a loss is a polynomial to
//! its last digits, so the sum follows from its values at Chebyshev's points.

use std::f64::consts::PI;
use std::sync::LazyLock;

use super::losses::SMALL;
use super::mean::Mean;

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

#[derive(Clone, Copy)]
struct Piece {
    low: f64,
    high: f64,
    /// The sums of Chebyshev's polynomials.
    moments: [f64; POINTS],
}

/// The nodes of a tally of counts.
pub(super) fn of(tally: &[(f64, f64)], centre: Mean) -> Vec<Node> {
    let exact = |&(x, weight): &(f64, f64)| Node { x, gap: centre.gap(x), weight, closes: weight };
    if tally.iter().filter(|(x, _)| *x >= SMALL).count() <= FEW {
        return tally.iter().map(exact).collect();
    }
    let mut nodes: Vec<_> = tally.iter().filter(|(x, _)| *x < SMALL).map(exact).collect();
    let mut pieces = [Piece { low: f64::INFINITY, high: 0.0, moments: [0.0; POINTS] }; PIECES];
    let large = tally.iter().filter(|(x, _)| *x >= SMALL);
    let place = |x: f64| ((x.to_bits() - SMALL.to_bits()) >> (f64::MANTISSA_DIGITS - 2)) as usize;
    for &(x, _) in large.clone() {
        let Piece { low, high, .. } = &mut pieces[place(x)];
        // These seldom change, so a branch is faster than waiting for the last store.
        if x < *low || x > *high {
            (*low, *high) = (low.min(x), high.max(x));
        }
    }
    for &(x, count) in large {
        let Piece { low, high, moments } = &mut pieces[place(x)];
        let twice = 2.0 * ((x - *low) - (*high - x)) / (*high - *low).max(1.0);
        let (mut this, mut next) = (count, 0.5 * twice * count);
        for moment in moments {
            *moment += this;
            (this, next) = (next, twice * next - this);
        }
    }
    let halved = |index: usize| if index.is_multiple_of(POINTS - 1) { 0.5 } else { 1.0 };
    for Piece { low, high, moments } in pieces.iter().filter(|piece| piece.moments[0] > 0.0) {
        if low == high {
            nodes.push(exact(&(*low, moments[0])));
            continue;
        }
        nodes.extend(COSINES.iter().enumerate().map(|(j, cosines)| {
            let sum: f64 = (0..POINTS).map(|k| halved(k) * moments[k] * cosines[k]).sum();
            let along = 0.5 * (high - low) * (1.0 + cosines[1]);
            Node {
                x: low + along,
                gap: centre.gap(*low) + along,
                weight: sum * halved(j) * 2.0 / (POINTS - 1) as f64,
                closes: if j == POINTS - 1 { moments[0] } else { 0.0 },
            }
        }));
    }
    nodes
}
