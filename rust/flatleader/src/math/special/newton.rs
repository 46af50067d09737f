//! When Newton's method stops.

/// The relative step below which a first-order correction is exact to 10⁻¹⁴.
pub const LAST_STEP: f64 = 1e-7;
/// The iterations after which a fit has failed, and must say so with NaN.
pub const MOST_STEPS: usize = 100;
