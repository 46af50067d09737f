//! Random vectors, from which the forecasts of the vector families are drawn.

use rand::{Rng, RngCore};
use rand_distr::{Beta, Binomial, ChiSquared, Gamma, Open01, StandardNormal};

use super::scatter;
use crate::math::roots::invert;
use crate::math::special::Ratio;
use crate::math::tails;

/// A standard normal vector z, with its density weighed by |z| to this `power`.
pub fn spherical(dim: usize, power: usize, rng: &mut dyn RngCore) -> Vec<f64> {
    let z: Vec<f64> = rng.sample_iter(StandardNormal).take(dim + power).collect();
    // That weight gives z the length of a normal vector with `power` more coordinates.
    let square = |z: &[f64]| z.iter().map(|z| z * z).sum::<f64>();
    let stretch = (square(&z) / square(&z[..dim])).sqrt();
    z[..dim].iter().map(|z| z * stretch).collect()
}

/// A χ² variable, if `freedom` is positive.
pub fn chi_squared(freedom: f64, rng: &mut dyn RngCore) -> Option<f64> {
    Some(rng.sample(ChiSquared::new(freedom).ok()?))
}

/// `mean` plus `z`, with its covariance changed from the identity to `scale` times `factor`'s.
pub fn coloured(mut mean: Vec<f64>, factor: &[f64], scale: f64, z: &[f64]) -> Vec<f64> {
    let mut moved = vec![0.0; z.len()];
    for (at, (pivot, below)) in scatter::columns(factor, z.len()).enumerate() {
        let lead = z[at] * (pivot * scale).sqrt();
        moved[at..].iter_mut().zip([1.0].iter().chain(below)).for_each(|(x, l)| *x += lead * l);
    }
    mean.iter_mut().zip(moved).for_each(|(mean, moved)| *mean += moved);
    mean
}

/// A Dirichlet vector, drawn in logarithms since small shapes make gamma variables underflow.
pub fn dirichlet(shapes: &[f64], rng: &mut dyn RngCore) -> Option<Vec<f64>> {
    let log_gamma = |&shape: &f64| {
        let lifted: f64 = rng.sample(Gamma::new(shape + 1.0, 1.0).ok()?);
        Some(lifted.ln() + rng.sample::<f64, _>(Open01).ln() / shape)
    };
    let logs = shapes.iter().map(log_gamma).collect::<Option<Vec<f64>>>()?;
    let largest = logs.iter().copied().fold(f64::MIN, f64::max);
    let total: f64 = logs.iter().map(|log| (log - largest).exp()).sum();
    Some(logs.iter().map(|log| ((log - largest).exp() / total).max(f64::MIN_POSITIVE)).collect())
}

/// Shares `trials` among symbols in proportion to `weights`: a multinomial vector, or with
/// `is_prior` a Dirichlet-multinomial one whose shapes they are.
pub fn counts(
    mut trials: f64,
    weights: &[f64],
    is_prior: bool,
    rng: &mut dyn RngCore,
) -> Option<Vec<f64>> {
    let mut later = vec![0.0; weights.len()];
    (1..weights.len()).rev().for_each(|at| later[at - 1] = later[at] + weights[at]);
    let take = |(&own, later): (&f64, f64)| {
        let chance = match own {
            0.0 => 0.0,
            _ if is_prior && later > 0.0 => rng.sample(Beta::new(own, later).ok()?),
            _ => own / (own + later),
        };
        let count = rng.sample(Binomial::new(trials as u64, chance).ok()?) as f64;
        trials -= count;
        Some(count)
    };
    weights.iter().zip(later).map(take).collect()
}

/// A binomial count with this mean, with its probabilities weighed by (x − mean)².
pub fn dispersed_count(trials: f64, mean: f64, misses: f64, rng: &mut dyn RngCore) -> Option<f64> {
    // With a flattening of 1, the factor 1 + (Q − 1) is that weight.
    let log_cdf = |x: f64| Ok(tails::binomial(trials, Ratio::of(x, mean), misses, 1.0).lower);
    let mut count = [rng.sample(Open01)];
    invert(log_cdf, [0.0, trials], true, &mut count).ok().map(|()| count[0])
}
