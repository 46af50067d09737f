//! The likelihood ratio for the difference between two binomial or two Poisson rates.

use crate::combine::evidence::running::effects::OF_RATES;
use crate::math::lanes::Real;
use crate::math::special::Ratio;

/// Newton's method takes up to three steps. An arm with no event needs halving instead.
const MOST_STEPS: usize = 100;
/// The error of a bound is the cube of that of its slope, so this leaves eleven digits.
const TOLERANCE: f64 = 3e-4;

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
    /// The distances to the lower and upper bound, if they are wanted, and the log e-value.
    #[inline(always)]
    pub fn compare<T: Real>(self, arms: [Arm<T>; 2], threshold: f64, wants_bounds: bool) -> [T; 3] {
        let (information, deviance) = self.against_equality(arms[0], arms[1]);
        let (priors, mut reaches) = (OF_RATES.at(information), [deviance; 2]);
        if wants_bounds {
            let slack = priors.reach(threshold);
            let slopes = self.slopes(arms, slack);
            for side in 0..2 {
                reaches[side] = self.reach(arms[1 - side], arms[side], slack, slopes[side]);
            }
        }
        [reaches[0], reaches[1], priors.log_e(deviance)]
    }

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
    fn against_equality<T: Real>(self, first: Arm<T>, second: Arm<T>) -> (T, T) {
        let (size, gap) = (first.size + second.size, second.rate - first.rate);
        let events = first.size * first.rate + second.size * second.rate + 1.0;
        let (early, late) = (first.size * size.inverse(), second.size * size.inverse());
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
        let is_rising = rate.splat(0.0).below(linear);
        let shift = T::select(is_rising, pull * variance * 2.0, root - linear)
            / T::select(is_rising, linear + root, pull * (2.0 * self.bend));
        (shift, (rate + shift) * self.misses(rate + shift) / (root * size))
    }

    /// Where the search for each bound starts: three terms of a series for many events.
    #[inline(always)]
    fn slopes<T: Real>(self, arms: [Arm<T>; 2], slack: T) -> [T; 2] {
        // An arm's shift is a power series in the slope. These are the sums of its coefficients.
        let [mut variance, mut skew, mut kurtosis] = [slack.splat(0.0); 3];
        for (Arm { size, rate }, sign) in arms.into_iter().zip([-1.0, 1.0]) {
            let (share, own) = (size.inverse(), rate * self.misses(rate));
            let (first, lean) = (own * share, self.misses(rate * 2.0));
            variance = variance + first;
            skew = skew + first * share * lean * sign;
            kurtosis = kurtosis + first * share.squared() * (lean.squared() - own * self.bend);
        }
        let per_variance = variance.inverse();
        let normal = (slack * 2.0 * per_variance).sqrt();
        let odd = skew * per_variance * normal * (2.0 / 3.0);
        let even = odd.squared() * 2.5 - kurtosis * per_variance * normal.squared() * 0.75;
        let is_short = (odd.abs() + even.abs()).below(slack.splat(0.5));
        let most = arms[0].size.at_most(arms[1].size) * 0.9;
        [
            T::select(is_short, normal * (even + odd + 1.0), normal).at_most(most),
            T::select(is_short, normal * (even - odd + 1.0), normal).at_most(most),
        ]
    }

    /// How far the rate of `up` less that of `down` can rise at a total deviance of `slack`.
    ///
    /// At the answer both deviances have one slope λ. Any other λ gives an upper bound, the shifts
    /// plus the unused slack over λ, so an unfinished search errs on the safe side.
    #[inline(always)]
    fn reach<T: Real>(self, down: Arm<T>, up: Arm<T>, slack: T, mut slope: T) -> T {
        let (zero, infinity) = (slack.splat(0.0), slack.splat(f64::INFINITY));
        let (mut low, mut high) = (zero, if self.bend == 0.0 { up.size } else { infinity });
        let (mut least, mut is_done) = (infinity, zero.below(zero));
        for _ in 0..MOST_STEPS {
            let ((rise, rising), (fall, falling)) =
                (self.shift(up, slope), self.shift(down, -slope));
            let used = self.deviance(up, rise) + self.deviance(down, fall);
            let (per_slope, is_short) = (slope.inverse(), used.below(slack));
            (low, high) = (T::select(is_short, slope, low), T::select(is_short, high, slope));
            // The root of the deviance is nearly linear in λ.
            let step = ((used * slack).sqrt() - used) * 2.0 * per_slope / (rising + falling);
            let is_close = zero.below(used) & step.abs().up_to(slope * TOLERANCE);
            // Close to its least, the bound is a parabola in λ.
            let excess = T::select(is_close, step.squared() * (rising + falling) * 0.5, zero);
            let bound = rise - fall + (slack - used - excess) * per_slope;
            least = T::select(bound.below(least) & used.below(infinity) & !is_done, bound, least);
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
