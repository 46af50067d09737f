//! Running averages and bounds that the monitor's parts share.

/// Moves `mean` towards `value`: a plain mean of the first `memory` values, then a moving one.
#[inline]
pub fn follow(mean: &mut f64, value: f64, count: f64, memory: f64) {
    // The reciprocal need not wait for the value.
    *mean += (value - *mean) * clip(count, 1.0, memory).recip();
}

/// As `f64::clamp`, which would panic on the bounds of a damaged state.
#[inline]
pub fn clip(value: f64, low: f64, high: f64) -> f64 {
    // Plain comparisons are one instruction each, which `max` and `min` are not.
    let above = if value > low { value } else { low };
    if above < high { above } else { high }
}

/// `value` within ±`limit`.
#[inline]
pub fn limit(value: f64, limit: f64) -> f64 {
    clip(value, -limit, limit)
}

/// A flag as a state holds it.
#[inline]
pub fn flag(is_set: bool) -> f64 {
    f64::from(u8::from(is_set))
}
