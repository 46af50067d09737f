//! The members that forecast measurements and large counts: normal and Student laws for the value,
//! its root and its logarithm, with scales that forget at several rates.

use bytemuck::{Pod, Zeroable};

use super::noise::Support;
use crate::math::lanes::{Instructions, Kernel, Real};
use crate::math::special::{LN_TAU, exp};
use crate::math::tails::mills;

/// The first half are Student's t with four degrees of freedom, and the second half normal.
pub(super) const LAWS: usize = 16;
const HALF: usize = LAWS / 2;
pub(super) type Lanes = [f64; LAWS];

/// 0 for the value, 1 for its root and 2 for its logarithm.
const TRANSFORMS: [usize; HALF] = [0, 0, 0, 1, 1, 2, 2, 2];
const RATES: [f64; HALF] = [0.25, 0.04, 0.0005, 0.1, 0.002, 0.25, 0.04, 0.0005];

/// The squared scale of the Student law that is closest to a normal one of variance 1.
const STUDENT_SCALE: f64 = 0.72;

/// The greatest variance of a logarithm.
const WIDEST: f64 = 36.0;

pub(super) fn name(lane: usize) -> String {
    let law = if lane < HALF { "Student's t" } else { "normal" };
    format!("{law}{}", ["", " on roots", " on logarithms"][TRANSFORMS[lane % HALF]])
}

#[inline(always)]
fn spread_out(values: [f64; 3]) -> Lanes {
    std::array::from_fn(|lane| values[TRANSFORMS[lane % HALF]])
}

/// `x` on each lane's scale, and the slope there.
#[inline(always)]
fn transform(x: f64, support: Support) -> [Lanes; 2] {
    if support.is_signed {
        return [[x; LAWS], [1.0; LAWS]];
    }
    if x <= 0.0 {
        return [spread_out([0.0, 0.0, -1e9]), spread_out([1.0, 0.0, 0.0])];
    }
    let (root, inverse) = (x.sqrt(), x.recip());
    [spread_out([x, 2.0 * root, x.ln()]), spread_out([1.0, root * inverse, inverse])]
}

/// What the members have learnt of their residuals.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Scales {
    bias: Lanes,
    variance: Lanes,
    /// The rows learnt, and those of them above zero.
    pub rows: [f64; 2],
}

/// The mean and the variance that a forecast is built round.
#[derive(Clone, Copy)]
pub(super) struct Moments {
    pub mean: f64,
    /// A variance, and how many rows it is worth beside the members' own.
    pub variance: f64,
    pub weight: f64,
    pub least_deviation: f64,
    /// Multiplies the variance, and then `disagreement` is added.
    pub inflation: f64,
    pub disagreement: f64,
    /// The share of zeros.
    pub zeros: f64,
}

/// A mixture of the laws.
#[derive(Clone, Debug)]
pub(super) struct Continuous {
    pub weight: Lanes,
    support: Support,
    centre: Lanes,
    precision: Lanes,
    /// P(X ≤ x) = offset + share·F(z) from zero on.
    offset: Lanes,
    share: Lanes,
    pub zero: Lanes,
}

/// Each law's P(X ≤ x), P(X > x) and density.
#[derive(Default)]
pub(super) struct Point {
    pub lower: Lanes,
    pub upper: Lanes,
    pub density: Lanes,
}

impl Continuous {
    /// The weights of a law that is skewed as a sum of positive values is.
    pub const ON_ROOTS: Lanes = [0., 0., 0., 0., 0.5, 0., 0., 0., 0., 0., 0., 0., 0.5, 0., 0., 0.];

