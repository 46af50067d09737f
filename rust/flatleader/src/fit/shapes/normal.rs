//! The normal and lognormal families.

use super::prelude::*;

pub(super) static NORMAL: Shape = Shape {
    locations: &[0],
    ..Shape::new(
        "normal",
        &["mean", "sd"],
        |data| vec![vec![data.location(data.mean), data.scale(data.sd)]],
        |p| Member::new(Normal::new(p[0], p[1])),
    )
};

pub(super) static LOGNORMAL: Shape = Shape {
    support: Support::Positive,
    ..Shape::new(
        "lognormal",
        &["mu", "sigma"],
        |data| {
            let (mu, sigma) = data.of_logs();
            vec![vec![Coordinate::linear(mu, sigma, [-1e3, 1e3]), Coordinate::positive(sigma, ANY)]]
        },
        |p| Member::new(LogNormal(Normal::new(p[0], p[1]))),
    )
};

#[derive(Clone, Copy)]
pub(super) struct Normal {
    pub mean: f64,
    pub sd: f64,
    log_peak: f64,
}

impl Normal {
    pub fn new(mean: f64, sd: f64) -> Self {
        Self { mean, sd, log_peak: -sd.ln() - LN_TAU / 2.0 }
    }
}

impl Density for Normal {
    #[inline(always)]
    fn log_density<T: Real>(&self, x: T) -> T {
        ((x - self.mean) * self.sd.recip()).squared() * -0.5 + self.log_peak
    }

    fn tails(&self, x: f64) -> Tails {
        tails::normal_known_sd((x - self.mean) / self.sd, 0.0)
    }

    fn mean(&self) -> f64 {
        self.mean
    }
}

#[derive(Clone, Copy)]
struct LogNormal(Normal);

impl Density for LogNormal {
    #[inline(always)]
    fn log_density<T: Real>(&self, x: T) -> T {
        let log = ln(x);
        self.0.log_density(log) - log
    }

    fn tails(&self, x: f64) -> Tails {
        self.0.tails(x.ln())
    }

    fn range(&self) -> [f64; 2] {
        [0.0, f64::INFINITY]
    }

    fn mean(&self) -> f64 {
        (self.0.mean + self.0.sd.powi(2) / 2.0).exp()
    }
}
