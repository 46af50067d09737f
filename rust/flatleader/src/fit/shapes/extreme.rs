//! The generalised extreme value family, and the Gumbel family, which is its shape 0.

use super::prelude::*;
use crate::fit::summary::NORMAL_IQR;

/// The mean of the standard Gumbel distribution.
pub(super) const EULER: f64 = 0.577_215_664_901_532_9;
/// And its standard deviation, π/√6.
pub(super) const GUMBEL_SD: f64 = 1.282_549_830_161_864;

pub(super) static GUMBEL: Shape = Shape {
    locations: &[0],
    ..Shape::new(
        "gumbel",
        &["loc", "scale"],
        |data| {
            let start =
                |scale: f64| vec![data.location(data.mean - EULER * scale), data.scale(scale)];
            // A long lower tail needs a wide scale, or its loss overflows.
            vec![
                start(data.sd / GUMBEL_SD),
                start((data.mean - data.outline[0].0) / data.n.ln_1p()),
            ]
        },
        |p| Member::new(Gev(Tail::new(0.0, p[0], p[1]))),
    )
};

/// A positive shape is a heavy upper tail. Below −1 the likelihood has no maximum.
pub(super) static GEV: Shape = Shape {
    sharp: Sharp::AtEnds,
    locations: &[1],
    within: &["gumbel"],
    ..Shape::new(
        "gev",
        &["shape", "loc", "scale"],
        |data| {
            let start = |shape, loc, scale| {
                vec![
                    Coordinate::linear(shape, 0.5, [-0.95, 4.0]),
                    data.location(loc),
                    data.scale(scale),
                ]
            };
            let by_quartiles = [-0.3, 0.01, 0.3, 0.8].map(|shape: f64| {
                let [a, b, c] =
                    [0.25f64, 0.5, 0.75].map(|p| ((-p.ln()).powf(-shape) - 1.0) / shape);
                let scale = data.spread * NORMAL_IQR / (c - a);
                start(shape, data.median - scale * b, scale)
            });
            let by_moments = (GUMBEL.starts)(data).into_iter();
            by_moments.map(|c| start(0.0, c[0].start(), c[1].start())).chain(by_quartiles).collect()
        },
        |p| Member::new(Gev(Tail::new(p[0], p[1], p[2]))),
    )
};

/// The tails of the standard exponential distribution at exp(`log`).
pub(super) fn of_exponential(log: f64) -> Tails {
    let lower = if log < -40.0 { log } else { log_complement(-log.exp()) };
    Tails { lower, upper: -log.exp() }
}

/// The change of variable that the extreme value and Pareto families share.
#[derive(Clone, Copy)]
pub(super) struct Tail {
    pub shape: f64,
    pub loc: f64,
    pub scale: f64,
    pub log_scale: f64,
}

impl Tail {
    pub fn new(shape: f64, loc: f64, scale: f64) -> Self {
        Self { shape, loc, scale, log_scale: scale.ln() }
    }

    /// log(1 + shape·z)/shape, for z = (x − loc)/scale.
    #[inline(always)]
    pub fn reduced<T: Real>(&self, x: T) -> T {
        let z = (x - self.loc) * self.scale.recip();
        if self.shape == 0.0 {
            return z;
        }
        Ratio { likely_one: false, ..Ratio::one_plus(z * self.shape) }.ln() * self.shape.recip()
    }

    /// Where 1 + shape·z is positive.
    pub fn range(&self) -> [f64; 2] {
        match (self.shape, self.loc - self.scale / self.shape) {
            (0.0, _) => [f64::NEG_INFINITY, f64::INFINITY],
            (..0.0, end) => [f64::NEG_INFINITY, end],
            (_, end) => [end, f64::INFINITY],
        }
    }
}

#[derive(Clone, Copy)]
struct Gev(Tail);

impl Density for Gev {
    #[inline(always)]
    fn log_density<T: Real>(&self, x: T) -> T {
        let y = self.0.reduced(x);
        y * -(1.0 + self.0.shape) - exp(-y) - self.0.log_scale
    }

    fn tails(&self, x: f64) -> Tails {
        let Tails { lower, upper } = of_exponential(-self.0.reduced(x));
        Tails { lower: upper, upper: lower }
    }

    fn range(&self) -> [f64; 2] {
        self.0.range()
    }

    fn mean(&self) -> f64 {
        let Tail { shape, loc, scale, .. } = self.0;
        match shape {
            1.0.. => f64::INFINITY,
            -1e-8..1e-8 => loc + scale * EULER,
            _ => loc + scale * libm::lgamma(1.0 - shape).exp_m1() / shape,
        }
    }
}
