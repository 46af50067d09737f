//! Whether surprises come together.
//!
//! A new extreme proves little by itself: a heavy tail sets records too. But in a steady series the
//! innovations are independent, whatever their distribution, and so are their ranks. Ranks that
//! cluster, lately or in the long run, are evidence that an extreme is more than one unlucky draw.

use bytemuck::{Pod, Zeroable};

use super::average::{clip, follow};
use super::baseline::Expectation;
use super::peaks::MEMORY;

/// How many sizes reached each of 32 levels, three to an octave.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Ranks([f64; 32]);

impl Ranks {
    /// Counts a size, and returns −log of the share of sizes that were as large.
    #[inline(always)]
    fn surprise(&mut self, size: f64) -> f64 {
        // The exponent of the cube is three times the logarithm, rounded down.
        let exponent = ((size * size * size).abs().to_bits() >> 52) as usize;
        let level = exponent.saturating_sub(1022).min(self.0.len() - 1);
        if self.0[0] > 2.0 * MEMORY {
            self.0 = self.0.map(|count| count / 2.0);
        }
        self.0[..=level].iter_mut().for_each(|count| *count += 1.0);
        if level == 0 { 0.0 } else { (self.0[0] / self.0[level]).ln() }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Clustering {
    innovations: Ranks,
    residuals: Ranks,
    /// The sums of a regression of the innovations' size on the forecast.
    growth: [f64; 2],
    mean_surprise: f64,
    /// The excess surprise of the last 20 innovations or so, and of the last 3.
    lately: [f64; 2],
    /// A cumulative sum of the residuals' surprise.
    away: f64,
    /// The sum of products of each excess surprise with those just before it, and its terms.
    products: [f64; 2],
    /// The mean size of the last ten innovations or so.
    volatility: f64,
    /// The mean size of innovations in those units, and its mean square.
    standardised: [f64; 2],
}

impl Clustering {
    /// Learns a row, and returns the evidence in nats. The weights were chosen on real streams.
    #[inline(always)]
    pub fn update(
        &mut self,
        expected: &Expectation,
        residual: f64,
        innovation: f64,
        rows: f64,
        in_incident: bool,
    ) -> f64 {
        // Many steady series vary more where they are higher, which is no clustering.
        let carried = expected.carried / expected.scale;
        let growth = (1.0 + carried * self.growth[0] / (self.growth[1] + 5.0)).max(0.3);
        let surprise = self.innovations.surprise(innovation / growth).min(4.0);
        follow(&mut self.mean_surprise, surprise, rows, 1000.0);
        let excess = surprise - self.mean_surprise;
        let size = clip(innovation.abs() / (self.volatility + 0.1), 0.0, 8.0);
        follow(&mut self.volatility, innovation.abs().min(8.0), rows, 10.0);
        if !in_incident {
            let rate = clip(rows, 1.0, MEMORY / 5.0).recip();
            for (mean, term) in self.standardised.iter_mut().zip([size, size * size]) {
                *mean += rate * (term - *mean);
            }
            let carried = clip(carried, -6.0, 6.0);
            self.growth[0] = 0.999 * self.growth[0] + carried * (innovation.abs().min(8.0) - 1.0);
            self.growth[1] = 0.999 * self.growth[1] + carried * carried;
            let ([sum, terms], keep) = (self.products, 1.0 - 1.0 / MEMORY);
            self.products = [keep * sum + excess * self.lately[1], keep * terms + 1.0];
        }
        self.lately = [0.95 * self.lately[0] + excess, 0.7 * self.lately[1] + 0.3 * excess];
        self.away =
            clip(self.away + self.residuals.surprise(residual / expected.scale) - 2.0, 0.0, 20.0);
        let [sum, terms] = self.products;
        let long_run = 30.0 * (sum - 0.6 * terms.sqrt()) / (terms + 200.0) - 0.7;
        // Where the recent volatility leaves normal innovations, as under GARCH, bursts are ordinary.
        let unexplained = clip(5.0 * (self.ratio() - 1.75), 0.0, 1.0);
        0.06 * self.lately[0].max(-5.0) + 0.07 * self.away + unexplained * clip(long_run, 0.0, 3.5)
    }

    /// Geary's ratio of the innovations over their recent volatility. It is about 1.7 if they are
    /// normal, 2.3 for Student's t with 2 degrees of freedom, and 3 for Cauchy's.
    #[inline]
    pub fn ratio(&self) -> f64 {
        let [size, square] = self.standardised;
        square / (size * size + 1e-9)
    }

    pub fn forget_recent(&mut self) {
        (self.lately, self.away) = ([0.0; 2], 0.0);
    }
}
