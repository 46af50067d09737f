//! Bounds on the mean of any outcomes within known limits, by betting (Waudby-Smith and Ramdas).
//!
//! Scale the outcomes to lie from 0 to 1. For any b ≥ 0 that is chosen beforehand, the factor
//! (1 + b·x)/(1 + b·m) has mean 1 if m is the true mean. So m is too low once the product of those
//! factors reaches 2/α, and the same with 1 − x gives the upper bound.
//!
//! About a guess c of the mean the factor is (1 + λ·(x − c))/(1 + u), with u = λ·(m − c). Since
//! log(1 + u) ≤ u − u²/2 + u³/3, the logarithm of the product is at least a cubic in m, which
//! falls throughout. Four numbers thus stand for the bets against every m, with no grid.

use super::student::add;
use super::tracked::Running;
use crate::data::rows::Chunk;
use crate::error::{Error, Result, show};
use crate::math::lanes::Real;
use crate::math::special::newton::MOST_STEPS;

/// The capital of two bettors. The second bets little at first, and so has lost less by the time
/// that there are about `LATE` outcomes.
const STAKES: [f64; 2] = [0.95, 0.05];
const LATE: f64 = 3000.0;

pub(crate) struct Betting {
    low: f64,
    high: f64,
    /// Each bettor's log(2/(α·stake)).
    thresholds: [f64; 2],
}

impl Betting {
    /// `threshold` is log(1/α).
    pub fn new([low, high]: [f64; 2], threshold: f64) -> Result<Self> {
        if low < high && (high - low).is_finite() {
            let thresholds = STAKES.map(|stake| threshold + (2.0 / stake).ln());
            return Ok(Self { low, high, thresholds });
        }
        let (low, high) = (show(low), show(high));
        Err(Error::argument(format!("bounds must be finite, with low < high, not ({low}, {high})")))
    }
}

/// The mean at which a cubic falls to the threshold, within 0 and 1. Newton's method takes about
/// four steps, since the cubic is nearly a line.
#[inline(always)]
fn solve<T: Real>([constant, linear, square, cube]: [T; 4], threshold: f64, start: T) -> T {
    let mut mean = start;
    for _ in 0..MOST_STEPS {
        let value = ((cube * mean + square) * mean + linear) * mean + (constant - threshold);
        let slope =
            ((cube * mean * 3.0 + square * 2.0) * mean + linear).at_most(mean.splat(-1e-300));
        let next = (mean - value / slope).at_least(mean.splat(0.0)).at_most(mean.splat(1.0));
        let is_settled = (next - mean).abs().up_to(next * 1e-9);
        mean = next;
        if T::all(is_settled) {
            break;
        }
    }
    mean
}

/// Bets on `x` exceeding `guess`, with a λ that risks at most this share of the capital.
#[inline]
fn bet(cubic: &mut [f64], x: f64, guess: f64, size: f64, most_risked: f64) {
    let size = size.min(most_risked / guess);
    let risked = size * guess;
    cubic[0] += (size * (x - guess)).ln_1p() + risked * (1.0 + risked * (0.5 + risked / 3.0));
    cubic[1] -= size * (1.0 + risked * (1.0 + risked));
    cubic[2] += size * size * (0.5 + risked);
    cubic[3] -= size * size * size / 3.0;
}

/// The sums are those of [`add`], and the cubic's coefficients for each bettor and bound.
impl Running<19> for Betting {
    fn are_sums(&self, sums: &[f64; 19]) -> bool {
        (0.0..=sums[0]).contains(&sums[1])
            && sums[2] >= 0.0
            && sums[4..].iter().step_by(4).all(|&slope| slope <= 0.0)
    }

    #[inline]
    fn learn(&self, sums: &mut [f64; 19], chunk: &Chunk<'_>, row: usize) -> Result<bool> {
        let ([n, total, squares, cubics @ ..], x) = (sums, chunk.outcomes[row]);
        if !(self.low..=self.high).contains(&x) {
            let reason =
                format!("is outside the bounds, {} to {}", show(self.low), show(self.high));
            return Err(Error::value(&[x], reason, true));
        }
        let x = (x - self.low) / (self.high - self.low);
        // A fake outcome has the mean ½ and the greatest variance.
        let guess = (*total + 0.5) / (*n + 1.0);
        let variance = (*squares + 0.25 + (guess - 0.5).powi(2)) / (*n + 1.0);
        // The best size for a fixed horizon n is √(2·threshold/(n·variance)). A logarithm spreads
        // it over many horizons. The first bets risk more, as they alone decide the early bounds.
        let early = 0.5 * (*n + 9.0) * (*n + 9.0).ln();
        let late = 2.0 * (*n + LATE) * (3.0 + *n / LATE).ln();
        let (most_risked, missed) = (0.5 + 2.7 / (*n + 7.0), (*n - *total + 0.5) / (*n + 1.0));
        let bettors = self.thresholds.into_iter().zip([early, late]);
        for (cubics, (threshold, horizon)) in cubics.chunks_exact_mut(8).zip(bettors) {
            let size = (2.0 * threshold / (horizon * variance)).sqrt();
            bet(&mut cubics[..4], x, guess, size, most_risked);
            bet(&mut cubics[4..], 1.0 - x, missed, size, most_risked);
        }
        add([n, total, squares], x);
        Ok(true)
    }

    #[inline(always)]
    fn figures<T: Real>(&self, sums: [T; 19], _: bool) -> [T; 4] {
        let [n, total, _, cubics @ ..] = sums;
        let (zero, mean, range) =
            (n.splat(0.0), total / n.at_least(n.splat(1.0)), self.high - self.low);
        // The bets weigh early outcomes more. Wider bounds are as valid, and never cross.
        let mut reached = [zero; 2];
        for (index, &cubic) in cubics.as_chunks::<4>().0.iter().enumerate() {
            let start = if index % 2 == 0 { mean } else { -mean + 1.0 };
            let root = solve(cubic, self.thresholds[index / 2], start).at_most(start);
            reached[index % 2] = reached[index % 2].at_least(root);
        }
        [reached[0] * range + self.low, -reached[1] * range + self.high, zero, zero]
    }
}
