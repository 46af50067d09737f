//! The beta family on 0 to 1, on 0 to 100, and between fitted bounds.

use super::prelude::*;
use crate::fit::summary::Summary;

pub(super) static BETA: Shape = Shape {
    support: Support::UpTo(1.0),
    ..Shape::new("beta", &["a", "b"], |data| up_to(data, 1.0), |p| member(p, 0.0, 1.0))
};

pub(super) static PERCENT_BETA: Shape = Shape {
    support: Support::UpTo(100.0),
    ..Shape::new("percent_beta", &["a", "b"], |data| up_to(data, 100.0), |p| member(p, 0.0, 100.0))
};

/// It is searched by its mean and standard deviation, which hardly move with the bounds.
pub(super) static SCALED_BETA: Shape = Shape {
    sharp: Sharp::AtEnds,
    edges: 2,
    locations: &[2, 3],
    within: &["beta", "percent_beta", "uniform", "gamma", "exponential", "normal"],
    tries: 2,
    natural: |c| [c[0], c[1]] = shapes(c[0], c[1], c[2], c[3]),
    ..Shape::new(
        "scaled_beta",
        &["a", "b", "low", "high"],
        |data| {
            let (near, far) = (data.range() / data.n, data.range() / 2.0);
            let start = |[below, above]: [f64; 2]| {
                let [low, high] = [data.free_edge(-1.0, below), data.free_edge(1.0, above)];
                vec![data.location(data.mean), data.scale(data.sd), low, high]
            };
            [[near, near], [near, far], [far, near], [far, far]].map(start).into()
        },
        |p| member(p, p[2], p[3]),
    )
};

/// The shapes that give these moments, or NaN if none do.
fn shapes(mean: f64, sd: f64, low: f64, high: f64) -> [f64; 2] {
    let total = (mean - low) / sd * ((high - mean) / sd) - 1.0;
    let total = if total > 0.0 { total } else { f64::NAN };
    [mean - low, high - mean].map(|part| total * (part / (high - low)))
}

fn up_to(data: &Summary, top: f64) -> Vec<Start> {
    let shapes = shapes(data.mean, data.sd, 0.0, top);
    vec![shapes.map(|shape| Coordinate::positive(shape.max(0.01), [1e-4, 1e30])).into()]
}

fn member(p: &[f64], low: f64, high: f64) -> Member {
    let (a, b) = (p[0], p[1]);
    let rest = crate::math::special::log_beta_rest(a, b) + (high - low).ln();
    Member::new(Beta { a, b, low, high, rest })
}

#[derive(Clone, Copy)]
struct Beta {
    a: f64,
    b: f64,
    low: f64,
    high: f64,
    rest: f64,
}

impl Beta {
    #[inline(always)]
    fn point<T: Real>(&self, x: T) -> tails::BetaPoint<T> {
        let per_width = (self.high - self.low).recip();
        let (x, y) = ((x - self.low) * per_width, (-x + self.high) * per_width);
        let (a, b) = (x.splat(self.a), x.splat(self.b));
        tails::BetaPoint { a, b, x, y, shortfall: a * y - b * x }
    }
}

impl Density for Beta {
    #[inline(always)]
    fn log_density<T: Real>(&self, x: T) -> T {
        let point = self.point(x);
        -point.deviance() - ln(point.x * point.y) - self.rest
    }

    fn tails(&self, x: f64) -> Tails {
        self.point(x).tails()
    }

    fn range(&self) -> [f64; 2] {
        [self.low, self.high]
    }

    fn mean(&self) -> f64 {
        self.low + (self.high - self.low) * (self.a / (self.a + self.b))
    }
}
