//! A mixture's quantiles, in a few evaluations each.
//!
//! `roots::invert` needs only the distribution function. A mixture has its density and a good first
//! guess too, and a panel asks for millions of quantiles, so Newton's method is used here.

use super::members::dot;
use super::mixture::{Mixture, blend};
use crate::math::roots::halfway;

/// Newton's method is done when its step changes the log odds by less than this.
const TOLERANCE: f64 = 1e-7;

impl Mixture {
    /// The quantile at each of `levels`, which rise and lie strictly between 0 and 1.
    pub fn quantiles(&self, levels: &[f64], quantiles: &mut [f64], table: &mut Vec<f64>) {
        table.clear();
        let mut masses = self
            .counts
            .iter()
            .flat_map(|laws| laws.masses().map(|masses| dot(&laws.weight, &masses)));
        if self.continuous.is_none() && self.proportions.is_none() && self.independent.is_none() {
            let (mut count, mut total) = (-1.0_f64, 0.0);
            for (&level, quantile) in levels.iter().zip(quantiles) {
                while total < level
                    && let Some(mass) = masses.next()
                {
                    (count, total) = (count + 1.0, total + mass);
                }
                *quantile = count.min(self.greatest);
            }
            return;
        }
        let share = self.count_share;
        let mut adaptive = |x: f64| {
            if let Some(laws) = &self.proportions {
                let ([lower, upper], mass) = (laws.tails(x), dot(&laws.weight, &laws.masses(x)));
                return [lower, (upper - mass).max(0.0), mass];
            }
            let calibrated = self.calibrated(if self.support.is_whole { x + 0.5 } else { x });
            if share == 0.0 {
                return calibrated;
            }
            while table.len() as f64 <= x
                && let Some(mass) = masses.next()
            {
                table.push(table.last().unwrap_or(&0.0) + mass);
            }
            let up_to =
                |x: f64| if x < 0.0 { 0.0 } else { table.get(x as usize).copied().unwrap_or(1.0) };
            let own = [up_to(x), (1.0 - up_to(x)).max(0.0), up_to(x) - up_to(x - 1.0)];
            blend(calibrated, own, share)
        };
        let mut distribution = |x: f64| {
            let Some((law, weight)) = self.independent else { return adaptive(x) };
            let ([lower, upper], own) = (law.tails(x), law.likelihood(x));
            blend(
                adaptive(x),
                [lower, if self.support.is_whole { (upper - own).max(0.0) } else { upper }, own],
                weight,
            )
        };
        let [least, greatest] = self.range();
        let mut search = Search {
            is_whole: self.support.is_whole,
            low: least,
            x: self.mean,
            odds: 0.0,
            reach: 0.6 * self.deviation,
            greatest,
        };
        let atom = if self.support.has_atom() && !self.support.is_whole {
            distribution(0.0)[0]
        } else {
            0.0
        };
        search.low -= f64::from(search.is_whole);
        let mut floor = least;
        for (&level, quantile) in levels.iter().zip(quantiles) {
            floor =
                if level <= atom { 0.0 } else { search.find(level, &mut distribution).max(floor) };
            *quantile = floor + 0.0; // Not −0.
        }
    }
}

/// Newton's method on the log odds, within a bracket. One search leads on to the next.
struct Search {
    is_whole: bool,
    /// The distribution has not reached the level here.
    low: f64,
    greatest: f64,
    /// The latest point, its log odds, and how far x moves for one unit of them.
    x: f64,
    odds: f64,
    reach: f64,
}

impl Search {
    fn find(&mut self, level: f64, distribution: &mut impl FnMut(f64) -> [f64; 3]) -> f64 {
        let (aim, mut high) = ((level / (1.0 - level)).ln(), self.greatest);
        for attempt in 0.. {
            let (first, last) =
                if self.is_whole { (self.low + 1.0, high - 1.0) } else { (self.low, high) };
            let (first, last) = (first.max(self.low.next_up()), last.min(high.next_down()));
            if first > last {
                break;
            }
            let mut x = self.x + (aim - self.odds) * self.reach;
            let slack = f64::from(self.is_whole);
            if attempt > 12 || !(first - slack..=last + slack).contains(&x) {
                x = if attempt < 24 && (high - self.low).is_finite() {
                    self.low.midpoint(high)
                } else {
                    halfway(self.low, high)
                };
            }
            let x = if self.is_whole { x.ceil() } else { x }.clamp(first, last);
            let [lower, upper, density] = distribution(x);
            if lower >= level {
                high = x
            } else {
                self.low = x
            }
            let (odds, reach) = ((lower / upper).ln(), lower * upper / density);
            if odds.is_finite() && reach.is_finite() {
                (self.x, self.odds, self.reach) = (x, odds, reach);
            } else {
                // Outside the bracket, so that the next step bisects.
                (self.x, self.odds) = (f64::NAN, 0.0);
            }
            if !self.is_whole && (aim - odds).abs() < TOLERANCE {
                self.low = self.low.min(x.next_down());
                return if reach.is_finite() { x + (aim - odds) * reach } else { x };
            }
        }
        high
    }
}
