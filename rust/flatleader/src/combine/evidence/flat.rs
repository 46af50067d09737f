//! The evidence in the end of a flat start.
//!
//! Tied outcomes leave a density's likelihood unbounded and its rivals without an estimate, so the
//! ratio is blind there. Nor may ties simply refute, since rounded data have them. But for
//! independent draws from *any* distribution, whether each outcome differs from the first is a
//! Bernoulli sequence. This is the e-value against that, of a forecast that expects one change.

use crate::engine::state::MOST_COUNTED;

/// A flat start is the first outcome and at least this many repeats of it.
const LEAST_REPEATS: f64 = 4.0;

/// The state of one coordinate: the first value; the length of the opening run; and how many
/// later outcomes differed from that value, and how many did not.
pub(super) const LEN: usize = 4;

pub(super) fn is_state(state: &[f64]) -> bool {
    let mut counts = state.chunks(LEN).flat_map(|own| &own[1..]);
    counts.all(|count| (0.0..=MOST_COUNTED).contains(count))
}

/// Whether no coordinate can have had a flat start, so that there is nothing more to learn.
pub(super) fn is_over(state: &[f64]) -> bool {
    state.chunks(LEN).all(|own| own[2] > 0.0 && own[1] <= LEAST_REPEATS)
}

pub(super) fn learn(state: &mut [f64], outcome: &[f64]) {
    for ([first, run, differing, equal], &x) in
        state.as_chunks_mut::<LEN>().0.iter_mut().zip(outcome)
    {
        if *run == 0.0 {
            (*first, *run) = (x, 1.0);
        } else if *differing == 0.0 {
            *if x == *first { run } else { differing } += 1.0;
        } else if *run > LEAST_REPEATS {
            *if x == *first { equal } else { differing } += 1.0;
        }
    }
}

/// Gives up a test that has seen its first outcome.
pub(super) fn end(state: &mut [f64]) {
    state.chunks_mut(LEN).for_each(|own| own[2] = 1.0);
}

/// The log e-value, with an equal stake on each coordinate. It is −∞ until a flat start has ended.
pub(super) fn log_e(state: &[f64]) -> f64 {
    let each = state.as_chunks::<LEN>().0.iter().map(|&[_, run, differing, equal]| {
        let repeats = run - 1.0;
        if repeats < LEAST_REPEATS || differing == 0.0 {
            return f64::NEG_INFINITY;
        }
        // The run's length has a prior that sums to 1, and Laplace's rule forecasts what follows.
        let length = (LEAST_REPEATS / (repeats * run)).ln();
        let log_factorial = |count: f64| libm::lgamma(count + 1.0);
        let later = log_factorial(differing) + log_factorial(equal)
            - log_factorial(differing + equal + 1.0)
            + std::f64::consts::LN_2;
        let ties = repeats + equal;
        length + later + ties * (differing / ties).ln_1p() + differing * (ties / differing).ln_1p()
    });
    each.fold(f64::NEG_INFINITY, f64::max) - ((state.len() / LEN) as f64).ln()
}
