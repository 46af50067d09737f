//! The average of a grid's losses, with the rows across the lanes. It needs no member to drop out.

use super::weights::Weights;
use crate::data::missing;
use crate::data::score::Score;
use crate::math::lanes::{Instructions, Kernel, Real, cursors};
use crate::math::special::{exp, ln};

/// The weights are normalised again after this many rows, so that their logarithms keep their digits.
const STRETCH: usize = 128;

/// Missing rows are squeezed out first, so that they change no bit of the others' losses.
pub(super) fn average(scores: &[Score], each: &mut [f64], losses: &mut [f64], on: Instructions) {
    let first = each[..losses.len()].to_vec();
    let present = first.iter().filter(|loss| !loss.is_nan()).count();
    if present == losses.len() {
        return on.run(AlongRows { scores, each, losses });
    }
    let mut kept = Vec::new();
    missing::squeeze(each, 1, &mut kept);
    let each = &mut kept[..present * scores.len()];
    on.run(AlongRows { scores, each, losses: &mut losses[..present] });
    missing::spread(losses, present, &first, 1);
}

struct AlongRows<'a> {
    /// The members' scores before the first row.
    scores: &'a [Score],
    /// All the losses of the first member, then those of the second, and so on. They are used up.
    each: &'a mut [f64],
    losses: &'a mut [f64],
}

impl Kernel for AlongRows<'_> {
    type Output = ();

    #[inline(always)]
    fn run<T: Real>(self, zero: T) {
        let (rows, (mut log_weights, _)) =
            (self.losses.len(), Weights::of(self.scores).log_shares(zero));
        for (stretch, losses) in self.losses.chunks_mut(STRETCH).enumerate() {
            let (len, span) = (losses.len(), stretch * STRETCH..rows);
            // Each row's losses are taken from their least.
            losses.fill(f64::NAN);
            for column in self.each.chunks_exact(rows) {
                for at in cursors(zero, 0..len, len) {
                    at.store(at.load(&column[span.clone()]).at_most(at.load(losses)), losses);
                }
            }
            let (mut largest, mut totals) = ([f64::NEG_INFINITY; STRETCH], [0.0; STRETCH]);
            for (column, weight) in self.each.chunks_exact_mut(rows).zip(&mut log_weights) {
                let (column, mut log) = (&mut column[span.clone()], zero.splat(*weight));
                for at in cursors(zero, 0..len, len) {
                    let gap = at.load(losses) - at.load(column);
                    log = log.last()
                        + at.live(T::select(gap.equals(gap), gap, zero)).running_sums(None);
                    at.store(log, column);
                    at.store(log.at_least(at.load(&largest)), &mut largest);
                }
                *weight = column[len - 1];
            }
            for column in self.each.chunks_exact(rows) {
                for at in cursors(zero, 0..len, len) {
                    let log = at.load(&column[span.clone()]) - at.load(&largest);
                    at.store(at.load(&totals) + exp(log.at_least(zero.splat(-100.0))), &mut totals);
                }
            }
            let mut earlier = zero;
            for at in cursors(zero, 0..len, len) {
                let total = at.load(&largest) + ln(at.load(&totals));
                at.store(at.load(losses) - (total - total.after(earlier)), losses);
                earlier = total;
            }
            let total = largest[len - 1] + totals[len - 1].ln();
            log_weights.iter_mut().for_each(|weight| *weight -= total);
        }
    }
}
