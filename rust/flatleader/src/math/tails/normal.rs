//! The normal distribution. Q − k is a sum of Hermite polynomials, which integrate in closed form.

use super::{Tails, flatten};
use crate::math::lanes::Real;
use crate::math::special::{LN_TAU, ln};

/// (z + 5) times Mills' ratio in powers of (z − 5)/(z + 5), fitted to 3e-16 for all z ≥ 0.
const MILLS: ([f64; 8], [f64; 8], [f64; 7]) = (
    [
        1.928_081_047_153_157_8,
        -1.667_866_595_188_962,
        1.241_547_061_573_868,
        -0.785_911_075_546_375_7,
        0.413_644_715_732_542_36,
        -0.173_254_734_091_518_76,
        0.052_125_502_416_080_68,
        -0.007_503_282_768_653_042,
    ],
    [
        -0.001_999_962_021_267_729,
        0.001_365_858_816_349_647_6,
        -1.488_327_414_851_650_4e-4,
        -1.247_342_626_600_514e-4,
        4.181_331_469_574_555e-5,
        9.971_148_298_923_085e-6,
        -6.941_700_609_564_945e-6,
        -8.298_689_394_855_559e-7,
    ],
    [
        1.087_942_493_952_362_8e-6,
        8.978_341_548_404_004e-8,
        -1.700_134_492_254_433_4e-7,
        -1.257_236_995_489_898_2e-8,
        2.367_968_496_638_553e-8,
        1.262_664_393_784_261e-9,
        -2.046_960_932_847_683_3e-9,
    ],
);

/// Past here z² overflows. The log tail stays at this bound's.
const LARGEST_Z: f64 = 1e154;

/// Mills' ratio P(Z > z)/φ(z), for z ≥ 0.
#[inline(always)]
pub(crate) fn mills<T: Real>(z: T) -> T {
    let inverse = (z + 5.0).inverse();
    let t = inverse.fma(z.splat(-10.0), z.splat(1.0));
    // Three short chains of products run side by side, where one long chain would wait on itself.
    let eighth = t.squared().squared().squared();
    let high = t.polynomial(&MILLS.2).fma(eighth, t.polynomial(&MILLS.1));
    inverse * high.fma(eighth, t.polynomial(&MILLS.0))
}

/// The z ≥ 0 with this log P(Z > z), to 10⁻¹⁰: Hastings' approximation, and a step of Halley's method.
#[inline(always)]
pub(super) fn normal_score<T: Real>(log_tail: T) -> T {
    let (log_tail, zero) = (log_tail.at_least(log_tail.splat(-1e100)), log_tail.splat(0.0));
    let t = (log_tail * -2.0).sqrt();
    let short = t.polynomial(&[2.515_517, 0.802_853, 0.010_328])
        / t.polynomial(&[1.0, 1.432_788, 0.189_269, 0.001_308]);
    let z = (t - short).at_least(zero);
    let ratio = mills(z);
    let miss = ln(ratio) - (z.squared() + LN_TAU) * 0.5 - log_tail;
    let bend = (-z * ratio + 1.0).at_least(zero);
    (z + miss * ratio / (miss * bend * 0.5 + 1.0)).at_least(zero)
}

/// The tails where E[Q − k; Z > z] = φ(z)·z·(share₀ + share₁·z² + …).
#[inline(always)]
fn hermite<T: Real, const TERMS: usize>(z: T, flattening: T, share: &[f64; TERMS]) -> Tails<T> {
    let distance = z.abs().at_most(z.splat(LARGEST_Z));
    let square = distance.squared();
    let ratio = flatten(mills(distance), flattening, distance * square.polynomial(share));
    Tails::from_masses(z.splat(0.0).up_to(z), (square + LN_TAU) * -0.5, z.splat(-0.0), ratio)
}

/// The normal family at z = (x − mean)/sd, where Q = z² + (z² − 1)²/2.
#[inline(always)]
pub fn normal<T: Real>(z: T, flattening: T) -> Tails<T> {
    hermite(z, flattening, &[1.5, 0.5])
}

/// The normal family with a known standard deviation, where Q = z².
#[inline(always)]
pub fn normal_known_sd<T: Real>(z: T, flattening: T) -> Tails<T> {
    hermite(z, flattening, &[1.0])
}

/// The inverse Gaussian distribution Φ(a) + exp(2λ/μ)·Φ(−b), where a and b are (x ∓ μ)·√(λ/x)/μ.
/// It is in Mills' ratios, so that nothing overflows.
#[inline(always)]
pub(crate) fn inverse_gaussian_plugin<T: Real>(a: T, b: T) -> Tails<T> {
    let (zero, reflected) = (a.splat(0.0), mills(b));
    let is_upper = zero.up_to(a);
    let ratio = mills(a.abs()) + T::select(is_upper, -reflected, reflected);
    Tails::from_far(is_upper, ln(ratio.at_least(zero)) - (a.squared() + LN_TAU) * 0.5)
}
