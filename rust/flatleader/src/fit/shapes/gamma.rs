//! The gamma and exponential families.

use super::prelude::*;

pub(super) static GAMMA: Shape = Shape {
    support: Support::Positive,
    mean_at: Some(1),
    within: &["exponential"],
    natural: |c| c[1] = if c[1] > 0.0 { c[1] / c[0] } else { f64::NAN },
    ..Shape::new(
        "gamma",
        &["shape", "scale"],
        |data| {
            let shape = Coordinate::positive((data.mean / data.sd).powi(2), [1e-4, 1e40]);
            vec![vec![shape, Coordinate::positive(data.mean, ANY)]]
        },
        |p| Member::new(Gamma { shape: p[0], mean: p[0] * p[1], rest: Stirling::at(p[0]).value }),
    )
};

pub(super) static EXPONENTIAL: Shape = Shape {
    support: Support::NonNegative,
    mean_at: Some(0),
    ..Shape::new(
        "exponential",
        &["mean"],
        |data| vec![vec![Coordinate::positive(data.mean, ANY)]],
        |p| Member::new(Exponential { mean: p[0], log_mean: p[0].ln() }),
    )
};

#[derive(Clone, Copy)]
struct Gamma {
    shape: f64,
    mean: f64,
    rest: f64,
}

impl Density for Gamma {
    #[inline(always)]
    fn log_density<T: Real>(&self, x: T) -> T {
        Ratio::of(x, x.splat(self.mean)).gamma_deviance() * -self.shape - self.rest - ln(x)
    }

    fn tails(&self, x: f64) -> Tails {
        tails::gamma_known_shape(self.shape, Ratio::of(x, self.mean), 0.0)
    }

    fn range(&self) -> [f64; 2] {
        [0.0, f64::INFINITY]
    }

    fn mean(&self) -> f64 {
        self.mean
    }
}

#[derive(Clone, Copy)]
struct Exponential {
    mean: f64,
    log_mean: f64,
}

impl Density for Exponential {
    #[inline(always)]
    fn log_density<T: Real>(&self, x: T) -> T {
        x * -self.mean.recip() - self.log_mean
    }

    fn tails(&self, x: f64) -> Tails {
        Tails { lower: log_complement(-x / self.mean), upper: -x / self.mean }
    }

    fn range(&self) -> [f64; 2] {
        [0.0, f64::INFINITY]
    }

    fn mean(&self) -> f64 {
        self.mean
    }
}
