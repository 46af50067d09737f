//! Tails of a continuous outcome that allow for the error in the estimate.
//!
//! Where it has a closed form, the tail is conditional on the sufficient statistic of the past and
//! the outcome together, which leaves no unknown parameter. Otherwise it is taken at the fitted
//! spread, and studentised: its normal score is read as Student's t.

use std::f64::consts::LN_2;

use super::beta::{BetaPoint, gamma_bayes};
use super::normal::{mills, normal_score};
use super::student::{log_student, student, studentised};
use super::{Tails, normal_known_sd};
use crate::math::lanes::Real;
use crate::math::special::{LN_TAU, Ratio, exp, exp_m1, ln, ln_1p};

/// How much an estimate knows.
#[derive(Clone, Copy, Debug)]
pub struct Sample<T = f64> {
    /// The number of equally weighted outcomes whose mean would be as precise.
    pub size: T,
    /// The degrees of freedom of its spread: one fewer, for plain outcomes.
    pub freedom: T,
}

/// The normal family, given the outcome's `deviation` and the maximum-likelihood `variance`.
#[inline(always)]
pub fn normal<T: Real>(deviation: T, variance: T, sample: Sample<T>) -> Tails<T> {
    student(sample.freedom, deviation / (variance * (sample.size + 1.0)).sqrt())
}

/// The normal family with a known standard deviation, at z = (x − mean)/sd.
#[inline(always)]
pub fn normal_mean<T: Real>(z: T, size: T) -> Tails<T> {
    normal_known_sd(z * (size / (size + 1.0)).sqrt(), z.splat(0.0))
}

/// The gamma family with a known `shape`: the outcome's share of the total is beta.
#[inline(always)]
pub fn scale<T: Real>(shape: f64, x: Ratio<T>, size: T) -> Tails<T> {
    let (odds, zero) = (x.top / (x.bottom * size), size.splat(0.0));
    if shape == 0.5 && T::all(zero.splat(1e-6).below(odds * size)) {
        let upper = log_student(size, odds.sqrt()) + LN_2;
        return Tails::from_far(zero.equals(zero), upper);
    }
    if shape != 1.0 {
        return gamma_bayes(size.splat(shape), x, size);
    }
    let upper = -size * ln_1p(odds);
    let is_upper = upper.below(zero.splat(-LN_2));
    let rest = T::select(is_upper, -exp(upper), -exp_m1(upper));
    let is_zero = rest.equals(zero) & !is_upper;
    let (top, excess) = (T::select(is_upper | is_zero, rest + 1.0, rest), rest - 1.0);
    let excess = T::select(is_upper, rest, excess);
    let lower = Ratio { top, bottom: zero.splat(1.0), excess, likely_one: false }.ln();
    Tails { lower: T::select(is_zero, zero.splat(f64::NEG_INFINITY), lower), upper }
}

/// The gamma family at its fitted `shape`.
#[inline(always)]
pub fn gamma<T: Real>(shape: T, x: Ratio<T>, sample: Sample<T>) -> Tails<T> {
    with_fitted_shape(gamma_bayes(shape, x, sample.size), shape, shape.splat(1.0), sample)
}

/// The beta family at its fitted shapes. `hits` is x over its mean, and `misses` is 1 − x over its.
///
/// The odds of x are a ratio of two gamma variables. The error in the mean of each takes from the
/// shape of the other, so that a large `b` gives the [`gamma`] family's tails.
#[inline(always)]
pub fn beta<T: Real>([a, b]: [T; 2], [hits, misses]: [Ratio<T>; 2], sample: Sample<T>) -> Tails<T> {
    let (top, bottom) = (a / (a / (b * sample.size) + 1.0), b / (b / (a * sample.size) + 1.0));
    let known = BetaPoint::of([top, bottom], [hits, misses]).tails();
    with_fitted_shape(known, a.at_most(b), (b - a) / (a + b), sample)
}

/// Widens the tails at a known shape. `skew` is 1 if the long tail is the upper one, and −1 if it
/// is the lower. That tail is already wide from the error in the mean, so it gets more degrees of
/// freedom, and the short one gets fewer. The constants come from simulations with eight outcomes.
#[inline(always)]
fn with_fitted_shape<T: Real>(known: Tails<T>, shape: T, skew: T, sample: Sample<T>) -> Tails<T> {
    let is_upper = known.upper.below(known.lower);
    let length = T::select(is_upper, skew, -skew).at_least(skew.splat(0.0));
    let freedom = sample.freedom * (length * 0.35 / (shape + 0.3) + 0.96);
    let factor = (sample.freedom / (sample.freedom + 1.0)).sqrt();
    Tails::from_far(is_upper, studentised(known.upper.at_most(known.lower), freedom, factor))
}

/// The inverse Gaussian family with `spread` = mean/λ. The conditional tails are sums of two of
/// Student's (Chhikara and Folks, 1974).
#[inline(always)]
pub fn inverse_gaussian<T: Real>(spread: T, x: Ratio<T>, sample: Sample<T>) -> Tails<T> {
    let (Sample { size, freedom }, zero) = (sample, spread.splat(0.0));
    let (is_upper, most) = (zero.up_to(x.excess), zero.splat(1e300));
    let per_total = ((size + x.top / x.bottom) * spread).inverse();
    // What the outcome adds to the total spread, relative to that.
    let growth = (x.excess / x.top) * (x.excess / (x.bottom * size + x.top)) / spread;
    let growth = growth.at_most(most);
    let first = log_student(freedom, growth.sqrt());
    let second = log_student(freedom, (growth + per_total * 4.0).sqrt())
        + (freedom - 1.0) * 0.5 * ln_1p(per_total * 4.0 / (growth + 1.0));
    let share = exp((second - first).at_most(zero)) * ((size - 1.0) / (size + 1.0)).at_least(zero);
    Tails::from_far(is_upper, first + ln_1p(T::select(is_upper, -share, share)))
}

