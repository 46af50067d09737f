//! A mixture of two normal distributions.

use super::normal::Normal;
use super::prelude::*;
use crate::fit::summary::{Summary, quantile};
use crate::math::log_space::log_add;

/// Rounds of expectation and maximisation, which bring a rough split near to a minimum.
const ROUNDS: usize = 10;

/// `weight` is the share of the first part, which has the lower mean. Its odds are searched.
pub(super) static NORMAL_MIXTURE: Shape = Shape {
    sharp: Sharp::Anywhere,
    locations: &[1, 3],
    within: &["normal"],
    tries: 2,
    natural: |c| {
        c[0] /= 1.0 + c[0];
        if c[1] > c[3] {
            [c[0], c[1], c[2], c[3], c[4]] = [1.0 - c[0], c[3], c[4], c[1], c[2]];
        }
    },
    least_share: |p| p[0].min(1.0 - p[0]),
    ..Shape::new("normal_mixture", &["weight", "mean1", "sd1", "mean2", "sd2"], starts, |p| {
        Member::new(Mixture::new(p[0], [Normal::new(p[1], p[2]), Normal::new(p[3], p[4])]))
    })
};

fn starts(data: &Summary) -> Vec<Start> {
    // Narrower than this, a part that is coded by its density would gain from sitting on a value.
    let least = data.step.size * if data.is_coarse() { 0.2 } else { 0.6 };
    let odds =
        |weight: f64| Coordinate::positive(weight / (1.0 - weight), [0.5 / data.n, 2.0 * data.n]);
    let part = |part: Normal| {
        let sd = Coordinate::positive(part.sd, [least, 10.0 * data.range()]);
        [Coordinate::linear(part.mean, sd.start(), [f64::MIN, f64::MAX]), sd]
    };
    let refined = |is_first: &dyn Fn(f64) -> bool| {
        let mut mixture = Mixture::weighted(data, least, |x| f64::from(is_first(x)));
        for _ in 0..ROUNDS {
            mixture = Mixture::weighted(data, least, |x| mixture.share_of_first(x));
        }
        [&[odds(mixture.weight)][..], &part(mixture.parts[0]), &part(mixture.parts[1])].concat()
    };
    let cuts = [0.12, 0.5, 0.88].map(|share| quantile(&data.outline, share * data.n));
    let mut starts: Vec<_> =
        cuts.iter().map(|&cut| refined(&|x| x < cut || x == data.outline[0].0)).collect();
    starts.push(refined(&|x| (x - data.median).abs() <= data.spread));

    // A value that fills much of the column, such as a cap, may be one part by itself.
    let (mode, count) = data.mode;
    if data.has_spike() && data.is_mode_alone {
        let spike = [mode, data.step.size / 12.0].map(Coordinate::fixed);
        let rest = Mixture::weighted(data, least, |x| f64::from(x == mode)).parts[1];
        starts.push([&[odds(count / data.n)][..], &spike, &part(rest)].concat());
    }
    starts
}

#[derive(Clone, Copy)]
struct Mixture {
    weight: f64,
    log_weights: [f64; 2],
    parts: [Normal; 2],
}

impl Mixture {
    fn new(weight: f64, parts: [Normal; 2]) -> Self {
        Self { weight, log_weights: [weight.ln(), (-weight).ln_1p()], parts }
    }

    /// The best mixture, if each point gives this share of itself to the first part.
    fn weighted(data: &Summary, least_sd: f64, share: impl Fn(f64) -> f64) -> Self {
        let mut sums = [[0.0; 3]; 2];
        for &(x, weight) in &data.outline {
            let (z, first) = ((x - data.median) / data.sd, weight * share(x));
            for (sums, weight) in sums.iter_mut().zip([first, weight - first]) {
                *sums = [sums[0] + weight, sums[1] + weight * z, sums[2] + weight * z * z];
            }
        }
        let parts = sums.map(|[weight, sum, squares]| {
            let sd = (squares / weight - (sum / weight).powi(2)).sqrt() * data.sd;
            // A part that closes in on a few points is no start.
            let sd = sd.max(least_sd).max(data.spread / weight.powi(2));
            Normal::new(data.median + data.sd * sum / weight, sd)
        });
        Self::new(sums[0][0] / data.n, parts)
    }

    #[inline(always)]
    fn terms<T: Real>(&self, x: T) -> [T; 2] {
        let [first, second] = &self.parts;
        [first.log_density(x) + self.log_weights[0], second.log_density(x) + self.log_weights[1]]
    }

    fn share_of_first(&self, x: f64) -> f64 {
        let [first, second] = self.terms(x);
        (1.0 + (second - first).exp()).recip()
    }
}

impl Density for Mixture {
    #[inline(always)]
    fn log_density<T: Real>(&self, x: T) -> T {
        let [first, second] = self.terms(x);
        first.at_least(second) + ln(exp(-(first - second).abs()) + 1.0)
    }

    fn tails(&self, x: f64) -> Tails {
        let ([first, second], [a, b]) = (self.parts.map(|part| part.tails(x)), self.log_weights);
        let lower = log_add(first.lower + a, second.lower + b);
        if lower < -0.7 {
            return Tails::from_far(false, lower);
        }
        Tails::from_far(true, log_add(first.upper + a, second.upper + b))
    }

    fn mean(&self) -> f64 {
        self.weight * self.parts[0].mean + (1.0 - self.weight) * self.parts[1].mean
    }
}
