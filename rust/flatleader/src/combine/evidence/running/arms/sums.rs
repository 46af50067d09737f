//! The running sums of two arms, a vector of ordinary rows at a time.

use super::means::cubes_growth;
use crate::combine::evidence::running::student::squares_growth;
use crate::math::lanes::{Kernel, Real, cursors};

/// Notes the sums after each row of size 1, once both arms have an outcome. The result is false if
/// a row is missing or wrong, or is the first measurement among conversions.
pub(super) struct Sums<'a> {
    pub before: [f64; 10],
    pub outcomes: &'a [f64],
    pub arms: &'a [f64],
    /// All the rows of the first sum, then those of the second, and so on.
    pub noted: &'a mut [f64],
}

/// A sum before and after each row of a vector.
#[derive(Clone, Copy)]
struct Sum<T> {
    before: T,
    after: T,
}

impl<T: Real> Sum<T> {
    #[inline(always)]
    fn add(&mut self, terms: T) {
        let after = self.after.last() + terms.running_sums(None);
        (self.before, self.after) = (after.after(self.after), after);
    }
}

impl Kernel for Sums<'_> {
    type Output = bool;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) -> bool {
        let Self { before: [origin, is_measured, before @ ..], outcomes, arms, noted } = self;
        let (rows, mut flaws) = (outcomes.len(), zero);
        for at in cursors(zero, 0..rows, rows) {
            let (x, arm) = (at.load(outcomes), at.load(arms));
            let flaw = if is_measured == 0.0 { x * (x - 1.0) } else { x * 0.0 };
            flaws = flaws + (flaw.abs() + (arm * (arm - 1.0)).abs());
        }
        if flaws.total() != 0.0 {
            return false;
        }
        noted[..rows].fill(origin);
        noted[rows..2 * rows].fill(is_measured);
        for (arm, before) in before.as_chunks::<4>().0.iter().enumerate() {
            let noted = &mut noted[(2 + 4 * arm) * rows..][..4 * rows];
            let sum = |index: usize| Sum { before: zero, after: zero.splat(before[index]) };
            let (mut n, mut total, mut squares, mut cubes) = (sum(0), sum(1), sum(2), sum(3));
            for at in cursors(zero, 0..rows, rows) {
                let (y, is_own) =
                    (at.load(outcomes) - origin, at.load(arms).equals(zero + arm as f64));
                n.add(T::select(is_own, zero + 1.0, zero));
                total.add(T::select(is_own, y, zero));
                if is_measured != 0.0 {
                    squares.add(T::select(is_own, squares_growth(n.before, total.before, y), zero));
                    let growth = cubes_growth(n.before, total.before, squares.before, y);
                    cubes.add(T::select(is_own, growth, zero));
                }
                at.store(n.after, noted);
                at.store(total.after, &mut noted[rows..]);
                at.store(squares.after, &mut noted[2 * rows..]);
                at.store(cubes.after, &mut noted[3 * rows..]);
            }
        }
        true
    }
}
