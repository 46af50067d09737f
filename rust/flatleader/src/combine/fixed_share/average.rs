//! From the losses of several forecasts to the loss of their average, under a fixed share.

use crate::math::lanes::{Instructions, Kernel, Real, cursors};
use crate::math::special::{exp, ln};

/// The most forecasts that can be averaged.
pub(super) const MOST: usize = 24;
/// The share that is spread after the t-th forecast is 1/(t + DELAY)².
const DELAY: f64 = 8.0;

/// One forecast's loss of each row, NaN where it abstains, and the place of its weight.
pub(super) type Column<'a> = (usize, &'a mut [f64]);

/// Writes each row's loss, NaN if all abstain, and updates the weights and their `count` of rows.
/// The columns are used up.
pub(super) fn average(
    count: &mut f64,
    weights: &mut [f64],
    columns: &mut [Column<'_>],
    losses: &mut [f64],
    on: Instructions,
) {
    if *count == 0.0 {
        weights.fill(1.0 / weights.len() as f64);
    }
    on.run(Average { count, weights, columns, losses });
}

struct Average<'a, 'b> {
    count: &'a mut f64,
    weights: &'a mut [f64],
    columns: &'a mut [Column<'b>],
    losses: &'a mut [f64],
}

impl Kernel for Average<'_, '_> {
    type Output = ();
    const REGISTERS: usize = 4;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) {
        let Self { count, weights, columns, losses } = self;
        let rows = losses.len();
        // Each row's forecasts that do not abstain, as bits. Later, the average's likelihood.
        let mut marks = vec![0.0; rows];
        for at in cursors(zero, 0..rows, rows) {
            let (mut least, mut bits, mut bit) = (zero.splat(f64::INFINITY), zero, zero + 1.0);
            for (_, column) in &*columns {
                let loss = at.load(column);
                least = least.at_most(loss);
                (bits, bit) = (bits + T::select(loss.equals(loss), bit, zero), bit + bit);
            }
            at.store(T::select(bits.equals(zero), zero.splat(f64::NAN), least), losses);
            at.store(
                T::select(least.abs().below(zero.splat(f64::INFINITY)), bits, zero),
                &mut marks,
            );
        }
        for (_, column) in &mut *columns {
            for at in cursors(zero, 0..rows, rows) {
                // Products with anything smaller would be subnormal, which is slow.
                let log = (at.load(losses) - at.load(column)).at_least(zero.splat(-200.0));
                at.store(exp(log), column);
            }
        }
        let mut first = 0;
        for run in marks.chunk_by_mut(|a, b| a == b) {
            let (bits, len) = (run[0] as u32, run.len());
            let awake = columns.iter().enumerate().filter(|(bit, _)| bits >> bit & 1 == 1);
            let awake = awake.map(|(_, (place, column))| (*place, &column[first..][..len]));
            match bits.count_ones() {
                0 => run.fill(1.0),
                1..=6 => weigh::<6>(count, weights, awake, run),
                7..=9 => weigh::<9>(count, weights, awake, run),
                10..=12 => weigh::<12>(count, weights, awake, run),
                13..=17 => weigh::<17>(count, weights, awake, run),
                _ => weigh::<MOST>(count, weights, awake, run),
            }
            first += run.len();
        }
        for at in cursors(zero, 0..rows, rows) {
            at.store(at.load(losses) - ln(at.load(&marks)), losses);
        }
    }
}

/// Bayes' rule, after which a `share` of the weight goes back to the `prior`. Returns the weighted
/// sum of the likelihoods. The new weights add up to that sum times the `scale` of it.
#[inline(always)]
pub(crate) fn reweigh<const N: usize>(
    weights: &mut [f64; N],
    likelihood: impl Fn(usize) -> f64,
    prior: &[f64; N],
    share: f64,
    scale: impl FnOnce(f64) -> f64,
) -> f64 {
    let mut sums = [-0.0; 3];
    for index in 0..N {
        weights[index] *= likelihood(index);
        sums[index % 3] += weights[index];
    }
    let won = sums[0] + sums[1] + sums[2];
    let scale = scale(won);
    let (kept, spread) = (scale * (1.0 - share), won * (scale * share));
    for index in 0..N {
        weights[index] = weights[index] * kept + spread * prior[index];
    }
    won
}

/// Writes the average of up to `N` forecasts' likelihoods. Together they keep the weight they had.
///
/// The weights of each row add up to the last one's average, not to 1, so that no division lies
/// between one row's sum and the next.
#[inline(always)]
fn weigh<'a, const N: usize>(
    count: &mut f64,
    weights: &mut [f64],
    awake: impl Iterator<Item = (usize, &'a [f64])> + Clone,
    averages: &mut [f64],
) {
    let (mut own, mut parts, mut columns) = ([0.0; N], [0.0; N], [&[][..]; N]);
    let (len, rows) = (awake.clone().count(), averages.len());
    for (index, (place, column)) in awake.clone().cycle().take(N).enumerate() {
        columns[index] = &column[..rows];
        if index < len {
            (own[index], parts[index]) = (weights[place], 1.0 / len as f64);
        }
    }
    assert!(columns.iter().all(|column| column.len() == rows));
    let staked: f64 = own.iter().sum();
    let (mut scale, mut age) = (staked.recip(), *count + DELAY);
    for (row, average) in averages.iter_mut().enumerate() {
        age += 1.0;
        let won =
            reweigh(&mut own, |index| columns[index][row], &parts, (age * age).recip(), |_| scale);
        *average = won * scale;
        scale = average.recip();
    }
    *count += rows as f64;
    awake.zip(own).for_each(|((place, _), own)| weights[place] = own * scale * staked);
}
