//! Keyed, saved and summarised state, and saved state as untrusted input.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use flatleader::family::{Description, Past, Poisson};
use flatleader::keyed::{By, Groups, Key};
use flatleader::regret::Surprise;
use flatleader::{AnyPredictor, Checkpoint, Family, Keyed, Model, Outputs, Predictor, Run};
use flatleader::{Parameters, Start, Summary};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use rand::SeedableRng;
use serde_json::{Value, json};

#[test]
fn each_key_is_a_series_of_its_own_across_a_checkpoint_and_in_parts() {
    let model = Model::new(Poisson);
    let keys: Vec<(String, u8)> = (0..200).map(|row| (format!("k{}", row * row % 5), 1)).collect();
    let counts: Vec<u32> = (0..200).map(|row| row * 7 % 11).collect();

    let mut keyed = Keyed::new(model.clone());
    keyed.extend(&keys[..90], &counts[..90]).unwrap();
    assert!(keyed.extend(&[("new".into(), 0)], &[-1]).is_err());
    let mut resumed = Keyed::from_json(&keyed.to_json().unwrap()).unwrap();
    assert_eq!(resumed, keyed);
    resumed.extend(&keys[90..], &counts[90..]).unwrap();

    let run = Run::default();
    let [first, rest] = [&keys[..90], &keys[90..]].map(|keys| Groups::of(keys, run).unwrap());
    let summary = Summary::new(model.clone(), Some(&By::rows(&first, &keys)), &&counts[..90], run);
    let (mut later, by) = (summary.unwrap().continuation(), By::rows(&rest, &keys[90..]));
    later.feed(Some(&by), &&counts[90..], Outputs::default(), run).unwrap();
    keyed.append(&later).unwrap();

    assert_eq!(keyed.keys().len(), 3);
    for key in keyed.keys() {
        let own: Vec<u32> =
            (0..200).filter(|&row| keys[row] == *key).map(|row| counts[row]).collect();
        let alone = model.score(&own).unwrap();
        for found in [&keyed, &resumed].map(|all| all.get(key).unwrap().score().unwrap()) {
            assert_eq!((found.n, found.warmup), (alone.n, alone.warmup));
            assert!((found.codelength - alone.codelength).abs() < 1e-11);
        }
    }
}

/// A family that the crate does not know by name.
struct Arrivals;

macro_rules! as_poisson {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        fn $name(&self, $($argument: $type),*) -> $result {
            Family::$name(&Poisson, $($argument),*)
        }
    )*};
}

impl Family for Arrivals {
    type Fit = <Poisson as Family>::Fit;

    fn describe(&self) -> Description {
        Description { name: "arrivals", ..Family::describe(&Poisson) }
    }

