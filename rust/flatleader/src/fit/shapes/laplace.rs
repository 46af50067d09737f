//! The Laplace family.

use std::f64::consts::LN_2;

use super::prelude::*;

pub(super) static LAPLACE: Shape = Shape {
    sharp: Sharp::AtCentre,
    locations: &[0],
    corner: Some(0),
    ..Shape::new(
        "laplace",
        &["loc", "scale"],
        |data| {
            // On plain points the loss has a corner at each, and the median is its minimum.
            let is_searched = data.is_censored || data.shows_corners();
            let loc = if is_searched {
                data.location(data.median)
            } else {
                Coordinate::fixed(data.median)
            };
            let gaps = data.outline.iter().map(|(x, weight)| (x - data.median).abs() * weight);
            vec![vec![loc, data.scale(gaps.sum::<f64>() / data.n)]]
        },
        |p| Member::new(Laplace { loc: p[0], scale: p[1], log_width: p[1].ln() + LN_2 }),
    )
};

#[derive(Clone, Copy)]
struct Laplace {
    loc: f64,
    scale: f64,
    log_width: f64,
}

impl Density for Laplace {
    #[inline(always)]
    fn log_density<T: Real>(&self, x: T) -> T {
        (x - self.loc).abs() * -self.scale.recip() - self.log_width
    }

    fn tails(&self, x: f64) -> Tails {
        Tails::from_far(x > self.loc, -(x - self.loc).abs() / self.scale - LN_2)
    }

    fn mean(&self) -> f64 {
        self.loc
    }
}
