//! Selection through the crate's own API.

use flatleader::family::{Exponential, Geometric, LogNormal, Normal, Poisson};
use flatleader::keyed::{By, Groups, Key};
use flatleader::selection::{Candidate, Exclusion, Profile};
use flatleader::{
    Checkpoint, Criterion, Instructions, Model, Result, Rows, Run, Selection, Selector, select,
};
use proptest::prelude::*;

fn models() -> [Model; 5] {
    [
        Model::new(Poisson),
        Model::new(Geometric),
        Model::new(Normal),
        Model::new(LogNormal),
        Model::new(Exponential),
    ]
}

fn selector<K>() -> Selector<K> {
    let fitted_to_counts = [Candidate::Categorical, Candidate::Binomial];
    let candidates = models().map(Candidate::Model).into_iter().chain(fitted_to_counts);
    Selector::new(candidates, Criterion::Mdl).unwrap()
}

#[test]
fn a_model_that_fails_does_not_stop_the_rest() -> Result<()> {
    let selection = select(&[0.5, 2.0, -1.0, 3.5], &models(), Criterion::Bic)?;
    assert_eq!((selection.best(), selection.margin()), (Some(2), Some(f64::INFINITY)));
    let reason = selection.standings[3].clone().unwrap_err().to_string();
    assert!(reason.starts_with("row 2: -1 is outside the support of lognormal"), "{reason}");
    Ok(())
}

#[test]
fn the_default_candidates_suit_the_column() -> Result<()> {
    // Four steps of a half, equally often: three trials, with p uniform.
    let halves: Vec<f64> = (0..60).map(|row| f64::from(row % 4) / 2.0).collect();
    let selection = Selection::of(&halves)?;
    assert_eq!(selection.best().map(|best| selection.name(best)), Some("beta_binomial"));
    assert_eq!(Selection::of(&[7; 30])?.best(), None);
    Ok(())
}

#[test]
fn labels_are_counted_and_saved() -> Result<()> {
    let (labels, mut selector) = (["cash", "card"].map(Key::from), Selector::<()>::automatic()?);
    selector.feed(None, Rows::from(&[1, 0, 1]).labelled(&labels), Run::default())?;
    let resumed = Selector::<()>::from_json(&selector.to_json()?)?;
    assert_eq!(resumed.labels(0), Some(&[("card".into(), 2), ("cash".into(), 1)][..]));
    assert!(selector.feed(None, &[4, 5], Run::default()).is_err());
    assert_eq!(resumed, selector);
    Ok(())
}

#[test]
fn no_density_wins_on_a_constant() -> Result<()> {
    let selection = select(&[2.5; 20], &models(), Criterion::Mdl)?;
    assert_eq!((selection.best(), selection.margin()), (None, None));
    assert_eq!(selection.standings[4], Err(Exclusion::Constant));
    Ok(())
}

#[test]
fn the_exponential_on_the_integers_is_a_geometric_distribution() -> Result<()> {
    let selection = select(&[0, 3, 1, 0, 6], &models(), Criterion::Ml)?;
    // The mean is 2, so the ratio is exp(−1/2).
    let expected = 10.0 / 2.0 - 5.0 * (1.0 - (-0.5_f64).exp()).ln();
    let standing = selection.standings[4].clone().unwrap();
    assert!(standing.is_renormalised && (standing.codelength - expected).abs() < 1e-12);
    Ok(())
}

#[test]
fn each_key_is_ranked_alone() -> Result<()> {
    let (keys, values) = (["a", "b", "a", "b", "b", "a"], [3.0, 0.5, 4.0, 7.25, 2.0, 3.0]);
    let groups = Groups::of(&keys, Run::default())?;
    let (mut keyed, mut alone) = (selector(), selector::<()>());
    keyed.feed(Some(&By::rows(&groups, &keys)), &values, Run::default())?;
    alone.feed(None, &[3.0, 4.0, 3.0], Run::default())?;
    let series = keyed.find(&"a").unwrap();
    assert_eq!(
        keyed.selection(series, |_| true)?.ranking(),
        alone.selection(0, |_| true)?.ranking()
    );
    Ok(())
}

/// Without its checksum, which would refuse any change.
fn unchecked(state: &str) -> String {
    format!("{}}}", &state[..state.rfind(",\"checksum\"").unwrap()])
}

#[test]
fn damaged_state_is_refused() -> Result<()> {
    let mut fed = selector::<()>();
    fed.feed(None, &[3, 1, 4].repeat(10), Run::default())?;
    let (state, mut fresh) = (fed.to_json()?, selector::<()>());
    assert!(fresh.restore(&unchecked(&state).replace("\"models\":[0.0,", "\"models\":[")).is_err());
    fresh.restore(&state)?;
    assert_eq!(fresh, fed);
    Ok(())
}

#[test]
fn a_tally_outside_its_own_range_is_refused() -> Result<()> {
    let mut selector = selector::<()>();
    selector.feed(None, &[3, 1, 4].repeat(10), Run::default())?;
    let state = selector.to_json()?;
    selector.restore(&unchecked(&state))?;
    let damaged = selector.restore(&unchecked(&state).replace("[4.0,10]", "[4e9,10]"));
    assert!(matches!(damaged, Err(flatleader::Error::State(_))));
    Ok(())
}

#[test]
fn counts_that_overflow_are_excluded() {
    let standing = flatleader::selection::categorical(&[u64::MAX, 1], Criterion::Mdl);
    assert!(matches!(standing, Err(Exclusion::Failed(_))));
}

fn value() -> impl Strategy<Value = f64> {
    prop_oneof![60 => (-2..9).prop_map(f64::from), 4 => (0..300).prop_map(f64::from), 3 => Just(f64::NAN), 1 => Just(0.5)]
}

proptest! {
    #[test]
    fn the_profile_is_the_plain_one_for_any_split(
        values in prop::collection::vec(value(), 0..70),
        chunk in 1..40_usize,
        instructions in prop::sample::select(vec![Instructions::Widest, Instructions::Portable]),
    ) {
        let mut selector = selector::<()>();
        for part in values.chunks(chunk) {
            selector.feed(None, &part, Run { instructions, ..Run::default() })?;
        }
        let mut present: Vec<f64> = values.iter().copied().filter(|x| !x.is_nan()).collect();
        present.sort_by(f64::total_cmp);
        let is_whole = present.iter().all(|x| x.fract() == 0.0);
        let most = if is_whole { Profile::MOST_WHOLE } else { Profile::MOST_FRACTIONS };
        let tally: Vec<_> = present.chunk_by(f64::eq).map(|run| (run[0], run.len() as u64)).collect();
        let expected = Profile {
            count: present.len() as u64,
            missing: (values.len() - present.len()) as u64,
            min: present.first().copied().unwrap_or(f64::MAX),
            max: present.last().copied().unwrap_or(f64::MIN),
            is_whole,
            tally: (tally.len() <= most).then_some(tally),
        };
        prop_assert_eq!(selector.profiles().next(), Some(expected));
    }
}
