//! The log-gamma function and its derivatives, less the leading terms that cancel in use.

use super::{LN_TAU, Ratio, ln};
use crate::math::lanes::Real;

/// From here up, the asymptotic series is exact to the last digit.
const SHIFT: f64 = 10.0;
const BERNOULLI: [f64; 8] = [
    1.0 / 6.0,
    -1.0 / 30.0,
    1.0 / 42.0,
    -1.0 / 30.0,
    5.0 / 66.0,
    -691.0 / 2730.0,
    7.0 / 6.0,
    -3617.0 / 510.0,
];

/// The coefficients of Stirling's series after `order` derivatives, without their sign.
const fn series(order: usize) -> [f64; 8] {
    let mut terms = BERNOULLI;
    let mut index = 0;
    while index < terms.len() {
        let power = (2 * index + 1) as f64;
        terms[index] /= power * (power + 1.0);
        let mut taken = 0;
        while taken < order {
            terms[index] *= power + taken as f64;
            taken += 1;
        }
        index += 1;
    }
    terms
}

/// W(a) = log Γ(a) − a·log a + a and its derivatives, for a > 0.
#[derive(Clone, Copy, Debug)]
pub struct Stirling<T> {
    /// W(a), about ½·log(2π/a) for large a.
    pub value: T,
    /// −W′(a) = log a − ψ(a).
    pub digamma_gap: T,
    /// W″(a) = ψ′(a) − 1/a.
    pub trigamma_gap: T,
    /// −W‴(a) = −ψ″(a) − 1/a².
    pub tetragamma_gap: T,
}

impl<T: Real> Stirling<T> {
    /// Evaluates at `a`. Once inlined, the fields that go unread cost nothing.
    #[inline(always)]
    pub fn at(a: T) -> Self {
        let one = a.splat(1.0);
        let large = a.splat(SHIFT).up_to(a);
        let b = T::select(large, a, a + SHIFT);
        let t = b.inverse();
        let t2 = t.squared();
        let far = Self {
            value: t.fma(t2.polynomial(&const { series(0) }), a.splat(0.5 * LN_TAU)),
            digamma_gap: t2.fma(t2.polynomial(&const { series(1) }), t * 0.5),
            trigamma_gap: t2 * t.fma(t2.polynomial(&const { series(2) }), a.splat(0.5)),
            tetragamma_gap: t2 * t * t.fma(t2.polynomial(&const { series(3) }), one),
        };
        if T::all(large) {
            return Self { value: far.value - ln(a) * 0.5, ..far };
        }

        // Γ(a + 10) = Γ(a)·p with p = a(a + 1)…(a + 9), a quintic in u = a(a + 9).
        let (u, slope) = (a * (a + 9.0), a * 2.0 + 9.0);
        let p = u * u.polynomial(&[40320.0, 12176.0, 1308.0, 60.0, 1.0]);
        let per_p = p.inverse();
        let first = u.polynomial(&[40320.0, 24352.0, 3924.0, 240.0, 5.0]) * per_p;
        let second = u.polynomial(&[24352.0, 7848.0, 720.0, 20.0]) * per_p;
        let third = u.polynomial(&[7848.0, 1440.0, 60.0]) * per_p;
        let bend = first.squared() - second;
        let twist = third - first * second + first * bend * 2.0;
        // The sums of 1/(a + j), 1/(a + j)² and 2/(a + j)³: the derivatives of log p.
        let reciprocals = first * slope;
        let squares = bend * slope.squared() - first * 2.0;
        let cubes = slope * (twist * slope.squared() - bend * 6.0);

        let (growth, per_a) = (Ratio::of(b, a).ln(), a.inverse());
        let b9 = b.squared().squared().squared() * b;
        let root = Ratio::of(T::select(large, one, b9 * b.sqrt()), T::select(large, a.sqrt(), p));
        let zero = a.splat(0.0);
        Self {
            value: far.value + root.ln() + T::select(large, zero, a * growth - SHIFT),
            digamma_gap: far.digamma_gap + T::select(large, zero, reciprocals - growth),
            trigamma_gap: far.trigamma_gap + T::select(large, zero, squares - per_a + t),
            tetragamma_gap: far.tetragamma_gap
                + T::select(large, zero, cubes - per_a.squared() + t2),
        }
    }
}

/// log Γ(x + 1) − x·log x + x for x ≥ 0: what is left of log x! in Loader's saddle-point form.
#[inline(always)]
pub fn log_factorial_rest<T: Real>(x: T) -> T {
    let is_zero = x.equals(x.splat(0.0));
    let a = T::select(is_zero, x.splat(SHIFT), x);
    T::select(is_zero, x, Stirling::at(a).value + ln(a))
}

/// W(a) + W(b) − W(a + b): what is left of log B(a, b) beside its entropy terms.
#[inline(always)]
pub fn log_beta_rest<T: Real>(a: T, b: T) -> T {
    Stirling::at(a).value + Stirling::at(b).value - Stirling::at(a + b).value
}
