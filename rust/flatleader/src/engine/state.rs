//! The layout of one family's state: five totals, the summary of every outcome, and, with a
//! half-life, the summary of the discounted outcomes.

/// The number of outcomes.
pub const COUNT: usize = 0;
/// The number of missing rows.
pub const MISSING: usize = 1;
/// The number of outcomes that were not predicted.
pub const WARMUP: usize = 2;
/// The running sum of the regret's increments, or of the losses if the settings say so.
const SUM: usize = 3;
/// The rounding error of that sum.
const SUM_ERROR: usize = 4;
/// Where the summaries start.
pub const TOTALS: usize = 5;

/// Saved counts are refused past this, which is just under 2⁵³.
pub const MOST_COUNTED: f64 = 9e15;

/// The numbers of outcomes, of missing rows, and of outcomes that were not predicted.
pub fn counts(state: &[f64]) -> [u64; 3] {
    [COUNT, MISSING, WARMUP].map(|index| state[index] as u64)
}

/// The number of rows, missing ones included.
pub fn rows(state: &[f64]) -> u64 {
    (state[COUNT] + state[MISSING]) as u64
}

pub fn sum(state: &[f64]) -> f64 {
    state[SUM] + state[SUM_ERROR]
}

/// Adds to the running sum by Knuth's two-sum, so that 10¹⁰ small entries lose nothing.
#[inline]
pub fn add(state: &mut [f64], entry: f64) {
    let (old, new) = (state[SUM], state[SUM] + entry);
    let taken = new - old;
    state[SUM_ERROR] += (old - (new - taken)) + (entry - taken);
    state[SUM] = new;
}

/// Forgets what scoring found, and keeps what was learnt.
pub fn clear_totals(state: &mut [f64]) {
    state[WARMUP..TOTALS].fill(0.0);
}

/// Adds what scoring found in another stretch of the series.
pub fn add_totals(state: &mut [f64], other: &[f64]) {
    state[WARMUP] += other[WARMUP];
    add(state, other[SUM]);
    state[SUM_ERROR] += other[SUM_ERROR];
}

/// Takes what `later` has learnt, and adds what it found.
pub fn append(state: &mut [f64], later: &[f64]) {
    state[..WARMUP].copy_from_slice(&later[..WARMUP]);
    state[TOTALS..].copy_from_slice(&later[TOTALS..]);
    add_totals(state, later);
}

pub fn is_finite(state: &[f64]) -> bool {
    state.iter().all(|value| value.is_finite())
}

pub fn has_valid_counts(state: &[f64]) -> bool {
    let is_count = |value: &f64| (0.0..=MOST_COUNTED).contains(value) && value.fract() == 0.0;
    state[..=WARMUP].iter().all(is_count) && state[WARMUP] <= state[COUNT]
}
