//! The effect of covariates: a discounted least-squares fit of the forecast's errors. It multiplies
//! the mean of counts, and adds to any other.

/// The state is five vectors of length k, and a k × k matrix.
pub(super) fn state_len(k: usize) -> usize {
    k * (k + 5)
}

/// How much of the fit lasts a row.
const KEEP: f64 = 0.9995;

/// The coefficients.
pub(super) fn coefficients(state: &[f64], k: usize) -> &[f64] {
    &state[..k]
}

/// The covariates, smoothed as the level is.
pub(super) fn recent(state: &[f64], k: usize) -> &[f64] {
    &state[2 * k..3 * k]
}

/// The coefficients times the covariates' distance from their mean.
#[inline]
pub(super) fn effect(state: &[f64], x: &[f64]) -> f64 {
    let (coefficients, means) = state.split_at(x.len());
    coefficients.iter().zip(x).zip(means).map(|((beta, x), mean)| beta * (x - mean)).sum()
}

/// One row, as the fit sees it.
pub(super) struct Residual {
    /// The error, in the units of the effect, and its precision.
    pub error: f64,
    pub weight: f64,
    /// The share of an error that the next forecast takes up by itself.
    pub persistence: f64,
    /// The rows seen, this one included.
    pub seen: f64,
}

/// Learns a row, and returns how far the effect at the level's own covariates has moved. The
/// caller takes that off the level, so that nothing is counted twice.
pub(super) fn learn(state: &mut [f64], x: &[f64], row: Residual) -> f64 {
    let k = x.len();
    let (vectors, matrix) = state.split_at_mut(5 * k);
    let mut vectors = vectors.chunks_exact_mut(k.max(1));
    let [Some(beta), Some(mean), Some(smooth), Some(target), Some(news)] =
        std::array::from_fn(|_| vectors.next())
    else {
        return 0.0;
    };
    if row.seen == 1.0 {
        mean.copy_from_slice(x);
        smooth.copy_from_slice(x);
        return 0.0;
    }
    // The level follows part of each covariate's effect. Only the rest can explain an error.
    let mut response = row.error;
    for j in 0..k {
        news[j] = x[j] - smooth[j];
        response += beta[j] * news[j];
        smooth[j] += row.persistence * news[j];
    }
    let at_level =
        |beta: &[f64], mean: &[f64]| (0..k).map(|j| beta[j] * (smooth[j] - mean[j])).sum::<f64>();
    let before = at_level(beta, mean);
    // The first errors are those of a level that knew nothing yet.
    let keep = KEEP.min(1.0 - 1.0 / row.seen);
    let ridge = 1.0 + (k as f64 + 2.0) / row.seen.min(2000.0);
    for (j, products) in matrix.chunks_exact_mut(k).enumerate() {
        let weighted = row.weight * news[j];
        products
            .iter_mut()
            .zip(&*news)
            .for_each(|(sum, other)| *sum = keep * *sum + weighted * other);
        target[j] = keep * target[j] + weighted * response;
        mean[j] += (x[j] - mean[j]) / row.seen;
    }
    // One Gauss–Seidel sweep of the ridge equations, which no change of units alters.
    for (j, products) in
        matrix.chunks_exact(k).enumerate().filter(|(j, products)| products[*j] > 1e-290)
    {
        let fitted: f64 = products.iter().zip(&*beta).map(|(product, beta)| product * beta).sum();
        beta[j] = (target[j] - fitted + products[j] * beta[j]) / (products[j] * ridge);
    }
    at_level(beta, mean) - before
}
