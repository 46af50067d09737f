//! Tails from a density alone, which is what a family from outside the crate gets.

use flatleader::family::{GammaScale, Poisson};
use flatleader::special::{Ratio, ln};
use flatleader::univariate::prelude::*;
use flatleader::{Model, Outputs, Run};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

/// The reciprocal of a gamma variable: its statistic falls as the outcome grows.
struct InverseGamma(GammaScale);

impl Univariate for InverseGamma {
    type Likelihood = GammaScale;
    const STATISTIC: Statistic = Statistic::Custom;

    fn description(&self) -> Description {
        Description { name: "inverse_gamma", ..self.0.description() }
    }

    fn likelihood(&self) -> GammaScale {
        self.0
    }

    fn support(&self) -> Support {
        Support::POSITIVE
    }

    fn statistic<T: Real>(&self, x: T) -> [T; 2] {
        [x.inverse(); 2]
    }

    fn carrier_of<T: Real>(&self, x: T) -> T {
        self.0.carrier_of(x.inverse()) + ln(x) * 2.0
    }

    fn named(&self, estimate: &Estimate<f64>) -> Parameters {
        self.0.named(estimate)
    }
}

fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() <= 1e-9 * expected.abs(), "{found} is not {expected}");
}

fn both_tails(model: &Model, values: &[f64]) -> [Vec<f64>; 2] {
    let [mut lower, mut upper] = [0, 1].map(|_| vec![0.0; values.len()]);
    let (lower_tails, upper_tails) = (Some(&mut *lower), Some(&mut *upper));
    let outputs = Outputs { lower_tails, upper_tails, ..Outputs::default() };
    model.tails_only(false).unwrap().predictor().feed(&values, outputs, Run::default()).unwrap();
    [lower, upper].map(|tails| tails[8..].to_vec())
}

#[test]
fn an_own_family_gets_the_tails_of_its_density() {
    let mut rng = SmallRng::seed_from_u64(1);
    for shape in [0.3, 2.0, 5e4] {
        let spread = 6.0 / f64::sqrt(shape);
        let x: Vec<f64> = (0..60).map(|_| rng.random_range(-spread..spread).exp()).collect();
        let reciprocals: Vec<f64> = x.iter().map(|x| x.recip()).collect();
        for strategy in [Strategy::Flattened, Strategy::Plugin, Strategy::Bayes] {
            let gamma = GammaScale::new(shape).unwrap();
            let own = Model::with(InverseGamma(gamma), strategy).unwrap();
            let [lower, upper] = both_tails(&Model::with(gamma, strategy).unwrap(), &reciprocals);
            let found = both_tails(&own, &x).concat();
            found.iter().zip([upper, lower].concat()).for_each(|(&a, b)| assert_close(a, b));

            let mut predictor = own.predictor();
            predictor.extend(&x).unwrap();
            let forecast = predictor.forecast().unwrap();
            let quantile = forecast.quantile(0.01).unwrap();
            assert_close(forecast.log_cdf(quantile).unwrap(), f64::ln(0.01));
        }
    }
}

#[test]
fn heavy_tails_and_poles_are_integrated() {
    use std::f64::consts::PI;
    let cauchy = |x: f64| -(PI * (1.0 + x * x)).ln();
    for x in [1e-3, 1.0, 1e30] {
        let tails = Tails::of_density(cauchy, [f64::NEG_INFINITY, f64::INFINITY], x);
        assert_close(tails.upper, (x.recip().atan() / PI).ln());
    }
    for x in [1e-40, 0.01, 0.5, 0.999] {
        let tails = Tails::of_density(|x| -(4.0 * x).ln() / 2.0, [0.0, 1.0], x);
        assert_close(tails.lower, x.ln() / 2.0);
    }
}

#[test]
fn masses_are_summed_at_any_mean() {
    for mean in [0.01, 7.0, 400.0, 1e9] {
        let log_mass = |x: f64| -Ratio::of(x, mean).poisson_deviance() - Poisson.carrier_of(x);
        for z in [-8.0, -0.5, 0.0, 3.0, 40.0] {
            let x = (mean + z * f64::sqrt(mean)).round().max(0.0);
            let found = Tails::of_mass(log_mass, [0.0, f64::INFINITY], x);
            let expected = tails::poisson(Ratio::of(x, mean), 0.0);
            assert_close(found.lower, expected.lower);
            assert_close(found.upper, expected.upper);
        }
    }
}

#[test]
fn a_sample_past_any_memory_is_an_error() -> flatleader::Result<()> {
    let mut predictor = Model::new(Poisson).predictor();
    predictor.extend(&[3, 1, 4, 1, 5, 9, 2, 6, 5, 3])?;
    let draws = predictor.forecast()?.sample(usize::MAX, &mut SmallRng::seed_from_u64(0));
    assert!(matches!(draws, Err(flatleader::Error::Memory(_))));
    Ok(())
}
