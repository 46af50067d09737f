//! The tail functions against mpmath, and at the estimates that forgetting can collapse to.

use flatleader::special::Ratio;
use flatleader::tails::{self, Tails};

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
