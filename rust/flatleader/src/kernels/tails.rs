//! The tails of a univariate family's forecasts, a vector at a time.

use super::scanner::{Forgetting, Stretch};
use crate::family::univariate::{Conjugate, Likelihood};
use crate::math::lanes::{Kernel, Real, cursors};
use crate::math::tails::Tails;
use crate::method::strategy::Strategy;

/// The columns of lower and upper log tails that are wanted.
pub(super) struct TailSink<'a>(pub Option<&'a mut [f64]>, pub Option<&'a mut [f64]>);

/// Writes the flattened or plug-in tails of the statistic. Returns whether they are all numbers.
pub(super) struct Tailed<'a, L, C>(
    pub Stretch<'a, L>,
    pub C,
    pub Strategy,
    pub Option<Forgetting>,
    pub TailSink<'a>,
);

impl<L: Likelihood, C: Conjugate> Kernel for Tailed<'_, L, C> {
    type Output = bool;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) -> bool {
        let Self(stretch, conjugate, strategy, forgetting, TailSink(mut lowers, mut uppers)) = self;
        let mut total = zero;
        stretch.scan(
            zero,
            forgetting,
            L::PARAMETERS == 2,
            #[inline(always)]
            |cursor, step| {
                let flattening = strategy.flattening(step.before.weight, L::PARAMETERS);
                let Tails { lower, upper } =
                    conjugate.lane_tails(&step.before, step.outcome, flattening);
                total = total + cursor.live(lower + upper);
                if let Some(lowers) = &mut lowers {
                    cursor.store(lower, lowers);
                }
                if let Some(uppers) = &mut uppers {
                    cursor.store(upper, uppers);
                }
            },
        );
        !total.total().is_nan()
    }
}

/// Turns the upper tails of the distances of these outcomes from a centre into their own tails.
pub(super) struct Unfold<'a> {
    pub outcomes: &'a [f64],
    pub centre: f64,
    pub distances: &'a [f64],
    pub sink: TailSink<'a>,
}

impl Kernel for Unfold<'_> {
    type Output = ();

    #[inline(always)]
    fn run<T: Real>(self, zero: T) {
        let Self { outcomes, centre, distances, sink: TailSink(mut lowers, mut uppers) } = self;
        for cursor in cursors(zero, 0..outcomes.len(), outcomes.len()) {
            let distance = Tails { lower: zero, upper: cursor.load(distances) };
            let Tails { lower, upper } = distance.unfolded(cursor.load(outcomes) - centre);
            if let Some(lowers) = &mut lowers {
                cursor.store(lower, lowers);
            }
            if let Some(uppers) = &mut uppers {
                cursor.store(upper, uppers);
            }
        }
    }
}
