//! The generalised Pareto family, and the power law within it.

use super::extreme::Tail;
use super::prelude::*;

pub(super) static PARETO: Shape = Shape {
    support: Support::Positive,
    sharp: Sharp::AtEnds,
    edges: 1,
    ..Shape::new(
        "pareto",
        &["shape", "scale"],
        |data| {
            let scale = data.edge(-1.0);
            let shape = (data.of_logs().0 - scale.start().ln()).recip().max(1e-3);
            vec![vec![Coordinate::positive(shape, ANY), scale]]
        },
        |p| Member::new(Pareto(Tail::new(p[0].recip(), p[1], p[1] / p[0]))),
    )
};

/// A positive shape is a heavy tail. Below −1 the likelihood has no maximum.
pub(super) static GENERALIZED_PARETO: Shape = Shape {
    sharp: Sharp::AtEnds,
    edges: 1,
    locations: &[1],
    within: &["exponential", "pareto", "uniform"],
    ..Shape::new(
        "generalized_pareto",
        &["shape", "loc", "scale"],
        |data| {
            let loc = data.edge(-1.0);
            let [mean, median, max] = [data.mean, data.median, data.max.0].map(|x| x - loc.start());
            let start = |(shape, scale): (f64, f64)| {
                vec![Coordinate::linear(shape, 0.5, [-0.95, 20.0]), loc, data.scale(scale)]
            };
            let heavy = [0.4, 1.0].map(|shape: f64| (shape, median * shape / (shape.exp2() - 1.0)));
            let bounded = [-0.3, -0.7].map(|shape| (shape, -1.05 * shape * max));
            [(0.0, mean)].into_iter().chain(heavy).chain(bounded).map(start).collect()
        },
        |p| Member::new(Pareto(Tail::new(p[0], p[1], p[2]))),
    )
};

#[derive(Clone, Copy)]
struct Pareto(Tail);

impl Density for Pareto {
    #[inline(always)]
    fn log_density<T: Real>(&self, x: T) -> T {
        self.0.reduced(x) * -(1.0 + self.0.shape) - self.0.log_scale
    }

    fn tails(&self, x: f64) -> Tails {
        let upper = -self.0.reduced(x);
        Tails { lower: log_complement(upper), upper }
    }

    fn range(&self) -> [f64; 2] {
        [self.0.loc, self.0.range()[1]]
    }

    fn mean(&self) -> f64 {
        self.0.loc + self.0.scale / (1.0 - self.0.shape).max(0.0)
    }
}
