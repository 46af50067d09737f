//! The forecast of one outcome: the members' laws, mixed by their weights.

use std::f64::consts::FRAC_1_PI;

use super::calibration::{Calibration, Place};
use super::classical::Classical;
use super::continuous::{self, Continuous, Point};
use super::counts::{self, Counts};
use super::members::dot;
use super::noise::Support;
use super::proportions::{self, Proportions};
use crate::math::lanes::Instructions;
use crate::math::log_space::log_add;

/// The probability kept for any value at all, as a Cauchy law: a first fraction among counts, or a
/// first negative value, has a finite loss. Beside 1 it is lost in rounding.
const ESCAPE: f64 = 1e-16;

#[derive(Clone, Debug)]
pub(super) struct Mixture {
    pub mean: f64,
    /// Roughly the standard deviation.
    pub deviation: f64,
    pub support: Support,
    pub greatest: f64,
    pub counts: Option<Counts>,
    pub continuous: Option<(Continuous, Calibration)>,
    pub proportions: Option<Proportions>,
    /// The weight of `counts`. The rest is that of `continuous`.
    pub count_share: f64,
    /// The member for independent outcomes, and its weight beside all of those.
    pub independent: Option<(Classical, f64)>,
    pub instructions: Instructions,
}

/// The density or probability of an outcome under each law.
#[derive(Default)]
pub(super) struct Likelihoods {
    pub counts: counts::Lanes,
    pub continuous: continuous::Lanes,
    pub proportions: [f64; proportions::LAWS],
    /// Under the mixture of `counts`, that of `continuous`, those two together, `independent`, and all.
    pub of_counts: f64,
    pub of_continuous: f64,
    pub adaptive: f64,
    pub independent: f64,
    pub total: f64,
    pub place: Option<Place>,
}

impl Mixture {
    /// A mixture with no laws yet.
    #[inline]
    pub fn new(mean: f64, deviation: f64, support: Support, instructions: Instructions) -> Self {
        Self {
            mean,
            deviation,
            support,
            greatest: f64::INFINITY,
            counts: None,
            continuous: None,
            proportions: None,
            count_share: 0.0,
            independent: None,
            instructions,
        }
    }

    #[inline]
    pub fn range(&self) -> [f64; 2] {
        [if self.support.is_signed { f64::NEG_INFINITY } else { 0.0 }, self.greatest]
    }

    #[inline(always)]
    pub fn likelihoods(&self, x: f64) -> Likelihoods {
        let mut found = Likelihoods::default();
        if !self.support.holds(x) || x > self.range()[1] {
            return found;
        }
        if let Some(laws) = &self.proportions {
            found.proportions = laws.masses(x);
            found.total = dot(&laws.weight, &found.proportions);
            return found;
        }
        if let Some(laws) = &self.counts {
            found.counts = laws.masses_at(x);
            found.of_counts = dot(&laws.weight, &found.counts);
        }
        if let Some((laws, calibration)) = &self.continuous {
            let place = self.place(laws, x, &mut found.continuous);
            found.of_continuous = dot(&laws.weight, &found.continuous) * calibration.factor(place);
            found.place = Some(place);
        }
        found.adaptive =
            self.count_share * found.of_counts + (1.0 - self.count_share) * found.of_continuous;
        found.total = found.adaptive;
        if let Some((law, weight)) = self.independent {
            found.independent = law.likelihood(x);
            found.total += weight * (found.independent - found.adaptive);
        }
        found
    }

    /// Where `x` lies in the mixture before calibration. A whole number stands for all that rounds to it.
    #[inline(always)]
    fn place(&self, laws: &Continuous, x: f64, each: &mut continuous::Lanes) -> Place {
        let at = |x: f64| laws.at(x, self.instructions);
        let mix = |lanes: &continuous::Lanes| dot(&laws.weight, lanes);
        if x == 0.0 && self.support.has_atom() {
            *each = laws.zero;
            return Place { beyond: [0.0, (1.0 - mix(each)).max(0.0)], own: mix(each) };
        }
        // The difference of two tails would lose the digits of a cell this narrow.
        if !self.support.is_whole || (self.deviation > 1e5 && x.abs() > 1e5) || x.abs() > 1e15 {
            let Point { lower, upper, density } = at(x);
            *each = density;
            return Place { beyond: [mix(&lower), mix(&upper)], own: 0.0 };
        }
        let (low, high) = (at(x - 0.5), at(x + 0.5));
        for (lane, mass) in each.iter_mut().enumerate() {
            let (from_below, from_above) =
                (high.lower[lane] - low.lower[lane], low.upper[lane] - high.upper[lane]);
            *mass = if low.lower[lane] < 0.5 { from_below } else { from_above }.max(0.0);
        }
        Place { beyond: [mix(&low.lower), mix(&high.upper)], own: mix(each) }
    }

    /// The loss of `x`, whose likelihood under the members is `total`.
    #[inline]
    pub fn loss(&self, x: f64, total: f64) -> f64 {
        if total * self.deviation > 1e-3 {
            return -total.ln();
        }
        let z = (x - self.mean) / self.deviation;
        let escape = (ESCAPE * FRAC_1_PI / self.deviation).ln() - 2.0 * z.hypot(1.0).ln();
        -log_add(total.ln(), escape)
    }

    /// P(X ≤ x) and P(X ≥ x), for x in the support.
    pub fn tails(&self, x: f64) -> [f64; 2] {
        let mut tails = self.proportions.as_ref().map_or([0.0; 2], |laws| laws.tails(x));
        if let Some(laws) = &self.counts {
            tails = laws.tails(x).map(|tail| tail * self.count_share);
        }
        if self.continuous.is_some() {
            let half = if self.support.is_whole { 0.5 } else { 0.0 };
            let [lower, upper, _] = self.calibrated(x + half);
            let upper = match (x == 0.0 && self.support.has_atom(), self.support.is_whole) {
                (true, _) => 1.0,
                (false, true) => self.calibrated(x - half)[1],
                (false, false) => upper,
            };
            tails = [
                tails[0] + (1.0 - self.count_share) * lower,
                tails[1] + (1.0 - self.count_share) * upper,
            ];
        }
        if let Some((law, weight)) = self.independent {
            tails = blend(tails, law.tails(x), weight);
        }
        let escape = ESCAPE * FRAC_1_PI * self.deviation.atan2((x - self.mean).abs());
        tails.map(|tail| tail.max(escape).min(1.0))
    }

    /// P(X ≤ x), P(X > x) and the density, under the calibrated `continuous`.
    pub fn calibrated(&self, x: f64) -> [f64; 3] {
        let Some((laws, calibration)) = &self.continuous else { return [0.0; 3] };
        let point = laws.at(x, self.instructions);
        let [lower, upper, slope] = calibration
            .calibrate([dot(&laws.weight, &point.lower), dot(&laws.weight, &point.upper)]);
        [lower, upper, slope * dot(&laws.weight, &point.density)]
    }
}

/// `first`, moved by `share` of the way to `second`.
pub(super) fn blend<const N: usize>(first: [f64; N], second: [f64; N], share: f64) -> [f64; N] {
    std::array::from_fn(|which| (1.0 - share) * first[which] + share * second[which])
}
