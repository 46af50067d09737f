//! Families whose argument comes from the data. They cannot forecast a stream whose values are
//! yet to be seen, so they are fitted to its counts and charged a two-part code.

use super::criterion::{Costs, cost_of_stating};
use super::exclusion::MOST_TRIALS;
use super::{Criterion, Exclusion, Profile, Standing};
use crate::data::score::{Parameter, Parameters, Score, numbers};
use crate::tasks::nml::symbols::complexity;

/// The standing of the categorical family on symbols with these counts, its alphabet being given.
pub fn categorical(counts: &[u64], criterion: Criterion) -> Result<Standing, Exclusion> {
    with_alphabet(counts, 0.0, criterion)
}

fn with_alphabet(counts: &[u64], cost: f64, criterion: Criterion) -> Result<Standing, Exclusion> {
    let n = counts.iter().try_fold(0_u64, |total, &count| total.checked_add(count));
    let n =
        n.ok_or_else(|| Exclusion::Failed("the counts add up to more than 64 bits hold".into()))?;
    if n == 0 {
        return Err(Exclusion::Empty);
    }
    let hindsight: f64 = counts.iter().map(|&count| least_loss(count as f64, n as f64)).sum();
    let (parameters, fitted) = (counts.len() - 1, hindsight + cost);
    let costs = Costs { n, parameters, fitted, forecasts: None };
    let nml = |_| Ok(fitted + complexity(counts.len(), n as f64));
    let shares = Parameter::Vector(counts.iter().map(|&count| count as f64 / n as f64).collect());
    Ok(standing(criterion.codelength(&costs, nml)?, &costs, hindsight, vec![("p", shares)]))
}

/// The categorical family on the values seen. Whole numbers have rivals, so those are paid for.
pub(super) fn of_values(profile: &Profile, criterion: Criterion) -> Result<Standing, Exclusion> {
    let tally = profile.tally.as_deref().ok_or(Exclusion::TooVaried)?;
    let counts: Vec<u64> = tally.iter().map(|&(_, count)| count).collect();
    with_alphabet(&counts, if profile.is_whole { alphabet_cost(tally) } else { 0.0 }, criterion)
}

/// States how many whole numbers there are, the first (as one of 0, −1, 1, −2, …), and the gaps.
fn alphabet_cost(tally: &[(f64, u64)]) -> f64 {
    let first = tally.first().map(|&(x, _)| if x < 0.0 { -2.0 * x } else { 2.0 * x + 1.0 });
    let gaps = tally.windows(2).map(|pair| pair[1].0 - pair[0].0);
    gaps.chain(first).chain([tally.len() as f64]).map(cost_of_stating).sum()
}

/// A binomial distribution whose number of trials is fitted too, as a second parameter.
pub(super) struct Binomial {
    trials: f64,
    p: f64,
    hindsight: f64,
}

impl Binomial {
    pub fn fit(profile: &Profile) -> Result<Self, Exclusion> {
        let is_counts = profile.is_whole && profile.min >= 0.0;
        let tally = profile.tally.as_deref().filter(|_| is_counts);
        let tally = tally.ok_or(Exclusion::NotSmallCounts)?;
        let successes: f64 = tally.iter().map(|&(x, count)| x * count as f64).sum();
        let with = |trials: f64| {
            let all = profile.count as f64 * trials;
            let ways: f64 =
                tally.iter().map(|&(x, count)| count as f64 * ways(trials, x).ln()).sum();
            let hindsight = least_loss(successes, all) + least_loss(all - successes, all) - ways;
            Self { trials, p: successes / all, hindsight }
        };
        let fits = (profile.max.max(1.0) as u32..=MOST_TRIALS).map(f64::from).map(with);
        fits.min_by(|a, b| a.hindsight.total_cmp(&b.hindsight)).ok_or(Exclusion::NotSmallCounts)
    }

    pub fn probability(&self, x: f64) -> f64 {
        let Self { trials, p, .. } = *self;
        let is_possible = (0.0..=trials).contains(&x) && x.fract() == 0.0;
        if is_possible { ways(trials, x) * p.powf(x) * (1.0 - p).powf(trials - x) } else { 0.0 }
    }

    pub fn standing(&self, n: u64, criterion: Criterion) -> Result<Standing, Exclusion> {
        let costs = Costs { n, parameters: 2, fitted: self.hindsight, forecasts: None };
        let nml = |_| Err(Exclusion::Failed("NML has no closed form for unknown trials".into()));
        let parameters = numbers([("trials", self.trials), ("p", self.p)]);
        Ok(standing(criterion.codelength(&costs, nml)?, &costs, self.hindsight, parameters))
    }
}

fn ways(trials: f64, x: f64) -> f64 {
    (0..x as u32).map(f64::from).fold(1.0, |ways, j| ways * (trials - j) / (j + 1.0))
}

/// The loss on `count` outcomes of probability `count`/`total`.
fn least_loss(count: f64, total: f64) -> f64 {
    if count > 0.0 { count * ((total - count) / count).ln_1p() } else { 0.0 }
}

/// Nothing was forecast, so the score is that of a series that is all warm-up.
fn standing(codelength: f64, costs: &Costs, hindsight: f64, parameters: Parameters) -> Standing {
    let n = costs.n;
    let regret = Costs { fitted: costs.fitted - hindsight, ..*costs }.two_part();
    let score =
        Score { n, missing: 0, warmup: n, codelength: hindsight + regret, hindsight, regret };
    Standing { codelength, score, parameters, is_renormalised: false, p_value: None }
}
