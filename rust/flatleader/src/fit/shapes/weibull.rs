//! The Weibull family.

use super::extreme::{EULER, GUMBEL_SD, of_exponential};
use super::prelude::*;

pub(super) static WEIBULL: Shape = Shape {
    support: Support::Positive,
    within: &["exponential"],
    ..Shape::new(
        "weibull",
        &["shape", "scale"],
        |data| {
            let (mean, sd) = data.of_logs();
            let start = |p: [f64; 2]| p.map(|p| Coordinate::positive(p, ANY)).into();
            let shape = GUMBEL_SD / sd;
            vec![start([shape, (mean + EULER / shape).exp()]), start([1.0, data.mean])]
        },
        |p| Member::new(Weibull { shape: p[0], scale: p[1], log_rate: p[0].ln() - p[1].ln() }),
    )
};

#[derive(Clone, Copy)]
struct Weibull {
    shape: f64,
    scale: f64,
    log_rate: f64,
}

impl Density for Weibull {
    #[inline(always)]
    fn log_density<T: Real>(&self, x: T) -> T {
        let log = Ratio::of(x, x.splat(self.scale)).ln();
        log * (self.shape - 1.0) - exp(log * self.shape) + self.log_rate
    }

    fn tails(&self, x: f64) -> Tails {
        of_exponential(self.shape * Ratio::of(x, self.scale).ln())
    }

    fn range(&self) -> [f64; 2] {
        [0.0, f64::INFINITY]
    }

    fn mean(&self) -> f64 {
        self.scale * libm::tgamma(1.0 + self.shape.recip())
    }
}
