//! Counts repeat, so what depends on the value alone is found once for each value.

use crate::family::univariate::contract::{TABLE_LENS, carrier, carrier_table, needed};
use crate::family::univariate::moments::Moments;
use crate::family::univariate::{Likelihood, Point, Univariate};
use crate::math::lanes::{MAX_LANES, Real, Sum, cursors, lane_numbers, sum_looked_up};

/// A block of checked counts.
pub(super) struct Counts<'a, U> {
    family: &'a U,
    rows: &'a [f64],
    least: f64,
    largest: f64,
    carriers: Option<&'a [f64]>,
}

impl<'a, U: Univariate> Counts<'a, U> {
    #[inline]
    pub fn new(family: &'a U, rows: &'a [f64], [least, largest]: [f64; 2]) -> Self {
        let [short, long] = TABLE_LENS.map(|len| len as f64);
        let is_long = largest >= short && least < long && rows.len() >= 2 * TABLE_LENS[0];
        let carriers = carrier_table(family, usize::from(is_long)).map(|all| needed(all, largest));
        Self { family, rows, least, largest, carriers }
    }

    /// Whether a table of their losses costs less than it saves, and their sum is exact.
    #[inline]
    pub fn are_few(&self) -> bool {
        let rows = self.rows.len() as f64;
        self.largest - self.least < rows && self.largest * rows < 9e15
    }

    /// The sum of their carriers, each of which is written to `kept`.
    #[inline(always)]
    pub fn carriers<T: Real>(&self, zero: T, mut kept: Option<&mut [f64]>) -> f64 {
        let (len, mut sum) = (self.rows.len(), Sum::new(zero));
        for cursor in cursors(zero, 0..len, len) {
            let own = self.carrier(cursor.load(self.rows));
            sum.add(cursor.live(own));
            if let Some(kept) = &mut kept {
                cursor.store(own, kept);
            }
        }
        sum.total()
    }

    #[inline(always)]
    fn carrier<T: Real>(&self, x: T) -> T {
        carrier(self.family, self.carriers, x)
    }

    /// The moments of [few](Self::are_few) counts. With room for a table of their losses, the
    /// carrier is the mean of those.
    #[inline(always)]
    pub fn moments<T: Real>(
        &self,
        zero: T,
        rough: &Moments,
        losses: Option<&mut Vec<f64>>,
    ) -> Moments {
        let sum = rough.excess_about([0.0; 2])[0];
        let anchor = [sum / rough.weight, 0.0];
        let moments =
            Moments { anchor, excess: [(-rough.weight).mul_add(anchor[0], sum), 0.0], ..*rough };
        let Some(losses) = losses else { return moments };

        let mean = Point::at([zero.splat(anchor[0]), zero])
            .moved([zero.splat(moments.mean().offset[0]), zero]);
        let entries = (self.largest - self.least) as usize + 1;
        losses.resize(losses.len().max(entries.next_multiple_of(MAX_LANES)), 0.0);
        for first in (0..entries).step_by(T::LANES) {
            let x = lane_numbers(zero) + (self.least + first as f64);
            let x = x.at_most(zero.splat(self.largest));
            let deviance = self.family.likelihood().deviance(Point::at([x, zero]).from(mean));
            let listed = self.carriers.and_then(|all| all.get(self.least as usize + first..));
            let carrier = match listed {
                Some(listed) if listed.len() >= T::LANES => zero.load(listed),
                _ => self.carrier(x),
            };
            (carrier + deviance).store(&mut losses[first..]);
        }
        let losses = &losses[..entries.next_multiple_of(16)];
        Moments {
            carrier: sum_looked_up(zero, self.rows, self.least, losses) / moments.weight,
            ..moments
        }
    }
}
