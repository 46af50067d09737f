//! The tail functions against mpmath, and at the estimates that forgetting can collapse to.

use flatleader::special::Ratio;
use flatleader::tails::{self, Tails};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

/// The weight that `make_tails.py` uses.
const WEIGHT: f64 = 8.0;

fn evaluate(name: &str, strategy: &str, shape: f64, mean: f64, x: f64) -> Tails {
    let ratio = Ratio::of(x, mean);
    let flattening = |k: f64| if strategy == "plugin" { 0.0 } else { 1.0 / (2.0 * WEIGHT + k) };
    let (one, two) = (flattening(1.0), flattening(2.0));
    match (name, strategy) {
        ("poisson", "bayes") => tails::poisson_bayes(ratio, WEIGHT),
        ("poisson", _) => tails::poisson(ratio, one),
        ("binomial", "bayes") => tails::binomial_bayes(shape, ratio, shape - mean, WEIGHT),
        ("binomial", _) => tails::binomial(shape, ratio, shape - mean, one),
        ("negative_binomial", "bayes") => tails::negative_binomial_bayes(shape, ratio, WEIGHT),
        ("negative_binomial", _) => tails::negative_binomial(shape, ratio, one),
        ("gamma_known_shape", "bayes") => tails::gamma_bayes(shape, ratio, WEIGHT),
        ("gamma_known_shape", _) => tails::gamma_known_shape(shape, ratio, one),
        ("gamma", _) => tails::gamma(shape, ratio, two),
        ("inverse_gaussian", _) => tails::inverse_gaussian(shape, ratio, two),
        ("beta", _) => tails::beta(shape * mean, shape * (1.0 - mean), x, x - mean, two),
        ("von_mises", _) => tails::von_mises(shape, x, two),
        ("student", _) => tails::student(shape, x),
        ("normal", _) => tails::normal(x, two),
        ("normal_known_sd", _) => tails::normal_known_sd(x, one),
        ("normal_known_mean", _) => {
            tails::gamma_known_shape(0.5, Ratio::of(x * x, 1.0), one).unfolded(x)
        }
        _ => panic!("unknown family {name}"),
    }
}

#[test]
fn log_tails_match_mpmath() {
    type Case = (String, String, f64, f64, f64, Option<f64>, Option<f64>);
    let mut failures = Vec::new();
    for line in include_str!("../../../tests/reference/tails.jsonl").lines() {
        let (name, strategy, shape, mean, x, lower, upper): Case =
            serde_json::from_str(line).unwrap();
        let found = evaluate(&name, &strategy, shape, mean, x);
        let agrees = |found: f64, expected: Option<f64>| match expected {
            Some(expected) => (found - expected).abs() <= 1e-11 * expected.abs(),
            None => (-2e-20..=0.0).contains(&found),
        };
        if !(agrees(found.lower, lower) && agrees(found.upper, upper)) {
            failures.push(format!("{line} gave {found:?}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn collapsed_estimates_give_finite_tails() {
    let mut cases = Vec::new();
    for strategy in ["plugin", "flattened", "bayes"] {
        for x in [0.0, 1.0, 1e15] {
            cases.push(("poisson", strategy, 0.0, 1e-100, x));
            cases.push(("binomial", strategy, 1e15, 1e-100, x));
            cases.push(("negative_binomial", strategy, 0.5, 1e-100, x));
        }
        for x in [1e-100, 0.25, 0.25 + 1e-16, 0.9] {
            for name in ["gamma_known_shape", "gamma", "inverse_gaussian", "beta"] {
                cases.push((name, strategy, 1e100, 0.25, x));
            }
            cases.push(("gamma_known_shape", strategy, 1.0, 1e-100, x));
            cases.push(("von_mises", strategy, 1e100, 0.0, x));
            cases.push(("normal", strategy, 0.0, 0.0, x * 1e200));
        }
    }
    for case @ (name, strategy, shape, mean, x) in cases {
        let Tails { lower, upper } = evaluate(name, strategy, shape, mean, x);
        assert!(lower.is_finite() && upper.is_finite(), "{case:?} gave {lower}, {upper}");
        assert!(lower.exp() + upper.exp() > 1.0 - 1e-12, "{case:?} gave {lower}, {upper}");
    }
}

#[test]
fn random_arguments_give_tails_that_rise_and_fall() {
    let mut rng = SmallRng::seed_from_u64(1);
    let mut between = |low: f64, high: f64| 10_f64.powf(rng.random_range(low..high));
    for _ in 0..400 {
        let (shape, mean, share) = (between(-3.0, 14.0), between(-6.0, 15.0), between(-6.0, 0.0));
        let (distance, trials) = (between(-2.0, 4.0), (mean / share).ceil().min(1e15));
        let steps = [-2.0, -1.0, 1.0, 2.0].map(|step| step * distance);
        let scaled = steps.map(|z| mean * (z / shape.sqrt()).clamp(-300.0, 300.0).exp());
        let counts = steps.map(|z| (mean + z * mean.sqrt()).round().max(0.0));
        let odds = |z: f64| share * (z / (shape * share).sqrt()).clamp(-300.0, 15.0).exp();
        let hits =
            |z: f64| (trials * share + z * (trials * share).sqrt()).round().clamp(0.0, trials);
        let cases = [
            ("poisson", shape, mean, counts),
            ("negative_binomial", shape, mean, counts),
            ("binomial", trials, trials * share, steps.map(hits)),
            ("gamma_known_shape", shape, mean, scaled),
            ("gamma", shape, mean, scaled),
            ("inverse_gaussian", shape, mean, scaled),
            (
                "beta",
                shape.max(0.01 / share),
                share / (1.0 + share),
                steps.map(|z| odds(z) / (1.0 + odds(z))),
            ),
            ("von_mises", shape, 0.0, steps.map(|z| (z / shape.sqrt()).clamp(-3.0, 3.0))),
        ];
        for (name, shape, mean, points) in cases {
            for strategy in ["plugin", "flattened", "bayes"] {
                let found = points.map(|x| evaluate(name, strategy, shape, mean, x));
                let is_ordered = found.windows(2).all(|pair| {
                    pair[0].lower <= pair[1].lower * (1.0 - 1e-9)
                        && pair[1].upper <= pair[0].upper * (1.0 - 1e-9)
                });
                let is_finite = found.iter().all(|tails| (tails.lower + tails.upper).is_finite());
                assert!(
                    is_ordered && is_finite,
                    "{name} {strategy} {shape} {mean} {points:?} {found:?}"
                );
            }
        }
    }
}

/// On either side of the mean, the far tails are found separately.
#[test]
fn the_two_halves_of_a_count_add_up_to_one() {
    let mut rng = SmallRng::seed_from_u64(2);
    let mut between = |low: f64, high: f64| 10_f64.powf(rng.random_range(low..high));
    for _ in 0..400 {
        let (r, mean) = (between(-2.5, 14.0), between(-3.0, 14.0));
        let trials = (mean + between(-3.0, 14.0)).floor() + 1.0;
        for (name, shape) in [("poisson", 0.0), ("negative_binomial", r), ("binomial", trials)] {
            for strategy in ["plugin", "flattened", "bayes"] {
                let at = |x: f64| evaluate(name, strategy, shape, mean, x);
                let total = at(mean.ceil() - 1.0).lower.exp() + at(mean.ceil()).upper.exp();
                assert!((total - 1.0).abs() < 1e-11, "{name} {strategy} {shape} {mean}: {total}");
            }
        }
    }
}