    as_poisson! {
        summary_len() -> usize;
        supports(x: &[f64]) -> bool;
        observe(summary: &mut [f64], x: &[f64]) -> bool;
        merge(summary: &mut [f64], other: &[f64]) -> ();
        fake_outcome(start: &Start) -> flatleader::Result<Vec<f64>>;
        is_degenerate(past: Past<'_>) -> bool;
        fit(past: Past<'_>, near: Option<&Self::Fit>) -> Option<Self::Fit>;
        carrier(x: &[f64]) -> f64;
        surprise(past: Past<'_>, fit: &Self::Fit, x: &[f64]) -> Surprise;
        entropy(past: Past<'_>, fit: &Self::Fit) -> f64;
        hindsight(summary: &[f64]) -> f64;
        parameters(summary: &[f64]) -> Parameters;
    }
}

#[test]
fn a_family_of_your_own_loads_into_the_model_that_you_supply() {
    let model = Model::new(Arrivals);
    let mut predictor = model.predictor();
    predictor.extend(&[3, 1, 4]).unwrap();
    let text = predictor.to_json().unwrap();
    assert_eq!(Predictor::from_json_with(&text, Some(&model)).unwrap(), predictor);
    for (other, cause) in [(None, "no family named"), (Some(&Model::new(Poisson)), "another model")]
    {
        assert!(Predictor::from_json_with(&text, other).unwrap_err().to_string().contains(cause));
    }
}

/// Records the largest request.
struct Watchful;

static LARGEST: AtomicUsize = AtomicUsize::new(0);

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Watchful {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST.fetch_max(layout.size(), Ordering::Relaxed);
        // SAFETY: the caller's obligations are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's obligations are the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Watchful = Watchful;

/// Each saved state without its checksum, which would stop every mutation, and outcomes for it.
static CORPUS: LazyLock<Vec<(Value, Vec<f64>)>> = LazyLock::new(|| {
    let mut corpus = Vec::new();
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/reference/states-v1.jsonl");
    for line in std::fs::read_to_string(path).unwrap().lines() {
        let mut case: Value = serde_json::from_str(line).unwrap();
        let x: Vec<f64> =
            leaves(&mut case["x"]).iter().map(|x| x.as_f64().unwrap_or(0.0)).collect();
        for state in case["states"].as_object_mut().unwrap().values_mut() {
            state.as_object_mut().unwrap().remove("checksum");
            corpus.push((state.take(), x.clone()));
        }
    }
    corpus
});

fn leaves(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Array(items) => items.iter_mut().flat_map(leaves).collect(),
        Value::Object(fields) => fields.values_mut().flat_map(leaves).collect(),
        leaf => vec![leaf],
    }
}

fn hostile_value() -> impl Strategy<Value = Value> {
    let edges = [0.0, 5e-324, 1e-300, 1e-17, 0.5, 1.0, 2.0, 1e6, 9e15, 1e150, 1e300, f64::MAX];
    let others =
        json!([null, true, "", "mixture", [], [[]], {}, -1, 3, 1000, 1_u64 << 40, u64::MAX]);
    prop_oneof![
        6 => select(edges.to_vec()).prop_map(Value::from),
        2 => select(edges.to_vec()).prop_map(|edge| json!(-edge)),
        2 => (proptest::num::f64::NORMAL | proptest::num::f64::POSITIVE).prop_map(Value::from),
        1 => select(others.as_array().unwrap().clone()),
    ]
}

/// Each call gives an error or numbers. None may panic, hang or hide a NaN.
fn exercise(mut predictor: Predictor, x: &[f64]) {
    let width = predictor.model().description().width;
    if let Ok(score) = predictor.score() {
        assert!(!(score.codelength.is_nan() || score.regret.is_nan()), "{score:?}");
    }
    predictor.parameters();
    if let Ok(forecast) = predictor.forecast() {
        if forecast.mean().is_ok_and(|mean| mean.iter().any(|value| value.is_nan())) {
            // Only an exact strategy's forecast can have two tails too heavy for a mean.
            let model = format!("{:?}", predictor.model()).to_lowercase();
            assert!(["bayes", "snml", "kt", "laplace"].iter().any(|exact| model.contains(exact)));
        }
        let _ = (forecast.tails(x[0]), forecast.quantile(0.9));
        let _ = forecast.sample(1, &mut rand::rngs::SmallRng::seed_from_u64(0));
    }
    let x = &x[..x.len().min(12 * width) / width * width];
    let was_ready = predictor.is_ready();
    let step = predictor.clone().update_row(x.get(..width).unwrap_or(x));
    let _ = predictor.clone().regrets(x);
    let losses = predictor.losses(x).into_iter().flatten().chain(step).collect::<Vec<_>>();
    assert!(!(was_ready && losses.iter().any(|loss| loss.is_nan())), "{losses:?}");
}

fn load_and_exercise(text: &str, x: &[f64]) {
    match AnyPredictor::<Key>::from_json(text) {
        Ok(AnyPredictor::Single(predictor)) => exercise(predictor, x),
        Ok(AnyPredictor::Keyed(keyed)) => {
            keyed.keys().iter().for_each(|key| exercise(keyed.get(key).unwrap(), x));
        }
        Err(error) => assert!(matches!(error, flatleader::Error::State(_)), "{error:?}"),
    }
    if let Ok(summary) = Summary::<Key>::from_json(&text.replace("predictor", "summary")) {
        let _ = summary.clone().merge(&summary);
        let _ = summary.continuation().extend(x);
    }
    assert!(LARGEST.load(Ordering::Relaxed) < 32 << 20);
}

proptest! {
    // For a long run, set PROPTEST_CASES.
    #![proptest_config(ProptestConfig {
        cases: 20_000,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn changed_values_do_no_harm(
        case: Index,
        changes in prop::collection::vec((any::<Index>(), hostile_value(), any::<bool>()), 1..4),
    ) {
        let (mut state, x) = case.get(&CORPUS).clone();
        for (place, value, is_everywhere) in changes {
            // A count is stored more than once, and only a consistent change gets past the checks.
            let mut leaves = leaves(&mut state);
            let place = place.index(leaves.len());
            let old = leaves[place].clone();
            for (index, leaf) in leaves.iter_mut().enumerate() {
                if index == place || (is_everywhere && **leaf == old) {
                    **leaf = value.clone();
                }
            }
        }
        let text = state.to_string();
        let outcome = std::panic::catch_unwind(|| load_and_exercise(&text, &x));
        prop_assert!(outcome.is_ok(), "{}", text);
    }

    #[test]
    fn changed_bytes_do_no_harm(
        case: Index,
        changes in prop::collection::vec((any::<Index>(), 0..9_usize, prop::collection::vec(prop_oneof![32..127_u8, 45..58_u8], 0..3)), 1..3),
    ) {
        let (state, x) = case.get(&CORPUS);
        let mut text = state.to_string();
        for (place, removed, inserted) in changes {
            let start = place.index(text.len());
            text.replace_range(start..text.len().min(start + removed), str::from_utf8(&inserted).unwrap());
        }
        load_and_exercise(&text, x);
    }
}
