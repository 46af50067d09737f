//! The complexity of all distributions on K symbols.

use std::f64::consts::FRAC_PI_2;

/// From here up, the first term that the expansion leaves out is below the last digit.
const ASYMPTOTIC: f64 = 1e6;

/// log C(K) for n ≥ 1 draws, by the recurrence C(K + 2) = C(K + 1) + (n/K)·C(K) of Kontkanen and
/// Myllymäki (2007). It runs on the growth C(K + 1)/C(K) − 1, which cannot overflow.
pub(crate) fn complexity(symbols: usize, n: f64) -> f64 {
    let (mut growth, mut total) = (ramanujan_q(n), 0.0);
    for count in 1..symbols {
        total += growth.ln_1p();
        growth = n / (count as f64 * (1.0 + growth));
    }
    total
}

/// C(2) − 1 is Ramanujan's Q(n) = 1 + (n − 1)/n + (n − 1)(n − 2)/n² + …
/// (Knuth, The Art of Computer Programming, section 1.2.11.3).
fn ramanujan_q(n: f64) -> f64 {
    if n >= ASYMPTOTIC {
        let series = 1.0 + (1.0 + 1.0 / (24.0 * n)) / (12.0 * n);
        return (FRAC_PI_2 * n).sqrt() * series - 1.0 / 3.0 - 4.0 / (135.0 * n);
    }
    let (mut sum, mut term, mut left) = (0.0, 1.0, n);
    while term > 1e-18 {
        sum += term;
        left -= 1.0;
        term *= left / n;
    }
    sum
}
