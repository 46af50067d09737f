//! The skew-normal family, with density 2·φ(z)·Φ(shape·z).

use std::f64::consts::{FRAC_2_PI, LN_2, PI};

use super::normal::Normal;
use super::prelude::*;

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
        let short = log_short_tail(distance, shape);
        let far = if (z > 0.0) == (self.shape > 0.0) {
            // The two skew-normals of opposite shape add up to twice the normal.
            let both = tails::normal_known_sd(distance, 0.0).upper + LN_2;
            both + log_complement((short - both).min(-LN_2))
        } else {
            short
        };
        Tails::from_far(z > 0.0, far)
    }

    fn mean(&self) -> f64 {
        self.normal.mean + self.normal.sd * standard_mean(self.shape)
    }
}

/// The log of the short tail past `h`: ∫ exp(−h²(1 + t²)/2)/(π(1 + t²)) dt from t = `shape` on.
fn log_short_tail(h: f64, shape: f64) -> f64 {
    let log_term = |t: f64| -0.5 * h * h * (1.0 + t * t) - (PI * (1.0 + t * t)).ln();
    let scale = (h * h * shape + h + (1.0 + shape).recip()).recip();
    let stretched = |s: f64| log_term(shape + scale * s.exp_m1()) + s;
    tails::log_integral(stretched, 0.5, 40.0) + scale.ln()
}
