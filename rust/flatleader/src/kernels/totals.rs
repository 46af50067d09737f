//! The vector kernels that write the totals after each outcome.

use super::scanner::Stretch;
use crate::family::univariate::Likelihood;
use crate::family::univariate::moments::{Moments, start_cost};
use crate::math::lanes::{Kernel, Real, Sum, cursors};

/// Turns entries into their running sums, starting from a balance.
pub(super) struct Accumulate<'a>(pub &'a mut [f64], pub f64);

impl Kernel for Accumulate<'_> {
    type Output = ();
    const REGISTERS: usize = 4;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) {
        let (Self(entries, balance), mut sum) = (self, Sum::new(zero));
        for cursor in cursors(zero, 0..entries.len(), entries.len()) {
            cursor.store(sum.running(cursor.load(entries)) + balance, entries);
        }
    }
}

/// Adds what the fake outcome costs after each outcome, and returns the sum. The stretch has no
/// fake outcome in it.
pub(super) struct StartCosts<'a, L>(pub Stretch<'a, L>, pub Moments, pub &'a mut [f64]);

impl<L: Likelihood> Kernel for StartCosts<'_, L> {
    type Output = f64;
    const REGISTERS: usize = 4;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) -> f64 {
        let (Self(stretch, start, regrets), mut total) = (self, zero);
        stretch.scan(
            zero,
            None,
            false,
            #[inline(always)]
            |cursor, step| {
                let cost = start_cost(&stretch.likelihood, &step.after, &start);
                cursor.store(cursor.load(regrets) + cost, regrets);
                total = total + cost;
            },
        );
        total.total()
    }
}

/// Writes the least total loss after each outcome, given the carriers. Returns their sum.
pub(super) struct Hindsights<'a, L>(pub Stretch<'a, L>, pub &'a [f64], pub &'a mut [f64]);

impl<L: Likelihood> Kernel for Hindsights<'_, L> {
    type Output = f64;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) -> f64 {
        let Self(stretch, carriers, hindsights) = self;
        let (likelihood, mut near, mut carried, mut total) =
            (stretch.likelihood, None, Sum::new(zero), zero);
        stretch.scan(
            zero,
            None,
            true,
            #[inline(always)]
            |cursor, step| {
                let fit = likelihood.fit(&step.after, near.as_ref());
                near = Some(fit);

                let hindsight = step.after.weight * likelihood.entropy(&step.after, &fit)
                    + carried.running(cursor.load(carriers))
                    + stretch.moments.carriers();
                cursor.store(hindsight, hindsights);
                total = total + hindsight;
            },
        );
        total.total()
    }
}
