//! Student's t family.

use super::prelude::*;

/// Below this many degrees of freedom, a few ties would draw the scale to zero.
const LIMITS: [f64; 2] = [0.2, 1e4];

pub(super) static STUDENT_T: Shape = Shape {
    locations: &[1],
    within: &["normal"],
    ..Shape::new(
        "student_t",
        &["df", "loc", "scale"],
        |data| {
            let start = |df, loc, scale| {
                vec![Coordinate::positive(df, LIMITS), data.location(loc), data.scale(scale)]
            };
            let heavy =
                [1.5, 5.0].map(|df| start(df, data.median, data.spread * (1.0 - 0.35 / df)));
            heavy
                .into_iter()
                .chain([
                    start(LIMITS[1], data.mean, data.sd),
                    start(30.0, data.mean, 0.966 * data.sd),
                ])
                .collect()
        },
        |p| {
            let (df, width) = (p[0], p[2] * p[0].sqrt());
            let log_beta =
                libm::lgamma(0.5) + libm::lgamma(df / 2.0) - libm::lgamma(df / 2.0 + 0.5);
            Member::new(Student { df, loc: p[1], width, log_peak: -log_beta - width.ln() })
        },
    )
};

#[derive(Clone, Copy)]
struct Student {
    df: f64,
    loc: f64,
    /// The scale times √df.
    width: f64,
    log_peak: f64,
}

impl Density for Student {
    #[inline(always)]
    fn log_density<T: Real>(&self, x: T) -> T {
        let square = ((x - self.loc) * self.width.recip()).squared();
        let log = Ratio { likely_one: false, ..Ratio::one_plus(square) }.ln();
        log * (-0.5 * (self.df + 1.0)) + self.log_peak
    }

    fn tails(&self, x: f64) -> Tails {
        tails::student(self.df, (x - self.loc) / self.width)
    }

    fn mean(&self) -> f64 {
        if self.df > 1.0 { self.loc } else { f64::NAN }
    }
}
