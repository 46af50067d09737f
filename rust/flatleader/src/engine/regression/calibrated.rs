//! Tails for alerts.
use super::estimate::Estimate;
use crate::math::tails::Tails;
impl Estimate {
    pub fn calibrated(&self, grid: &[f64], y: f64) -> Tails {
        let _ = super::dispersion::posterior(grid);
        self.predict(crate::method::strategy::Strategy::Bayes).tails_at(y)
    }
}