/// The 20-point Gauss–Legendre rule on [−½, ½]: each positive node, and its weight.
const GAUSS: [[f64; 2]; 10] = [
    [0.038_263_260_566_748_67, 0.076_376_693_565_362_93],
    [0.113_892_925_570_822_54, 0.074_586_493_236_301_87],
    [0.186_853_044_357_709_78, 0.071_048_054_659_191_02],
    [0.255_433_500_975_413_56, 0.065_844_319_224_588_32],
    [0.318_026_840_363_257_5, 0.059_097_265_980_759_21],
    [0.373_165_953_230_075_4, 0.050_965_059_908_620_22],
    [0.419_558_485_911_109_4, 0.041_638_370_788_352_38],
    [0.456_117_214_125_663, 0.031_336_024_167_054_53],
    [0.481_985_963_638_956_9, 0.020_300_714_900_193_47],
    [0.496_564_299_592_547_5, 0.008_807_003_569_576_06],
];

/// The von Mises family at the angle θ from the mean direction, given 1 − cos θ and sin θ.
/// `log_normaliser` is [`Bessel::value`](crate::math::special::Bessel::value).
///
/// The fitted tail is a normal tail in the root of the deviance, times a factor for the circle.
/// Student's tail takes the place of the normal one. The factor has no closed form: it is a sum of
/// twenty exponentials, good to 10⁻⁹.
#[inline(always)]
pub fn von_mises<T: Real>(
    kappa: T,
    log_normaliser: T,
    [versine, sine]: [T; 2],
    sample: Sample<T>,
) -> Tails<T> {
    let (zero, sin) = (kappa.splat(0.0), (versine * 0.5).sqrt());
    let is_near = versine.below(zero.splat(1.0));
    let cos = T::select(is_near, (-versine * 0.5 + 1.0).sqrt(), sine.abs() / (sin * 2.0));
    let cos = cos.at_least(zero.splat(1e-16));
    // The integral is over the tangent of a quarter of the further angle, while the density lasts.
    let rise = cos.squared().at_most(kappa.abs().inverse() * 14.0);
    let ends = ((sin.squared() + rise).sqrt() + sin) * ((cos.squared() - rise).sqrt() + cos);
    let (length, mut sum) = (rise / ends, zero);
    for index in 0..2 * GAUSS.len() {
        let [node, weight] = GAUSS[index / 2];
        let tangent = length * if index % 2 == 0 { 0.5 - node } else { 0.5 + node };
        let slope = (tangent.squared() + 1.0).inverse();
        let step = tangent * (cos - sin * tangent) * slope * 2.0;
        sum = exp(kappa * -2.0 * step * (sin * 2.0 + step)).fma(slope * weight, sum);
    }
    let root = sin * kappa.abs().sqrt() * 2.0;
    let circle = ln(sum * length * 4.0 / mills(root)) + 0.5 * LN_TAU - log_normaliser;
    let line = log_student(sample.freedom, root / (sample.size + 1.0).sqrt());
    // Nearly uniform angles seem concentrated by chance, which thins the fitted tail.
    let chance =
        kappa.at_most(zero.splat(0.25)) * 0.7 / (kappa.squared() * sample.size * 0.125 + 1.0);
    Tails::from_far(zero.up_to(sine), line + circle + chance * versine)
}

/// Any continuous family of `k` parameters, from the plug-in tails `before` and `after` the outcome
/// is learnt.
///
/// What an outcome adds to the deviance of the best fit is the mean of its squared score, as its
/// weight in the fit goes from 0 to 1. That score falls nearly as a hyperbola between the two.
pub(crate) fn between_fits(before: Tails, after: Tails, size: f64, k: usize) -> Tails {
    let far = |tails: Tails| normal_score(tails.lower.min(tails.upper));
    let (first, last) = (far(before), far(after));
    let fall = ((first * first + 1.0) / (last * last + 1.0) - 1.0).max(f64::EPSILON);
    // A correction like Bartlett's, which brings this close to the beta's and Student's tails.
    let bartlett = (1.0 - (2.5 * k as f64 - 2.0) / (size + 1.0)).max(0.0);
    let z = first * (fall.ln_1p() / fall * bartlett).sqrt();
    normal_known_sd(if before.upper < before.lower { z } else { -z }, 0.0)
}

/// Any family, from its tails at `k` parameters that were fitted to `size` outcomes.
pub(crate) fn widened(fitted: Tails, size: f64, k: f64) -> Tails {
    let (Tails { lower, upper }, freedom) = (fitted, (size - k).max(1.0));
    let (least, factor) = (lower.min(upper), (freedom / (size + 1.0)).sqrt());
    if least >= -LN_2 || least == f64::NEG_INFINITY {
        return fitted;
    }
    let far = studentised(least, freedom, factor);
    // The near tail keeps the probability of the outcome itself.
    let near = (lower.max(upper).exp_m1() + (least.exp() - far.exp())).ln_1p();
    if upper < lower {
        Tails { lower: near, upper: far }
    } else {
        Tails { lower: far, upper: near }
    }
}

/// A few ties are common in rounded data. This many make a series flat.
pub(crate) const LEAST_FLAT: f64 = 8.0;

/// The far log tail of the first outcome to differ from this many `ties`. Outcomes of a density tie
/// only to the precision of a float, so this is the chance of that: tiny, but finite as a logarithm.
pub(crate) fn after_ties(ties: f64) -> f64 {
    (ties - 1.0) * f64::EPSILON.ln()
}
