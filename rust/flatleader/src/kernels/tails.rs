//! The tails of a univariate family's forecasts, a vector at a time.

use super::scanner::Stretch;
use super::tile::Forgetting;
use crate::family::Memory;
use crate::family::univariate::moments::size;
use crate::family::univariate::{Conjugate, Likelihood};
use crate::math::lanes::{Cursor, Kernel, Real, cursors};
use crate::math::tails::Tails;
use crate::method::strategy::Strategy;

/// The columns of lower and upper log tails that are wanted.
pub(super) struct TailSink<'a>(pub Option<&'a mut [f64]>, pub Option<&'a mut [f64]>);

impl TailSink<'_> {
    #[inline(always)]
    fn write<T: Real>(&mut self, cursor: Cursor<T>, Tails { lower, upper }: Tails<T>) {
        if let Some(lowers) = &mut self.0 {
            cursor.store(lower, lowers);
        }
        if let Some(uppers) = &mut self.1 {
            cursor.store(upper, uppers);
        }
    }
}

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
        let Self(stretch, conjugate, strategy, forgetting, mut sink) = self;
        let mut total = zero;
        stretch.scan(
            zero,
            forgetting,
            L::PARAMETERS == 2,
            #[inline(always)]
            |cursor, step| {
                let flattening = strategy.flattening(step.before.weight, L::PARAMETERS);
                let tails = conjugate.lane_tails(&step.before, step.outcome, flattening);
                total = total + cursor.live(tails.lower + tails.upper);
                sink.write(cursor, tails);
            },
        );
        !total.total().is_nan()
    }
}

/// Writes the calibrated tails of the statistic, or with no memory the plug-in's. Returns whether
/// they are all numbers, and come from estimates above the least size.
pub(super) struct Fitted<'a, L> {
    pub stretch: Stretch<'a, L>,
    pub memory: Option<Memory>,
    pub forgetting: Option<Forgetting>,
    pub least_size: f64,
    pub sink: TailSink<'a>,
}

impl<L: Likelihood> Kernel for Fitted<'_, L> {
    type Output = bool;
    const REGISTERS: usize = 2;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) -> bool {
        let Self { stretch, memory, forgetting, least_size, mut sink } = self;
        let (likelihood, mut near, mut is_sound) = (stretch.likelihood, None, zero.equals(zero));
        stretch.scan(
            zero,
            forgetting,
            L::READS_SPREAD,
            #[inline(always)]
            |cursor, step| {
                let fit = likelihood.fit(&step.before, near.as_ref());
                near = Some(fit);
                let tails = match memory {
                    Some(memory) => {
                        let sample = memory.sample(step.before.weight);
                        likelihood.calibrated_tails(&step.before, &fit, step.outcome, sample)
                    }
                    None => likelihood.plugin_tails(&step.before, &fit, step.outcome),
                };
                let Some(tails) = tails else {
                    is_sound = !zero.equals(zero);
                    return;
                };
                is_sound = is_sound
                    & zero.splat(least_size).below(size::<L, T>(&step.before))
                    & cursor.live(tails.lower + tails.upper).up_to(zero);
                sink.write(cursor, tails);
            },
        );
        T::all(is_sound)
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
        let Self { outcomes, centre, distances, mut sink } = self;
        for cursor in cursors(zero, 0..outcomes.len(), outcomes.len()) {
            let distance = Tails { lower: zero, upper: cursor.load(distances) };
            sink.write(cursor, distance.unfolded(cursor.load(outcomes) - centre));
        }
    }
}
