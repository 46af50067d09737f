//! What the members of the mean learn, and how they are weighed.

use bytemuck::{Pod, Zeroable};

use super::members::{Lanes, MEMBERS, Members, first_rates};
use super::smoothers::{Adjustment, Smoothers, Terms, Weighting};
use crate::math::lanes::{Instructions, Kernel, Real};
use crate::math::special::{Ratio, exp, ln};

/// How much of the errors' autocovariances lasts a row.
const PRODUCTS_KEEP: f64 = 0.997;
/// At 0.5 the weights would follow Bayes' rule.
const LEARNING_RATE: f64 = 0.6;

/// What the members have learnt.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Levels {
    pub smoothers: Smoothers,
    /// The discounted autocovariances of the errors, at lags 0, 1 and 2.
    products: [Lanes; 3],
    /// The discounted loss, less that of the best member.
    pub record: Lanes,
}

/// How the members judge an outcome.
#[derive(Clone, Copy)]
pub(super) struct Observation {
    pub value: f64,
    /// A member is judged by this share of its own mean and the rest of the weighted mean, which
    /// credits one that is useful beside the others.
    pub independence: f64,
    pub consensus: f64,
    /// The weight of the rows so far, this one included.
    pub seen: f64,
    pub usual_error: f64,
    /// The usual deviance: Poisson's for counts, and otherwise the squared error.
    pub dispersion: f64,
    pub is_count: bool,
    /// The loss is that of Student's t in the deviance, with these degrees of freedom.
    pub freedom: f64,
}

impl Levels {
    #[inline(always)]
    pub fn weighting(
        &self,
        members: &Members,
        log_prior: &Lanes,
        seen: f64,
        on: Instructions,
    ) -> Weighting {
        let mut weighting = Weighting::default();
        on.run(Weigh { levels: self, members, log_prior, seen, weighting: &mut weighting });
        weighting
    }

    #[inline]
    pub fn learn(
        &mut self,
        members: &Members,
        weighting: &Weighting,
        adjustment: Adjustment,
        observation: Observation,
        on: Instructions,
    ) {
        on.run(Learn { levels: self, members, weighting, adjustment, observation });
    }
}

struct Weigh<'a> {
    levels: &'a Levels,
    members: &'a Members,
    log_prior: &'a Lanes,
    seen: f64,
    weighting: &'a mut Weighting,
}

impl Kernel for Weigh<'_> {
    type Output = ();

    #[inline(always)]
    fn run<T: Real>(self, zero: T) {
        let Self { levels, members, log_prior, seen, weighting } = self;
        // The coefficients of a short series are shrunk to zero.
        let (trust, second_trust) = (seen / (seen + 5.0), seen / (seen + 60.0));
        let mut total = zero;
        for lane in (0..MEMBERS).step_by(T::LANES) {
            let weight = exp(zero.load(&log_prior[lane..]) - zero.load(&levels.record[lane..]));
            weight.store(&mut weighting.weight[lane..]);
            total = total + weight;
            // Levinson's recursion, whose partial correlations below 1 keep the errors stationary.
            let unit = zero.load(&members.remembers[lane..])
                / (zero.load(&levels.products[0][lane..]) + 1e-300);
            let first = bounded(zero.load(&levels.products[1][lane..]) * unit, 0.998);
            let second = (zero.load(&levels.products[2][lane..]) * unit - first.squared())
                / (-first.squared() + 1.0);
            let second = bounded(second, 0.98) * second_trust;
            (first * trust * (-second + 1.0)).store(&mut weighting.memory[0][lane..]);
            second.store(&mut weighting.memory[1][lane..]);
        }
        let unit = total.total().recip();
        weighting.weight.iter_mut().for_each(|weight| *weight *= unit);
    }
}

#[inline(always)]
fn bounded<T: Real>(x: T, bound: f64) -> T {
    x.at_least(x.splat(-bound)).at_most(x.splat(bound))
}

struct Learn<'a> {
    levels: &'a mut Levels,
    members: &'a Members,
    weighting: &'a Weighting,
    adjustment: Adjustment,
    observation: Observation,
}

impl Kernel for Learn<'_> {
    type Output = ();

    #[inline(always)]
    fn run<T: Real>(self, zero: T) {
        let Self { levels, members, weighting, adjustment, observation } = self;
        let (value, n) = (zero.splat(observation.value), observation.seen);
        let [mean_rate, line_rate, slope_rate] = first_rates(n);
        // A record remembers about two thirds of a young series, and 200 rows of an old one.
        let record_keep = 1.0 - (1.5 / n).clamp(0.005, 0.04);
        let loss_unit = LEARNING_RATE * (observation.freedom + 1.0) / observation.independence;
        let deviance_unit = (observation.freedom * observation.dispersion).recip();
        let mut best = zero.splat(f64::NEG_INFINITY);
        for lane in (0..MEMBERS).step_by(T::LANES) {
            let terms = Terms::at(zero, lane, &levels.smoothers, members, weighting, adjustment);
            let judged = (terms.mean - observation.consensus) * observation.independence
                + observation.consensus;
            let deviance = if observation.is_count && observation.value == 0.0 {
                judged * 2.0
            } else if observation.is_count {
                Ratio::of(value, judged).poisson_deviance() * 2.0
            } else {
                (value - judged).squared()
            };
            let loss = ln((deviance * deviance_unit).at_most(zero.splat(1e100)) + 1.0) * loss_unit;
            let record = zero.load(&levels.record[lane..]) * record_keep + loss;
            record.store(&mut levels.record[lane..]);
            best = best.at_least(-record);

            let clip = zero.load(&members.clip[lane..]) * observation.usual_error;
            let error =
                terms.mean - terms.smooth + (value - terms.mean).at_least(-clip).at_most(clip);
            let has_trend = zero.below(zero.load(&members.damping[lane..]));
            let rate = zero.load(&members.rate[lane..]).at_least(T::select(
                has_trend,
                zero.splat(line_rate),
                zero.splat(mean_rate),
            ));
            let trend_rate = T::select(
                has_trend,
                zero.load(&members.trend_rate[lane..]).at_least(zero.splat(slope_rate)),
                zero,
            );
            // A row counts in proportion to its factor, as is efficient for counts.
            let step = error / (rate * terms.error_unit + (-rate + 1.0) * adjustment.usual_factor);
            let smoothers = &mut levels.smoothers;
            (zero.load(&smoothers.level[lane..]) + terms.trend + rate * step)
                .store(&mut smoothers.level[lane..]);
            (terms.trend + trend_rate * step).store(&mut smoothers.trend[lane..]);

            let errors = [
                error / terms.error_unit,
                zero.load(&smoothers.errors[0][lane..]),
                zero.load(&smoothers.errors[1][lane..]),
            ];
            for (products, earlier) in levels.products.iter_mut().zip(errors) {
                (zero.load(&products[lane..]) * PRODUCTS_KEEP + errors[0] * earlier)
                    .store(&mut products[lane..]);
            }
            errors[0].store(&mut smoothers.errors[0][lane..]);
            errors[1].store(&mut smoothers.errors[1][lane..]);
        }
        // No member falls further behind than this, so the lead can pass as under a fixed share.
        let (best, most) = (best.greatest(), (2.0 * n.ln()).max(6.0));
        for lane in (0..MEMBERS).step_by(T::LANES) {
            (zero.load(&levels.record[lane..]) + best)
                .at_most(zero.splat(most))
                .store(&mut levels.record[lane..]);
        }
    }
}
