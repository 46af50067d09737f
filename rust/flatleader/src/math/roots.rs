//! Inverts a distribution function for many probabilities at once.
//!
//! Every evaluation splits the sorted probabilities between two narrower brackets, so neighbours
//! share the work: a large batch costs a few evaluations for each, and far fewer for counts.

use crate::error::Result;

/// How closely a continuous quantile must match, relative to the logarithm of its probability.
const TOLERANCE: f64 = 1e-13;

/// One end of a bracket.
#[derive(Clone, Copy)]
struct End {
    x: f64,
    level: f64,
}

/// A scale for probabilities that tells them apart near both 0 and 1.
fn level(log_probability: f64) -> f64 {
    -log_probability.abs().ln()
}

/// The float with as many floats below it, down to `low`, as above it, up to `high`.
pub(crate) fn halfway(low: f64, high: f64) -> f64 {
    let rank =
        |x: f64| if x < 0.0 { -(x.abs().to_bits() as i64) } else { x.abs().to_bits() as i64 };
    let middle = rank(low).midpoint(rank(high));
    f64::from_bits(middle.unsigned_abs()).copysign(middle as f64)
}

/// Replaces each probability by the least x in `range` at which the distribution reaches it.
/// NaN stays NaN.
pub(crate) fn invert(
    log_cdf: impl Fn(f64) -> Result<f64>,
    [least, greatest]: [f64; 2],
    is_whole: bool,
    values: &mut [f64],
) -> Result<()> {
    let mut targets = Vec::with_capacity(values.len());
    for value in values {
        match *value {
            0.0 => *value = least,
            1.0 => *value = greatest,
            probability if probability.is_nan() => {}
            probability => targets.push((probability, value)),
        }
    }
    targets.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));

    let gap = if is_whole { 1.0 } else { 0.0 };
    let low = End { x: least - gap, level: f64::NEG_INFINITY };
    let high = End { x: greatest, level: f64::INFINITY };
    let mut brackets = vec![(targets.as_mut_slice(), low, high, false)];
    while let Some((targets, low, high, has_stalled)) = brackets.pop() {
        let Some(&(middle, _)) = targets.get(targets.len() / 2) else { continue };
        let (first, last) =
            ((low.x + gap).max(low.x.next_up()), (high.x - gap).min(high.x.next_down()));
        if first > last {
            targets.iter_mut().for_each(|(_, value)| **value = high.x);
            continue;
        }
        let aim = level(middle.ln());
        let secant = low.x + (high.x - low.x) * ((aim - low.level) / (high.level - low.level));
        let bisects = has_stalled || !(secant + high.level).is_finite();
        let x = if bisects { halfway(low.x, high.x) } else { secant };
        let x = if is_whole { x.floor() } else { x }.clamp(first, last);

        let found = log_cdf(x)?;
        let here = End { x, level: level(found) };
        // Counts compare as the caller would, so that the quantile of cdf(x) is x exactly.
        let reaches = |p: f64| {
            if is_whole { p <= found.exp() } else { level(p.ln()) < here.level - TOLERANCE }
        };
        let (below, rest) = targets.split_at_mut(targets.partition_point(|&(p, _)| reaches(p)));
        let matches = |p: f64| !is_whole && level(p.ln()) <= here.level + TOLERANCE;
        let (matched, above) = rest.split_at_mut(rest.partition_point(|&(p, _)| matches(p)));
        matched.iter_mut().for_each(|(_, value)| **value = x);

        let was_off = (aim - low.level).min(high.level - aim);
        let has_stalled = !bisects && (here.level - aim).abs() > was_off / 8.0;
        brackets.extend([(below, low, here, has_stalled), (above, here, high, has_stalled)]);
    }
    Ok(())
}
