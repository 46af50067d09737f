//! The answers of the 80-digit oracle, from the scalar path and from each vector path.

use flatleader::{Instructions, Model, Options, Outputs, Predictor, Run, Spec, Start};
use serde_json::Value;

const CASES: &str = include_str!("../../../tests/reference/cases.jsonl");

fn numbers(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(items) => items.iter().flat_map(numbers).collect(),
        number => vec![number.as_f64().unwrap_or(f64::NAN)],
    }
}

fn model(case: &Value) -> Model {
    let mut family = String::new();
    for letter in case["family"].as_str().unwrap().replace("LogNormal", "Lognormal").chars() {
        if letter.is_uppercase() && !family.is_empty() {
            family.push('_');
        }
        family.push(letter.to_ascii_lowercase());
    }
    let given = &case["options"];
    let options = Options {
        strategy: serde_json::from_value(given["strategy"].clone()).unwrap(),
        start: given
            .get("start")
            .map(|start| Start::new(numbers(&start[0]), numbers(&start[1])[0])),
        warmup: given["warmup"].as_u64(),
        half_life: None,
    };
    let arguments = case["args"].as_object().unwrap().clone();
    Model::from_spec(Spec { family, arguments, options }).unwrap()
}

fn check(case: &Value, predictor: &Predictor, losses: &[f64], path: &str) {
    let score = predictor.score().unwrap();
    let found = [losses, &[score.codelength, score.regret]].concat();
    let expected = ["losses", "codelength", "regret"].map(|name| numbers(&case[name])).concat();
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.into_iter().zip(expected) {
        let is_close = (found - expected).abs() <= 1e-9 * expected.abs().max(1.0);
        let (family, label) = (&case["family"], &case["label"]);
        assert!(
            is_close || (found.is_nan() && expected.is_nan()),
            "{family} {label}, {path}: {found} for {expected}"
        );
    }
}

#[test]
fn every_case_on_every_path() {
    for line in CASES.lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let (model, x) = (model(&case), numbers(&case["x"]));

        let mut predictor = model.predictor();
        let rows = x.chunks(model.description().width);
        let mut losses: Vec<f64> = rows.map(|row| predictor.update_row(row).unwrap()).collect();
        check(&case, &predictor, &losses, "one at a time");

        for instructions in [Instructions::Widest, Instructions::Narrow, Instructions::Portable] {
            let (mut predictor, run) = (model.predictor(), Run { instructions, ..Run::default() });
            losses.fill(0.0);
            predictor.feed(&x, Outputs::losses(&mut losses), run).unwrap();
            check(&case, &predictor, &losses, &format!("{instructions:?}"));
        }
    }
}
