//! The vector kernels agree with the scalar step, and no input ends in a panic or a silent NaN.

use std::sync::atomic::AtomicUsize;

use flatleader::family::*;
use flatleader::{Error, Instructions, Model, Options, Outputs, Run, Start, Strategy};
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

/// Outcomes over three blocks, of which some are missing.
fn outcomes(model: &Model, shape: Shape) -> Vec<f64> {
    let normals = StandardNormal.sample_iter(SmallRng::seed_from_u64(7)).take(20_011);
    let mut x: Vec<f64> = normals.map(shape).collect();
    x[8190..8195].fill(f64::NAN);
    match model.description().width {
        1 => x,
        _ => x.iter().flat_map(|&first| [first, 60.0 - first]).collect(),
    }
}

/// The named results on each instruction set. With `by_kernels`, nine rows in ten must be theirs.
fn passes<const N: usize>(
    model: &Model,
    x: &[f64],
    names: [&str; N],
    by_kernels: bool,
) -> [[Vec<f64>; N]; 3] {
    EVERY_SET.map(|instructions| {
        let (rows, stepped) = (model.rows(x.len()).unwrap(), AtomicUsize::new(0));
        let mut results = names.map(|_| vec![0.0; rows]);
        let outputs: Outputs<'_> =
            names.into_iter().zip(results.each_mut().map(|own| &mut own[..])).collect();
        let run = Run { instructions, stepped: Some(&stepped), ..Run::default() };
        model.predictor().feed(&x, outputs, run).unwrap();
        let stepped = stepped.into_inner();
        assert!(
            !by_kernels || stepped < rows / 10,
            "{model:?}, {names:?}, {instructions:?}: {stepped} steps"
        );
        results
    })
}

/// Checks the losses, and the totals after each row. The kernels must have done the first, and
/// with `totals_by_kernels` the second too.
fn check_against_steps(model: &Model, shape: Shape, totals_by_kernels: bool) {
    let (x, mut scalar) = (outcomes(model, shape), model.predictor());
    let rows = || x.chunks(model.description().width);
    let step = |x| (scalar.update_row(x).unwrap(), scalar.score().unwrap());
    let steps: Vec<_> = rows().map(step).collect();
    let alone = passes(model, &x, ["losses"], true);
    let together = passes(model, &x, ["losses", "regrets", "hindsights"], totals_by_kernels);
    let Options { start, half_life, .. } = &model.spec().options;
    for ([alone], [losses, regrets, hindsights]) in alone.iter().zip(&together) {
        for (row, ((loss, score), _)) in
            steps.iter().zip(rows()).enumerate().filter(|(_, (_, x))| !x[0].is_nan())
        {
            // With a half-life or a start the regret is a difference of totals, and as exact as they.
            let slack = if half_life.is_some() || start.is_some() {
                1e-13 * score.hindsight.abs()
            } else {
                0.0
            };
            let agrees = is_close(alone[row], *loss, 1e-11)
                && is_close(losses[row], *loss, 1e-11)
                && (is_close(regrets[row], score.regret, 1e-11)
                    || (regrets[row] - score.regret).abs() < slack)
                && is_close(hindsights[row], score.hindsight, 1e-11);
            assert!(
                agrees,
                "{model:?}, row {row}: {:?} for {loss}, {score:?}",
                [alone[row], losses[row], regrets[row], hindsights[row]]
            );
        }
    }
}

#[test]
fn every_instruction_set_agrees_with_the_scalar_step() {
    for (model, shape) in every_option().iter().flat_map(models) {
        check_against_steps(&model, shape, true);
    }
}

#[test]
fn so_they_do_for_the_normal_at_its_shortest_half_life() {
    let with_spikes: Shape = |z| if z > 2.5 { 1e6 } else { z };
    for strategy in [Strategy::Flattened, Strategy::Bayes] {
        let options = Options { half_life: Some(2.0), ..Options::from(strategy) };
        check_against_steps(&Model::with(Normal, options).unwrap(), with_spikes, true);
    }
}

#[test]
fn so_they_do_from_an_explicit_start() {
    let from = |x0: &[f64]| Start::new(x0, 2.5);
    let (count, positive): (Shape, Shape) = (|z| (3.0 * z * z).floor(), |z| (0.5 * z).exp());
    check_against_steps(&Model::with(Poisson, from(&[7.0])).unwrap(), count, true);
    check_against_steps(&Model::with(Exponential, from(&[7.0])).unwrap(), positive, false);
    check_against_steps(&Model::with(Normal, from(&[1.0, 5.0])).unwrap(), positive, false);
    check_against_steps(&Model::with(Gamma, from(&[2.0, 0.1])).unwrap(), positive, false);
}

