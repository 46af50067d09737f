//! The part of a series' state whose length is the same for every model. After it come the
//! seasons, the covariates' fit, and the rows themselves while there are few.

use bytemuck::{Pod, Zeroable};

use super::calibration::Histogram;
use super::continuous::Scales;
use super::independent::Independent;
use super::levels::Levels;
use super::noise::Noise;
use super::proportions::Correlation;
use super::variogram::Variogram;
use super::weights::Weights;
use crate::data::calendar::Clock;
use crate::engine::state::TOTALS;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Core {
    /// The counts and the summed loss, laid out as a family's are.
    pub totals: [f64; TOTALS],
    /// The rows so far, missing ones included.
    pub rows: f64,
    /// The steps since the last outcome that had none.
    pub skipped: f64,
    /// The recent mean of the exposure or trials.
    pub usual_size: f64,
    pub clock: Clock,
    pub noise: Noise,
    pub levels: Levels,
    pub scales: Scales,
    pub histogram: Histogram,
    pub correlation: Correlation,
    pub independent: Independent,
    pub variogram: Variogram,
    pub weights: Weights,
}

pub(super) const CORE: usize = size_of::<Core>() / 8;

pub(super) fn core(state: &[f64]) -> &Core {
    &bytemuck::cast_slice(&state[..CORE])[0]
}
