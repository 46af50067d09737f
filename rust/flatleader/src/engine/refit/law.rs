//! The forecast of a refitted family.

use rand::RngCore;

use super::state::Kept;
use crate::engine::forecast::Law;
use crate::error::Result;
use crate::fit::Distribution;
use crate::math::log_space::log_add;
use crate::math::tails::Tails;
use crate::math::tails::calibrated::widened;

/// The latest fit, a wide distribution on the family's whole support, and a narrow one at each
/// fitted end. Each has its share, and the logarithm of that.
pub(super) struct Outlook {
    parts: Vec<(Distribution, f64, f64)>,
    step: f64,
    /// The numbers of outcomes and of parameters in the fit, if tails allow for its error.
    calibration: Option<[f64; 2]>,
}

impl Outlook {
    pub fn new(Kept { fitted, n, median, spread, step, extent }: Kept, calibrates: bool) -> Self {
        let (fitted, k) = (fitted.smoothed(n), fitted.form().parameters() as f64);
        let (own, wide) = (fitted.distribution(), fitted.wide(median, spread));
        let (ends, limits) = (own.range(), wide.range());
        let mut parts = vec![(own, n, 0.0), (wide, k / 2.0, 0.0)];
        // The next value sets a record with probability 1/n, and then not by much.
        for side in (0..2).filter(|&side| (ends[side] - limits[side]).abs() > step / 2.0) {
            let scale = (ends[side] - extent[side]).abs().max(spread / n).max(step / 2.0);
            parts
                .extend(ends[side].is_finite().then(|| (fitted.wide(ends[side], scale), 1.0, 0.0)));
        }
        let total: f64 = parts.iter().map(|part| part.1).sum();
        for (_, share, log_share) in &mut parts {
            (*share, *log_share) = (*share / total, (*share / total).ln());
        }
        Self { parts, step, calibration: calibrates.then_some([n, k]) }
    }

    pub fn log_density(&self, x: f64) -> f64 {
        let terms = self.parts.iter().map(|part| part.0.log_recorded(x, self.step) + part.2);
        terms.fold(f64::NEG_INFINITY, log_add)
    }

    pub fn tails(&self, x: f64) -> Tails {
        let (mut logs, mut gaps) = ([f64::NEG_INFINITY; 2], [0.0; 2]);
        for (part, share, log_share) in &self.parts {
            let Tails { lower, upper } = part.tails(x);
            logs = [log_add(logs[0], lower + log_share), log_add(logs[1], upper + log_share)];
            gaps = [gaps[0] + share * lower.exp_m1(), gaps[1] + share * upper.exp_m1()];
        }
        // Near 1, the digits of a probability are in its distance from 1.
        let settled = |side: usize| if gaps[side] > -0.5 { gaps[side].ln_1p() } else { logs[side] };
        let tails = Tails { lower: settled(0), upper: settled(1) };
        self.calibration.map_or(tails, |[n, k]| widened(tails, n, k))
    }
}

impl Law for Outlook {
    fn log_density(&self, x: &[f64]) -> f64 {
        self.log_density(x[0])
    }

    fn range(&self) -> Option<[f64; 2]> {
        Some(self.parts[1].0.range())
    }

    fn tails(&self, x: f64) -> Result<Tails> {
        Ok(self.tails(x))
    }

    fn has_atoms(&self) -> bool {
        self.parts[0].0.unit().is_some() || !self.parts[0].0.atoms().is_empty()
    }

    fn mean(&self) -> Option<Vec<f64>> {
        Some(vec![self.parts.iter().map(|(part, share, _)| share * part.mean()).sum()])
    }

    fn may_lack_mean(&self) -> bool {
        true
    }

    fn sample(&self, _: &mut dyn RngCore) -> Option<Vec<f64>> {
        None
    }
}
