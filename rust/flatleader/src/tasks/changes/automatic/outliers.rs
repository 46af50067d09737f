//! Winsorises outliers: a Hampel filter, which leaves steps, trends and changes of spread alone.

use std::ops::Range;

use super::moments::{Moments, Points};

/// The longest run of rows that is an outlier rather than a segment.
pub(super) const RUN: usize = 3;
const WINDOW: usize = 2 * RUN + 1;
/// How far a value may lie from the median of its window, in median steps between neighbours.
/// For normal noise that is 3.3 standard deviations.
const LIMIT: f64 = 3.5;
/// The steps that give one reading of the local spread.
const BLOCK: usize = 16;
/// The median of this many steps is close enough.
const SAMPLE: usize = 4096;

/// A suspect is an outlier if it lies this many of its segment's standard deviations out.
const OUTLIER: f64 = 5.0;

/// The middle value, or the upper of two, or 0 if there are none.
fn median(values: &mut [f64]) -> f64 {
    let rank = values.len() / 2;
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(rank, f64::total_cmp).1 }
}

fn steps(values: &[f64]) -> impl Iterator<Item = f64> {
    values.windows(2).map(|pair| (pair[1] - pair[0]).abs())
}

/// The median step between neighbours that differ, and the number of those.
pub(super) fn usual_step(values: &[f64]) -> (f64, usize) {
    let moves = || steps(values).filter(|&step| step > 0.0);
    let count = moves().count();
    (median(&mut moves().step_by(1 + count / SAMPLE).collect::<Vec<_>>()), count)
}

/// Draws each value that is too far from its neighbours back to the limit and, the further out it
/// was, on towards their median. Returns the rows that went all the way: the suspects.
pub(super) fn winsorise(values: &mut [f64]) -> Vec<usize> {
    if values.len() < WINDOW {
        return Vec::new();
    }
    let mut winsorised = Vec::new();
    for (block, limit) in limits(values).into_iter().enumerate() {
        for row in block * BLOCK..values.len().min((block + 1) * BLOCK) {
            let start = row.saturating_sub(RUN).min(values.len() - WINDOW);
            let mut window: [f64; WINDOW] = std::array::from_fn(|i| values[start + i]);
            let is_far = |other: &&f64| (**other - values[row]).abs() > limit;
            if window.iter().filter(is_far).count() > RUN {
                let middle = median(&mut window);
                let gap = values[row] - middle;
                if gap.abs() > limit {
                    let kept = (2.0 * limit - gap.abs()).max(0.0);
                    winsorised.push((row, middle + kept.copysign(gap), kept == 0.0));
                }
            }
        }
    }
    winsorised.iter().for_each(|&(row, value, _)| values[row] = value);
    winsorised.into_iter().filter_map(|(row, _, is_outlier)| is_outlier.then_some(row)).collect()
}

/// The limit for each block of rows.
fn limits(values: &[f64]) -> Vec<f64> {
    // Where most neighbours are equal, a step of the usual size is no outlier, unless steps are few.
    let (step, count) = usual_step(values);
    let usual = if count <= 2 * RUN { 0.0 } else { step };
    let spread = |block: usize| {
        let start = (block * BLOCK).min(values.len().saturating_sub(BLOCK + 1));
        let mut sizes = [0.0; BLOCK];
        sizes.iter_mut().zip(steps(&values[start..])).for_each(|(size, step)| *size = step);
        let own = median(&mut sizes[..BLOCK.min(values.len() - 1)]);
        if own > 0.0 { own } else { usual }
    };
    let spreads: Vec<_> = (0..values.len().div_ceil(BLOCK)).map(spread).collect();
    let limit = |block: usize| {
        // The widest of three, so that the first rows of a noisier segment are kept.
        let around = &spreads[block.saturating_sub(1)..spreads.len().min(block + 2)];
        let local = around.iter().copied().fold(0.0, f64::max);
        // A limit that followed every local reading would itself make changes of spread.
        LIMIT * usual.clamp(local / 3.0, local * 1.5)
    };
    (0..spreads.len()).map(limit).collect()
}

/// The moments and the slope of a segment without its outliers, which are left in `suspects`.
///
/// A noisy or skewed segment has suspects that belong to it, and each one taken back widens it.
pub(super) fn fit_without(
    points: Points<'_>,
    rows: Range<usize>,
    is_sloped: bool,
    suspects: &mut Vec<usize>,
) -> (Moments, f64) {
    if suspects.len() == rows.len() {
        suspects.clear();
    }
    let (mut moments, mut start) = (Moments::default(), rows.start);
    for &end in suspects.iter().chain([&rows.end]) {
        moments.merge(&points.moments(start..end));
        start = end + 1;
    }
    loop {
        let (known, slope) = (moments, if is_sloped { moments.slope() } else { 0.0 });
        let limit = OUTLIER * (known.squares(slope) / (rows.len() - suspects.len()) as f64).sqrt();
        suspects.retain(|&row| {
            let (time, value) = (points.times[row], points.values[row]);
            let weight = points.weight(row);
            let belongs = (value - known.height(slope, time)).abs() * weight.sqrt() < limit;
            if belongs {
                moments.merge(&Moments::point((time, value), weight));
            }
            !belongs
        });
        if moments.n == known.n {
            return (moments, slope);
        }
    }
}