#[test]
fn so_do_the_kernels_that_count() {
    let code: Shape = |z| (z * z).floor().min(5.0);
    for options in every_option() {
        let strategy = options.strategy.unwrap();
        if strategy != Strategy::Snml {
            let model = Model::with(Categorical::new(6).unwrap(), options.clone()).unwrap();
            check_against_steps(&model, code, false);
        }
        if !strategy.is_exact() {
            let model = Model::with(Multinomial::new(60, 2).unwrap(), options).unwrap();
            check_against_steps(&model, code, false);
        }
    }
}

#[test]
fn the_kernels_tails_are_those_of_each_forecast() {
    for options in every_option().into_iter().filter(|own| !own.strategy.unwrap().is_exact()) {
        let (count, positive): (Shape, Shape) =
            (|z| (9.0 + 2.0 * z).max(0.0).floor(), |z| 5.0 + z.tanh());
        let all = [
            (Model::with(Poisson, options.clone()), count),
            (Model::with(Geometric, options.clone()), count),
            (Model::with(Binomial::new(400).unwrap(), options.clone()), count),
            (Model::with(Normal, options.clone()), positive),
            (Model::with(NormalMean::new(2.0).unwrap(), options.clone()), positive),
            (Model::with(LogNormal, options.clone()), positive),
            (Model::with(Laplace::new(5.0).unwrap(), options.clone()), positive),
            (Model::with(GammaScale::new(3.0).unwrap(), options.clone()), positive),
        ];
        let fitted = [
            (Model::with(Gamma, options.clone()), positive),
            (Model::with(InverseGaussian, options.clone()), positive),
            (Model::with(Beta, options.clone()), |z| 0.3 + 0.2 * z.tanh()),
        ];
        let fitted = fitted.into_iter().filter(|_| options.strategy == Some(Strategy::Plugin));
        for (model, shape) in all.into_iter().chain(fitted) {
            let model = model.unwrap();
            let (x, mut scalar) = (outcomes(&model, shape), model.predictor());
            let own = model.tails_only(false).unwrap();
            let found = passes(&own, &x, ["lower_tails", "upper_tails"], true);
            for (row, &x) in x.iter().enumerate() {
                if row % 7 == 0 && scalar.is_ready() {
                    let tails = scalar.forecast().unwrap().tails(x).unwrap();
                    for [lower, upper] in &found {
                        let agrees = is_close(lower[row], tails.lower, 1e-10)
                            && is_close(upper[row], tails.upper, 1e-10);
                        assert!(
                            agrees,
                            "{model:?}, row {row}: {:?} for {tails:?}",
                            [lower[row], upper[row]]
                        );
                    }
                }
                scalar.update(x).unwrap();
            }
        }
    }
}

#[test]
fn the_kernels_calibrated_tails_are_those_of_the_scalar_step() {
    for half_life in [None, Some(4.0), Some(200.0)] {
        let options = Options { half_life, ..Options::default() };
        let counts: Shape = |z| (3.0 + z).exp().floor();
        let unknown_r = (Model::negative_binomial(options.clone()).unwrap(), counts);
        for (model, shape) in models(&options).into_iter().chain([unknown_r]) {
            let (x, model) =
                (&outcomes(&model, shape)[7000..10_000], model.tails_only(false).unwrap());
            let (found, mut scalar) =
                (passes(&model, x, ["lower_tails", "upper_tails"], true), model.predictor());
            for (row, &x) in x.iter().enumerate() {
                let [mut low, mut high] = [[0.0]; 2];
                let outputs =
                    Outputs::default().with("lower_tails", &mut low).with("upper_tails", &mut high);
                scalar.feed(&[x], outputs, Run::default()).unwrap();
                for own in found.each_ref().map(|[lower, upper]| [lower[row], upper[row]]) {
                    let agrees = is_close(own[0], low[0], 1e-7) && is_close(own[1], high[0], 1e-7);
                    assert!(agrees, "{model:?}, row {row}: {own:?} for {low:?}, {high:?}");
                }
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
