//! Special functions, in forms that keep their digits. Those generic over
//! [`Real`](crate::math::lanes::Real) serve scalar and vector code alike.

mod bessel;
mod exp;
mod expansion;
mod log;
pub mod newton;
mod stirling;
mod trig;

pub use bessel::Bessel;
pub use exp::{exp, exp_m1, exp_rest};
pub use expansion::Expansion;
pub use log::{Ratio, SlowLog, ln, ln_1p};
pub use stirling::{Stirling, log_beta_rest, log_factorial_rest};
pub use trig::sin_cos;

/// log 2π.
pub const LN_TAU: f64 = 1.837_877_066_409_345_6;