    #[inline(always)]
    pub fn new(
        scales: &Scales,
        weight: Lanes,
        support: Support,
        moments: Moments,
        on: Instructions,
    ) -> Self {
        // On roots and logarithms the zeros are set apart. On the values they are what falls below zero.
        let zeros = if support.has_atom() { moments.zeros } else { 0.0 };
        let hurdle = spread_out([0.0, zeros, zeros]);
        let above_zero = moments.mean / (1.0 - zeros);
        let [mut centre, slope] = transform(above_zero, support);
        let mut precision = [0.0; LAWS];
        let rows = spread_out([scales.rows[0], scales.rows[1], scales.rows[1]]);
        let is_plain = spread_out([1.0, 0.0, 0.0]);
        for lane in 0..LAWS {
            let unit = slope[lane] * slope[lane];
            let shape = if lane < HALF { STUDENT_SCALE } else { 1.0 };
            // On roots and logarithms a variance soon means absurd values, so it grows only so far.
            let limit = if is_plain[lane] > 0.0 || support.is_signed {
                f64::INFINITY
            } else {
                (slope[lane] * above_zero).powi(2)
            };
            let prior = (moments.variance * unit).min(limit) * shape;
            let rows = rows[lane].min(2.0 / RATES[lane % HALF]);
            let variance =
                (scales.variance[lane] * rows + prior * moments.weight) / (rows + moments.weight);
            let added = variance * (moments.inflation - 1.0) + shape * unit * moments.disagreement;
            let variance =
                if TRANSFORMS[lane % HALF] == 2 { variance.min(WIDEST * limit) } else { variance }
                    + added.min(limit);
            precision[lane] = (variance
                + (unit * moments.least_deviation * moments.least_deviation).min(limit))
            .sqrt()
            .recip();
            centre[lane] =
                if is_plain[lane] > 0.0 { moments.mean } else { centre[lane] } + scales.bias[lane];
        }
        if !support.is_signed && !support.has_atom() {
            // Enough of each law stays above zero that cutting it there loses no digits.
            let [zero, _] = transform(0.0, support);
            (0..LAWS).for_each(|lane| {
                centre[lane] = centre[lane].max(zero[lane] - 2.0 / precision[lane])
            });
        }
        let mut continuous = Self {
            weight,
            support,
            centre,
            precision,
            offset: [0.0; LAWS],
            share: [1.0; LAWS],
            zero: [0.0; LAWS],
        };
        if !support.is_signed {
            let cut = continuous.at(if support.is_whole { 0.5 } else { 0.0 }, on);
            for (lane, hurdle) in hurdle.into_iter().enumerate() {
                if support.has_atom() {
                    (continuous.offset[lane], continuous.share[lane]) = (hurdle, 1.0 - hurdle);
                    continuous.zero[lane] = hurdle + continuous.share[lane] * cut.lower[lane];
                } else {
                    continuous.share[lane] = cut.upper[lane].max(1e-300).recip();
                    continuous.offset[lane] = -cut.lower[lane] * continuous.share[lane];
                }
            }
        }
        continuous
    }

    #[inline(always)]
    pub fn at(&self, x: f64, on: Instructions) -> Point {
        let mut point = Point::default();
        on.run(Evaluate {
            continuous: self,
            transformed: &transform(x, self.support),
            point: &mut point,
        });
        point
    }

    #[inline(always)]
    pub fn learn(&self, scales: &mut Scales, x: f64) {
        let is_apart = x == 0.0 && self.support.has_atom();
        scales.rows[0] += 1.0;
        scales.rows[1] += f64::from(!is_apart);
        let [value, _] = transform(x, self.support);
        // Later rows weigh more at first, since the members of the mean are still learning.
        let start = scales.rows.map(|rows| 3.0 / (rows + 2.0));
        let start = spread_out([start[0], start[1], start[1]]);
        let bias_start = (scales.rows[0] + 40.0).recip();
        let learns = spread_out([1.0, f64::from(!is_apart), f64::from(!is_apart)]);
        let is_robust = scales.rows[0] > 3.0;
        for lane in 0..LAWS {
            let residual = value[lane] - self.centre[lane];
            let z = residual * self.precision[lane];
            // The weight that the EM algorithm gives an outcome of Student's t.
            let weight = if lane >= HALF {
                1.0
            } else if is_robust {
                5.0 / (4.0 + z * z)
            } else {
                STUDENT_SCALE
            };
            let own = RATES[lane % HALF];
            let rate = learns[lane] * if start[lane] > own { start[lane] } else { own };
            scales.variance[lane] += rate * (weight * residual * residual - scales.variance[lane]);
            let own = own * 0.1;
            scales.bias[lane] +=
                learns[lane] * if bias_start > own { bias_start } else { own } * weight * residual;
        }
    }
}

struct Evaluate<'a> {
    continuous: &'a Continuous,
    transformed: &'a [Lanes; 2],
    point: &'a mut Point,
}

impl Kernel for Evaluate<'_> {
    type Output = ();

    #[inline(always)]
    fn run<T: Real>(self, zero: T) {
        let Self { continuous, transformed: [value, slope], point } = self;
        for lane in (0..LAWS).step_by(T::LANES) {
            let precision = zero.load(&continuous.precision[lane..]);
            let z = (zero.load(&value[lane..]) - zero.load(&continuous.centre[lane..])) * precision;
            let (density, far) = if lane < HALF {
                let distance = z.abs().at_most(zero.splat(1e50));
                let inverse = (distance.squared() + 4.0).inverse();
                let root = inverse.sqrt();
                let sine = distance * root;
                let rest = inverse * 4.0 / (sine + 1.0);
                (inverse.squared() * root * 12.0, rest.squared() * (sine + 2.0) * 0.25)
            } else {
                let distance = z.abs().at_most(zero.splat(30.0));
                let density = T::select(
                    distance.below(zero.splat(30.0)),
                    exp((distance.squared() + LN_TAU) * -0.5),
                    zero,
                );
                (density, density * mills(distance))
            };
            let (is_low, share) = (z.below(zero), zero.load(&continuous.share[lane..]));
            let lower =
                T::select(is_low, far, -far + 1.0) * share + zero.load(&continuous.offset[lane..]);
            lower.at_least(zero).store(&mut point.lower[lane..]);
            (T::select(is_low, -far + 1.0, far) * share).store(&mut point.upper[lane..]);
            (density * precision * zero.load(&slope[lane..]) * share)
                .store(&mut point.density[lane..]);
        }
    }
}
