//! The logistic and log-logistic families.

use std::f64::consts::PI;

use super::prelude::*;

/// The scale of the member whose standard deviation is 1: √3/π.
const PER_SD: f64 = 0.551_328_895_421_792_1;

pub(super) static LOGISTIC: Shape = Shape {
    locations: &[0],
    ..Shape::new(
        "logistic",
        &["loc", "scale"],
        |data| {
            let start = |sd: f64| vec![data.location(data.median), data.scale(PER_SD * sd)];
            vec![start(data.sd), start(data.spread)]
        },
        |p| Member::new(Logistic { loc: p[0], scale: p[1], log_scale: p[1].ln() }),
    )
};

pub(super) static LOG_LOGISTIC: Shape = Shape {
    support: Support::Positive,
    ..Shape::new(
        "log_logistic",
        &["shape", "scale"],
        |data| {
            let (mean, sd) = data.of_logs();
            vec![[(PER_SD * sd).recip(), mean.exp()].map(|p| Coordinate::positive(p, ANY)).into()]
        },
        |p| Member::new(LogLogistic { shape: p[0], scale: p[1], log_rate: p[0].ln() - p[1].ln() }),
    )
};

#[inline(always)]
fn standard<T: Real>(z: T) -> T {
    -z.abs() - ln(exp(-z.abs()) + 1.0) * 2.0
}

fn standard_tails(z: f64) -> Tails {
    Tails::from_far(z > 0.0, -z.abs() - (-z.abs()).exp().ln_1p())
}

#[derive(Clone, Copy)]
struct Logistic {
    loc: f64,
    scale: f64,
    log_scale: f64,
}

impl Density for Logistic {
    #[inline(always)]
    fn log_density<T: Real>(&self, x: T) -> T {
        standard((x - self.loc) * self.scale.recip()) - self.log_scale
    }

    fn tails(&self, x: f64) -> Tails {
        standard_tails((x - self.loc) / self.scale)
    }

    fn mean(&self) -> f64 {
        self.loc
    }
}

#[derive(Clone, Copy)]
struct LogLogistic {
    shape: f64,
    scale: f64,
    log_rate: f64,
}

impl Density for LogLogistic {
    #[inline(always)]
    fn log_density<T: Real>(&self, x: T) -> T {
        let log = Ratio::of(x, x.splat(self.scale)).ln();
        standard(log * self.shape) - log + self.log_rate
    }

    fn tails(&self, x: f64) -> Tails {
        standard_tails(self.shape * Ratio::of(x, self.scale).ln())
    }

    fn range(&self) -> [f64; 2] {
        [0.0, f64::INFINITY]
    }

    fn mean(&self) -> f64 {
        let angle = PI / self.shape;
        if self.shape > 1.0 { self.scale * angle / angle.sin() } else { f64::INFINITY }
    }
}

/// A logistic distribution, which for counts is rounded to whole numbers.
pub(in crate::fit) fn wide(loc: f64, scale: f64, is_mass: bool) -> Member {
    let logistic = Logistic { loc, scale, log_scale: scale.ln() };
    if is_mass { Member::new(Rounded(logistic)) } else { Member::new(logistic) }
}

#[derive(Clone, Copy)]
struct Rounded(Logistic);

impl Density for Rounded {
    const IS_MASS: bool = true;

    /// For the logistic cdf, F(b) − F(a) = F(b)·(1 − F(a))·(1 − exp(a − b)).
    #[inline(always)]
    fn log_density<T: Real>(&self, x: T) -> T {
        let [low, high] = [x - 0.5, x + 0.5].map(|end| (end - self.0.loc) / self.0.scale);
        (standard(low) - low + standard(high) + high) * 0.5 + log_complement(-self.0.scale.recip())
    }

    fn tails(&self, x: f64) -> Tails {
        self.0.tails(x + 0.5)
    }

    fn mean(&self) -> f64 {
        self.0.loc
    }
}
