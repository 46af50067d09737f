//! What the series of a panel lend each other: a start, a variance, a season and the members'
//! first weights.

use super::members::Lanes;
use super::noise::Usual;
use super::profile::Strength;
use super::seasons::{MOST_SEASONS, SharedSeason};
use super::weights::Weights;

#[derive(Clone, Debug)]
pub(super) struct Pool {
    /// A level, and how many outcomes it is worth.
    pub start: [f64; 2],
    /// A share of outcomes other than zero, and how many outcomes it is worth.
    pub nonzero: [f64; 2],
    /// The relative growth for each row that sparse series share.
    pub growth: f64,
    /// Taylor's law: log variance = intercept + slope · log |mean| over a range of log means, and
    /// how many rows it is worth.
    pub intercept: f64,
    pub slope: f64,
    pub range: [f64; 2],
    pub variance_weight: f64,
    pub seasons: [SharedSeason; MOST_SEASONS],
    pub log_prior: Lanes,
    pub weights: Weights,
    /// The rows of the series whose seasons it has learnt from.
    pub rows: f64,
}

impl Pool {
    /// What a series on its own starts from.
    pub fn empty(log_prior: Lanes) -> Self {
        let season =
            SharedSeason { effects: Vec::new(), strength: Strength { share: 0.2, weight: 3.0 } };
        Self {
            start: [0.0; 2],
            growth: 0.0,
            nonzero: [0.5, 0.6],
            intercept: 0.0,
            slope: 0.0,
            range: [0.0; 2],
            variance_weight: 0.0,
            seasons: std::array::from_fn(|_| season.clone()),
            log_prior,
            weights: Weights::START,
            rows: 0.0,
        }
    }

    #[inline]
    pub fn usual(&self, mean: f64) -> Usual {
        if self.variance_weight == 0.0 {
            return Usual::default();
        }
        let log_mean = mean.abs().max(1e-300).ln();
        // Beyond the panel's own means, the variance goes on in proportion.
        let inside = log_mean.clamp(self.range[0], self.range[1]);
        let log_variance =
            self.intercept + self.slope * inside + self.slope.min(1.0) * (log_mean - inside);
        Usual { variance: log_variance.exp(), weight: self.variance_weight }
    }
}
