//! The uniform family.

use super::prelude::*;

pub(super) static UNIFORM: Shape = Shape {
    sharp: Sharp::AtEnds,
    edges: 2,
    locations: &[0, 1],
    ..Shape::new(
        "uniform",
        &["low", "high"],
        |data| vec![vec![data.edge(-1.0), data.edge(1.0)]],
        |p| Member::new(Uniform { low: p[0], high: p[1], log_width: (p[1] - p[0]).ln() }),
    )
};

#[derive(Clone, Copy)]
struct Uniform {
    low: f64,
    high: f64,
    log_width: f64,
}

impl Density for Uniform {
    #[inline(always)]
    fn log_density<T: Real>(&self, x: T) -> T {
        x.splat(-self.log_width)
    }

    fn tails(&self, x: f64) -> Tails {
        let (below, above) = (x - self.low, self.high - x);
        Tails::from_far(above < below, below.min(above).ln() - self.log_width)
    }

    fn range(&self) -> [f64; 2] {
        [self.low, self.high]
    }

    fn mean(&self) -> f64 {
        self.low.midpoint(self.high)
    }
}
