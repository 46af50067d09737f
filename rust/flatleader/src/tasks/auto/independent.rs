//! The member for independent outcomes: the classical family that has fitted the whole series best.
//! It takes part only while its record is about as good as that of the members that adapt.

use bytemuck::{Pod, Zeroable};

use super::classical::{Classical, log_beta};
use super::noise::{Noise, Support};
use crate::math::special::{LN_TAU, Stirling};

/// The family is chosen and fitted anew after this many outcomes.
const REFIT: f64 = 32.0;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Independent {
    /// The mean and the summed squared deviations, of the values and of their logarithms.
    values: [f64; 2],
    logs: [f64; 2],
    /// The mean of log(1 − x).
    complement: f64,
    range: [f64; 2],
    /// The outcomes that have repeated the least one.
    ties: f64,
    /// The fit: the family's number from 1, or 0 for none, and its parameters.
    family: f64,
    parameters: [f64; 2],
    /// The recent mean of how much more it lost than the members that adapt.
    deficit: f64,
}

impl Independent {
    /// Its law, if it takes part.
    #[inline]
    pub fn law(&self) -> Option<Classical> {
        self.fitted().filter(|_| self.deficit < 0.03)
    }

    /// Its law, if it is to be tried on this outcome: on every eighth while it is far behind.
    #[inline]
    pub fn candidate(&self, seen: f64) -> Option<Classical> {
        self.fitted().filter(|_| self.deficit < 0.3 || (seen as u64).is_multiple_of(8))
    }

    #[inline]
    fn fitted(&self) -> Option<Classical> {
        let [a, b] = self.parameters;
        Some(match self.family as u8 {
            1 => Classical::Normal { mean: a, sd: b },
            2 => Classical::LogNormal { mean: a, sd: b },
            3 => Classical::Gamma { mean: a, shape: b },
            4 => Classical::Beta { a, b },
            5 => Classical::Pareto { least: a, shape: b },
            6 => Classical::Uniform { least: a, greatest: b },
            7 => Classical::NegativeBinomial { mean: a, r: b },
            _ => return None,
        })
    }

    /// Notes the likelihood of an outcome under it and under the members that adapt.
    pub fn judge(&mut self, own: f64, others: f64, seen: f64) {
        let excess = ((others + 1e-300) / (own + 1e-300)).ln().clamp(-10.0, 10.0);
        self.deficit += (excess - self.deficit) / (seen - 2.0 * REFIT + 4.0).clamp(4.0, 500.0);
    }

    /// Learns the outcome that `noise` has just counted.
    pub fn learn(&mut self, x: f64, noise: &Noise) {
        let (n, support) = (noise.seen, noise.support());
        let welford = |[mean, squares]: &mut [f64; 2], x: f64| {
            let step = x - *mean;
            *mean += step / n;
            *squares += step * (x - *mean);
        };
        welford(&mut self.values, x);
        self.ties = if x < self.range[0] { 0.0 } else { self.ties + f64::from(x == self.range[0]) };
        self.range = if n == 1.0 { [x, x] } else { [self.range[0].min(x), self.range[1].max(x)] };
        if self.range[0] > 0.0 {
            welford(&mut self.logs, x.ln());
            if self.range[1] < 1.0 {
                self.complement += ((-x).ln_1p() - self.complement) / n;
            }
        }
        if n >= 2.0 * REFIT && (n as u64).is_multiple_of(REFIT as u64) {
            (self.family, self.parameters) = self.best_fit(n, support).unwrap_or_default();
        }
    }

    /// Drops a fit that was made for a narrower kind of values.
    pub fn forget(&mut self) {
        self.family = 0.0;
    }

    fn best_fit(&self, n: f64, support: Support) -> Option<(f64, [f64; 2])> {
        let ([mean, squares], [log_mean, log_squares], [least, greatest]) =
            (self.values, self.logs, self.range);
        let (variance, log_sd) = (squares / n, (log_squares / n).sqrt());
        if support.is_whole {
            let suits = support.is_count() && variance > 2.0 * mean && mean < 1e12;
            return suits.then_some((7.0, [mean, mean * mean / (variance - mean)]));
        }
        // A density with an edge would win by a heap of values there, and yet miss its quantiles.
        if self.ties > 0.02 * n {
            return None;
        }
        // Each fit has its mean loss, its family and its parameters.
        let entropy = |sd: f64| sd.ln() + 0.5 * (LN_TAU + 1.0);
        let margin = 3.0 * (greatest - least) / n;
        let low = if support.is_signed { least - margin } else { (least - margin).max(0.0) };
        let mut fits = vec![((greatest + margin - low).ln(), 6.0, [low, greatest + margin])];
        if support.is_signed || mean > 9.0 * variance.sqrt() {
            fits.push((entropy(variance.sqrt()), 1.0, [mean, variance.sqrt()]));
        }
        if least > 0.0 && log_sd > 1e-4 {
            fits.push((entropy(log_sd) + log_mean, 2.0, [log_mean, log_sd]));
            // Thom's approximation to the likeliest shape, and Newton's steps from it.
            let gap = mean.ln() - log_mean;
            let start = (3.0 - gap + ((gap - 3.0).powi(2) + 24.0 * gap).sqrt()) / (12.0 * gap);
            let shape = (0..2).fold(start, |shape, _| {
                shape + (Stirling::at(shape).digamma_gap - gap) / Stirling::at(shape).trigamma_gap
            });
            fits.push((Stirling::at(shape).value + shape * gap + log_mean, 3.0, [mean, shape]));
            let excess = (log_mean - least.ln()) * (1.0 + 3.0 / n);
            fits.push((
                excess.ln() + 1.0 + log_mean,
                5.0,
                [(log_mean - excess).exp(), excess.recip()],
            ));
            if greatest < 1.0 {
                let total = mean * (1.0 - mean) / variance - 1.0;
                let (a, b) = (mean * total, (1.0 - mean) * total);
                fits.push((
                    log_beta(a, b) - (a - 1.0) * log_mean - (b - 1.0) * self.complement,
                    4.0,
                    [a, b],
                ));
            }
        }
        let best =
            fits.into_iter().filter(|fit| fit.0.is_finite()).min_by(|a, b| a.0.total_cmp(&b.0));
        best.filter(|_| !support.has_atom() && variance > 1e-280)
            .map(|(_, family, parameters)| (family, parameters))
    }
}
