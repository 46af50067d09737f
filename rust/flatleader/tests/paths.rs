//! The vector kernels agree with the scalar step, and no input ends in a panic or a silent NaN.

use flatleader::family::*;
use flatleader::{Error, Instructions, Model, Options, Outputs, Run, Strategy};
use proptest::prelude::*;
use proptest::strategy::Strategy as _;
use proptest::test_runner::RngSeed;
use rand::prelude::*;
use rand_distr::StandardNormal;

const EVERY_SET: [Instructions; 3] =
    [Instructions::Widest, Instructions::Narrow, Instructions::Portable];

/// Turns a standard normal number into an outcome.
type Shape = fn(f64) -> f64;

/// Each univariate likelihood under these options, where it has them.
fn models(options: &Options) -> Vec<(Model, Shape)> {
    let (real, positive, count): (Shape, Shape, Shape) =
        (|z| z, |z| (0.5 * z).exp(), |z| (3.0 * z * z).floor());
    let options = || options.clone();
    let all = [
        (Model::with(Poisson, options()), count),
        (Model::with(Poisson, options()), |z| (1e12 + 1e6 * z).floor()),
        (Model::with(Geometric, options()), count),
        (Model::with(Bernoulli, options()), |z| f64::from(z > 2.0)),
        (Model::with(Binomial::new(400).unwrap(), options()), count),
        (Model::with(Normal, options()), |z| 1e9 + z),
        (Model::with(NormalMean::new(2.0).unwrap(), options()), real),
        (Model::with(LogNormal, options()), positive),
        (Model::with(Weibull::new(1.7).unwrap(), options()), positive),
        (Model::with(GammaScale::new(3.0).unwrap(), options()), positive),
        (Model::with(Gamma, options()), positive),
        (Model::with(InverseGaussian, options()), positive),
        (Model::with(Beta, options()), |z| 1.0 / (1.0 + z.exp())),
        (Model::with(VonMises, options()), real),
    ];
    all.into_iter().filter_map(|(model, shape)| Some((model.ok()?, shape))).collect()
}

fn every_option() -> Vec<Options> {
    let strategies = [Strategy::Flattened, Strategy::Plugin, Strategy::Bayes, Strategy::Snml];
    let with = |strategy| {
        [None, Some(4.0), Some(200.0)]
            .map(|half_life| Options { half_life, ..Options::from(strategy) })
    };
    strategies.into_iter().flat_map(with).collect()
}

fn is_close(a: f64, b: f64, tolerance: f64) -> bool {
    a == b || (a - b).abs() <= tolerance * b.abs().max(1.0) || (a.is_nan() && b.is_nan())
}

#[test]
fn every_instruction_set_agrees_with_the_scalar_step() {
    let normals: Vec<f64> =
        StandardNormal.sample_iter(SmallRng::seed_from_u64(7)).take(20_011).collect();
    for (model, shape) in every_option().iter().flat_map(models) {
        let mut x: Vec<f64> = normals.iter().map(|&z| shape(z)).collect();
        x[8190..8195].fill(f64::NAN);
        let mut scalar = model.predictor();
        let step = |&x: &f64| (scalar.update(x).unwrap(), scalar.score().unwrap());
        let steps: Vec<_> = x.iter().map(step).collect();

        for instructions in EVERY_SET {
            let [mut losses, mut regrets, mut hindsights] = [(); 3].map(|()| vec![0.0; x.len()]);
            let outputs = Outputs {
                regrets: Some(&mut regrets),
                hindsights: Some(&mut hindsights),
                ..Outputs::losses(&mut losses)
            };
            model.predictor().feed(&x, outputs, Run { instructions, ..Run::default() }).unwrap();
            for (row, (loss, score)) in
                steps.iter().enumerate().filter(|(row, _)| !x[*row].is_nan())
            {
                // With a half-life the regret is a difference of totals, and as exact as they are.
                let slack =
                    model.spec().options.half_life.map_or(0.0, |_| 1e-13 * score.hindsight.abs());
                let agrees = is_close(losses[row], *loss, 1e-11)
                    && (is_close(regrets[row], score.regret, 1e-11)
                        || (regrets[row] - score.regret).abs() < slack)
                    && is_close(hindsights[row], score.hindsight, 1e-11);
                assert!(
                    agrees,
                    "{model:?}, {instructions:?}, row {row}: {:?} for {loss}, {score:?}",
                    [losses[row], regrets[row], hindsights[row]]
                );
            }
        }
    }
}

fn wild_numbers() -> impl proptest::strategy::Strategy<Value = Vec<f64>> {
    let any_size =
        prop_oneof![proptest::num::f64::POSITIVE, proptest::num::f64::SUBNORMAL.prop_map(f64::abs)];
    let with = |rare: BoxedStrategy<f64>, usual: BoxedStrategy<f64>| {
        proptest::collection::vec(prop_oneof![1 => rare, 12 => usual], 0..90)
    };
    prop_oneof![
        with(any_size.clone().boxed(), any_size.clone().boxed()),
        with(any_size.boxed(), (0.0..1.0).boxed()),
        with(proptest::num::f64::ANY.boxed(), (-9.0..9.0).boxed()),
        with((0..1_u64 << 53).prop_map(|n| n as f64).boxed(), (0..2).prop_map(f64::from).boxed()),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn wild_numbers_give_a_result_or_an_error(x in wild_numbers(), options in proptest::sample::select(every_option())) {
        for (model, _) in models(&options) {
            let mut predictor = model.predictor();
            match predictor.losses(&x) {
                Ok(losses) => {
                    let Ok(score) = predictor.score() else { continue };
                    let unscored = losses.iter().filter(|loss| !loss.is_finite()).count() as u64;
                    prop_assert_eq!(unscored, score.warmup + score.missing, "{:?}", model);
                    prop_assert!(!score.codelength.is_nan() && !score.regret.is_nan(), "{model:?}: {score:?}");
                }
                Err(error) => {
                    prop_assert!(matches!(error, Error::Value(_) | Error::Range(_)), "{error}");
                    prop_assert_eq!(predictor, model.predictor());
                }
            }
        }
    }
}
