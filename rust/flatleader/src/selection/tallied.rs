//! Families whose argument comes from the data. They cannot forecast a stream whose values are
//! yet to be seen, so they are fitted to its counts and charged a two-part code.

use super::criterion::Evidence;
use super::{Criterion, Exclusion, Profile, Standing};
use crate::score::{Parameter, Parameters, Score, numbers};

/// The most trials that a fitted binomial may have.
const MOST_TRIALS: u32 = 20;

/// The standing of the categorical family on symbols with these counts, its alphabet being given.
pub fn categorical(counts: &[u64], criterion: Criterion) -> Result<Standing, Exclusion> {
    with_alphabet(counts, 0.0, criterion)
}

fn with_alphabet(counts: &[u64], cost: f64, criterion: Criterion) -> Result<Standing, Exclusion> {
    let n: u64 = counts.iter().sum();
    if n == 0 {
        return Err(Exclusion::Empty);
    }
    let hindsight = counts.iter().map(|&count| least_loss(count as f64, n as f64)).sum();
    let shares = counts.iter().map(|&count| count as f64 / n as f64).collect();
    let evidence =
        Evidence { n, parameters: counts.len() - 1, fitted: hindsight + cost, forecasts: None };
    standing(&evidence, hindsight, vec![("p", Parameter::Vector(shares))], criterion)
}

/// The categorical family on the values seen. Whole numbers have rivals, so those are paid for.
pub(super) fn of_values(profile: &Profile, criterion: Criterion) -> Result<Standing, Exclusion> {
    let tally = profile.tally.as_deref().ok_or(Exclusion::TooVaried)?;
    let counts: Vec<u64> = tally.iter().map(|&(_, count)| count).collect();
    with_alphabet(&counts, if profile.is_whole { alphabet_cost(tally) } else { 0.0 }, criterion)
}

/// States how many whole numbers there are, the first, and the gaps, each by the code in which
/// j = 1, 2, … has probability 1/(j·(j + 1)).
fn alphabet_cost(tally: &[(f64, u64)]) -> f64 {
    let first = tally.first().map(|&(x, _)| if x < 0.0 { -2.0 * x } else { 2.0 * x + 1.0 });
    let gaps = tally.windows(2).map(|pair| pair[1].0 - pair[0].0);
    gaps.chain(first).chain([tally.len() as f64]).map(|j| (j * (j + 1.0)).ln()).sum()
}

/// The binomial family, with the number of trials as a second parameter.
pub(super) fn binomial(profile: &Profile, criterion: Criterion) -> Result<Standing, Exclusion> {
    let suits = profile.is_whole && profile.min >= 0.0 && profile.max <= f64::from(MOST_TRIALS);
    let tally = profile.tally.as_deref().filter(|_| suits).ok_or(Exclusion::TooVaried)?;
    let n = profile.count as f64;
    let successes: f64 = tally.iter().map(|&(x, count)| x * count as f64).sum();
    let hindsight = |trials: f64| {
        let ways = |x: f64| (0..x as u32).map(f64::from).map(|j| (trials - j) / (j + 1.0));
        let log_ways: f64 =
            tally.iter().map(|&(x, count)| count as f64 * ways(x).product::<f64>().ln()).sum();
        let all = n * trials;
        least_loss(successes, all) + least_loss(all - successes, all) - log_ways
    };
    let fits = (profile.max.max(1.0) as u32..=MOST_TRIALS).map(f64::from);
    let best = fits.map(|trials| (hindsight(trials), trials)).min_by(|a, b| a.0.total_cmp(&b.0));
    let (fitted, trials) = best.ok_or(Exclusion::TooVaried)?;
    let evidence = Evidence { n: profile.count, parameters: 2, fitted, forecasts: None };
    let parameters = numbers([("trials", trials), ("p", successes / (n * trials))]);
    standing(&evidence, fitted, parameters, criterion)
}

/// The loss on `count` outcomes of probability `count`/`total`.
fn least_loss(count: f64, total: f64) -> f64 {
    if count > 0.0 { count * ((total - count) / count).ln_1p() } else { 0.0 }
}

/// Nothing was forecast, so the score is that of a series that is all warm-up.
fn standing(
    evidence: &Evidence,
    hindsight: f64,
    parameters: Parameters,
    criterion: Criterion,
) -> Result<Standing, Exclusion> {
    let (n, codelength) = (evidence.n, evidence.two_part());
    let regret = Evidence { fitted: evidence.fitted - hindsight, ..*evidence }.two_part();
    let score = Score { n, missing: 0, warmup: n, codelength, hindsight, regret };
    let codelength = criterion.codelength(evidence)?;
    Ok(Standing { codelength, score, parameters, is_renormalised: false })
}
