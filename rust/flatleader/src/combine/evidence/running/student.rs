//! Bounds on the mean of a normal distribution whose spread is unknown: the means that the
//! sequential t-test has not refuted.

use super::effects::OF_MEANS;
use super::tracked::Running;
use crate::data::rows::Chunk;
use crate::error::Result;
use crate::math::lanes::Real;

pub(crate) struct Student {
    /// log(1/α).
    pub threshold: f64,
}

/// What `y` adds to the sum of squared deviations of `n` outcomes, at least one.
#[inline(always)]
pub(super) fn squares_growth<T: Real>(n: T, total: T, y: T) -> T {
    (y * n - total) * ((y * n - total) / (n * (n + 1.0)))
}

/// Adds `y` to a count, a total and a sum of squared deviations, by Welford's update.
#[inline]
pub(super) fn add([n, total, squares]: [&mut f64; 3], y: f64) {
    if *n > 0.0 {
        *squares += squares_growth(*n, *total, y);
    }
    (*n, *total) = (*n + 1.0, *total + y);
}

/// The sums are the first outcome, and those of [`add`] for the distances from it.
impl Running<4> for Student {
    fn are_sums(&self, &[_, n, _, squares]: &[f64; 4]) -> bool {
        n >= 0.0 && squares >= 0.0
    }

    #[inline]
    fn learn(&self, sums: &mut [f64; 4], chunk: &Chunk<'_>, row: usize) -> Result<bool> {
        let ([origin, n, total, squares], x) = (sums, chunk.outcomes[row]);
        if *n == 0.0 {
            *origin = x;
        }
        add([n, total, squares], x - *origin);
        Ok(true)
    }

    #[inline(always)]
    fn figures<T: Real>(&self, [origin, n, total, squares]: [T; 4], _: bool) -> [T; 4] {
        let (zero, n) = (n.splat(0.0), n.at_least(n.splat(1.0)));
        let radius = (OF_MEANS.at(n).student_reach(self.threshold, n - 1.0) * squares / n).sqrt();
        // Ties tell nothing of the spread but that it is below their rounding.
        let radius = T::select(zero.below(squares), radius, n.splat(f64::INFINITY));
        [origin + (total / n - radius), origin + (total / n + radius), zero, zero]
    }
}
