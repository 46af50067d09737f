//! The likelihood ratio for the difference between two binomial or two Poisson rates.

use crate::math::lanes::Real;
use crate::math::special::Ratio;

/// Newton's method takes three or four steps. An arm with no event needs halving instead.
const MOST_STEPS: usize = 100;

/// An arm's trials or exposure, and its events for each unit of that.
#[derive(Clone, Copy)]
pub(super) struct Arm<T> {
    pub size: T,
    pub rate: T,
}

/// One unit at the rate μ has the variance μ·(1 − bend·μ): the bend is 1 for a trial, and else 0.
#[derive(Clone, Copy)]
pub(super) struct Rates {
    pub bend: f64,
}

impl Rates {
    #[inline(always)]
    fn misses<T: Real>(self, rate: T) -> T {
        rate * -self.bend + 1.0
    }

    /// How much log likelihood an arm loses if its rate is moved by `shift`.
    #[inline(always)]
    fn deviance<T: Real>(self, Arm { size, rate }: Arm<T>, shift: T) -> T {
        let events = Ratio { excess: -shift, ..Ratio::of(rate, rate + shift) }.poisson_deviance();
        if self.bend == 0.0 {
            return size * events;
        }
        let misses = Ratio { excess: shift, ..Ratio::of(-rate + 1.0, -rate + 1.0 - shift) };
        size * (events + misses.poisson_deviance())
    }

    /// The information about the log odds ratio or the log rate ratio, with one event added so that
    /// it is never zero; and the deviance of a common rate.
    #[inline(always)]
    pub fn against_equality<T: Real>(self, first: Arm<T>, second: Arm<T>) -> (T, T) {
        let (size, gap) = (first.size + second.size, second.rate - first.rate);
        let events = first.size * first.rate + second.size * second.rate + 1.0;
        let (early, late) = (first.size / size, second.size / size);
        let information = early * late * events * self.misses(events / (size + 2.0));
        (information, self.deviance(first, gap * late) + self.deviance(second, -gap * early))
    }

    /// The shift at which the deviance has this slope, and its derivative by the slope.
    #[inline(always)]
    fn shift<T: Real>(self, Arm { size, rate }: Arm<T>, slope: T) -> (T, T) {
        // The slope is size·shift/variance(rate + shift), which is a quadratic equation.
        let (pull, variance) = (slope / size, rate * self.misses(rate));
        let linear = -pull * self.misses(rate * 2.0) + 1.0;
        let root = (linear.squared() + pull.squared() * variance * (4.0 * self.bend)).sqrt();
        let shift = T::select(
            rate.splat(0.0).below(linear),
            pull * variance * 2.0 / (linear + root),
            (root - linear) / (pull * (2.0 * self.bend)),
        );
        (shift, (rate + shift) * self.misses(rate + shift) / (root * size))
    }

    /// How far the rate of `up` less that of `down` can rise at a total deviance of `slack`.
    ///
    /// At the answer both deviances have one slope λ. Any other λ gives an upper bound, the shifts
    /// plus the unused slack over λ, so an unfinished search errs on the safe side.
    #[inline(always)]
    pub fn reach<T: Real>(self, down: Arm<T>, up: Arm<T>, slack: T) -> T {
        let (zero, infinity) = (slack.splat(0.0), slack.splat(f64::INFINITY));
        let variance = down.rate * self.misses(down.rate) / down.size
            + up.rate * self.misses(up.rate) / up.size;
        let mut slope = (slack * 2.0 / variance).sqrt().at_most(up.size.at_most(down.size) * 0.9);
        let (mut low, mut high) = (zero, if self.bend == 0.0 { up.size } else { infinity });
        let (mut least, mut is_done) = (infinity, zero.below(zero));
        for _ in 0..MOST_STEPS {
            let ((rise, rising), (fall, falling)) =
                (self.shift(up, slope), self.shift(down, -slope));
            let used = self.deviance(up, rise) + self.deviance(down, fall);
            let bound = rise - fall + (slack - used) / slope;
            least = T::select(bound.below(least) & used.below(infinity) & !is_done, bound, least);

            let is_short = used.below(slack);
            (low, high) = (T::select(is_short, slope, low), T::select(is_short, high, slope));
            // The root of the deviance is nearly linear in λ.
            let step = ((used * slack).sqrt() - used) * 2.0 / (slope * (rising + falling));
            let is_close = zero.below(used) & step.abs().up_to(slope * 1e-6);
            is_done =
                is_done | is_close | (high - low).up_to(slope * 1e-12) | slack.up_to(slope * 1e-18);
            if T::all(is_done) {
                break;
            }
            let (next, halfway) = (slope + step, ((low + high) * 0.5).at_most(slope * 4.0));
            slope = T::select(low.below(next) & next.below(high), next, halfway);
        }
        least
    }
}
