//! The skew-normal family, with density 2·φ(z)·Φ(shape·z).

use std::f64::consts::{FRAC_2_PI, LN_2, PI, SQRT_2};

use super::normal::Normal;
use super::prelude::*;

/// The positive points of the Gauss–Legendre rule of 24, with their weights.
const GAUSS: [(f64, f64); 12] = [
    (0.064_056_892_862_605_63, 0.127_938_195_346_752_02),
    (0.191_118_867_473_616_3, 0.125_837_456_346_828_25),
    (0.315_042_679_696_163_4, 0.121_670_472_927_803_3),
    (0.433_793_507_626_045_1, 0.115_505_668_053_725_52),
    (0.545_421_471_388_839_6, 0.107_444_270_115_965_56),
    (0.648_093_651_936_975_5, 0.097_618_652_104_113_93),
    (0.740_124_191_578_554_4, 0.086_190_161_531_953_2),
    (0.820_001_985_973_903, 0.073_346_481_411_080_16),
    (0.886_415_527_004_401_1, 0.059_298_584_915_436_36),
    (0.938_274_552_002_732_8, 0.044_277_438_817_419_41),
    (0.974_728_555_971_309_5, 0.028_531_388_628_933_56),
    (0.995_187_219_997_021_3, 0.012_341_229_799_988_69),
];

/// It is searched by asinh(shape), the mean and the standard deviation.
pub(super) static SKEW_NORMAL: Shape = Shape {
    sharp: Sharp::AtEnds,
    locations: &[1],
    within: &["normal"],
    natural: |c| {
        let mean = standard_mean(c[0].sinh());
        let scale = c[2] / (1.0 - mean * mean).sqrt();
        [c[0], c[1], c[2]] = [c[0].sinh(), c[1] - scale * mean, scale];
    },
    ..Shape::new(
        "skew_normal",
        &["shape", "loc", "scale"],
        |data| {
            let ratio = (2.0 * data.skew.clamp(-0.95, 0.95) / (4.0 - PI)).cbrt();
            let by_skew = (ratio / ratio.hypot(1.0) / FRAC_2_PI.sqrt()).atanh();
            let start = |shape| {
                let shape = Coordinate::linear(shape, 1.0, [-6.0, 6.0]);
                vec![shape, data.location(data.mean), data.scale(data.sd)]
            };
            vec![start(by_skew), start(by_skew / 2.0)]
        },
        |p| Member::new(SkewNormal { shape: p[0], normal: Normal::new(p[1], p[2]) }),
    )
};

fn standard_mean(shape: f64) -> f64 {
    FRAC_2_PI.sqrt() * shape / shape.hypot(1.0)
}

#[derive(Clone, Copy)]
struct SkewNormal {
    shape: f64,
    normal: Normal,
}

impl Density for SkewNormal {
    #[inline(always)]
    fn log_density<T: Real>(&self, x: T) -> T {
        let tilted = (x - self.normal.mean) * (self.shape / self.normal.sd);
        let (log_bell, mills) = ((tilted.squared() + LN_TAU) * -0.5, tails::mills(tilted.abs()));
        let is_short = tilted.below(x.splat(0.0));
        let log_cdf = ln(T::select(is_short, mills, -(exp(log_bell) * mills) + 1.0))
            + T::select(is_short, log_bell, x.splat(0.0));
        self.normal.log_density(x) + log_cdf + LN_2
    }

    fn tails(&self, x: f64) -> Tails {
        let z = (x - self.normal.mean) / self.normal.sd;
        let (distance, shape) = (z.abs(), self.shape.abs());
        if (z > 0.0) != (self.shape > 0.0) {
            return Tails::from_far(z > 0.0, log_short_tail(distance, shape));
        }
        // The two skew-normals of opposite shape add up to twice the normal.
        let both = tails::normal_known_sd(distance, 0.0).upper + LN_2;
        let share = match (distance, distance * shape) {
            (_, 8.5..) => 0.0,
            (..5.0, _) => short_tail(distance, shape) * (-both).exp(),
            _ => (log_short_tail(distance, shape) - both).exp(),
        };
        let far = both + (-share.min(0.5)).ln_1p();
        Tails::from_far(z > 0.0, far)
    }

    fn mean(&self) -> f64 {
        self.normal.mean + self.normal.sd * standard_mean(self.shape)
    }
}

/// Twice Owen's T: the same integral as below, from 0 to an `end` of at most 1.
fn twice_owen(h: f64, end: f64) -> f64 {
    let term = |(point, weight): (f64, f64)| {
        let square = 1.0 + (point * end).powi(2);
        weight * (-0.5 * h * h * square).exp() / square
    };
    GAUSS.map(term).iter().sum::<f64>() * end / PI
}

/// The short tail past `h` by Owen's identities, to about 10⁻¹⁵ of the normal's.
fn short_tail(h: f64, shape: f64) -> f64 {
    let upper = |z: f64| tails::mills(z) * (-0.5 * (z * z + LN_TAU)).exp();
    match shape {
        ..=1.0 => upper(h) - twice_owen(h, shape),
        _ => twice_owen(h * shape, shape.recip()) - upper(h * shape) * libm::erf(h / SQRT_2),
    }
}

/// The log of the short tail past `h`: ∫ exp(−h²(1 + t²)/2)/(π(1 + t²)) dt from t = `shape` on.
fn log_short_tail(h: f64, shape: f64) -> f64 {
    // This close to the centre, the quick form cancels at most four digits.
    if (h * shape <= 2.5 && h <= 30.0) || (h * shape <= 12.0 && h <= 2.5) {
        return short_tail(h, shape).ln();
    }
    let log_term = |t: f64| -0.5 * h * h * (1.0 + t * t) - (PI * (1.0 + t * t)).ln();
    let scale = (h * h * shape + h + (1.0 + shape).recip()).recip();
    let stretched = |s: f64| log_term(shape + scale * s.exp_m1()) + s;
    tails::log_integral(stretched, 0.5, 40.0) + scale.ln()
}
