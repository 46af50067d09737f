//! The inverse Gaussian family.

use super::prelude::*;

pub(super) static INVERSE_GAUSSIAN: Shape = Shape {
    support: Support::Positive,
    ..Shape::new(
        "inverse_gaussian",
        &["mean", "shape"],
        |data| {
            let by_logs = data.mean / data.of_logs().1.powi(2).exp_m1();
            let start = |shape| [data.mean, shape].map(|p| Coordinate::positive(p, ANY)).into();
            vec![start(data.mean * (data.mean / data.sd).powi(2)), start(by_logs)]
        },
        |p| Member::new(InverseGaussian { mean: p[0], shape: p[1], log_shape: p[1].ln() }),
    )
};

#[derive(Clone, Copy)]
struct InverseGaussian {
    mean: f64,
    shape: f64,
    log_shape: f64,
}

impl Density for InverseGaussian {
    #[inline(always)]
    fn log_density<T: Real>(&self, x: T) -> T {
        let square = ((x - self.mean) * self.mean.recip()).squared() * (x.splat(self.shape) / x);
        (square + ln(x) * 3.0 + (LN_TAU - self.log_shape)) * -0.5
    }

    fn tails(&self, x: f64) -> Tails {
        let root = (self.shape / x).sqrt() / self.mean;
        tails::inverse_gaussian_plugin(root * (x - self.mean), root * (x + self.mean))
    }

    fn range(&self) -> [f64; 2] {
        [0.0, f64::INFINITY]
    }

    fn mean(&self) -> f64 {
        self.mean
    }
}
