//! The categorical family on the values seen. It cannot forecast a stream whose values are yet to
//! come, so it is fitted to their counts and charged a two-part code.

use super::criterion::{Costs, cost_of_stating};
use super::{Criterion, Exclusion, Profile, Standing};
use crate::data::score::Parameter;
use crate::fit::Sample;
use crate::tasks::nml::symbols::complexity;

/// The standing of the categorical family on symbols with these counts, its alphabet being given.
pub fn categorical(counts: &[u64], criterion: Criterion) -> Result<Standing, Exclusion> {
    if counts.iter().try_fold(0_u64, |total, &count| total.checked_add(count)).is_none() {
        return Err(Exclusion::Failed("the counts add up to more than 64 bits hold".into()));
    }
    with_alphabet(&counts.iter().map(|&count| count as f64).collect::<Vec<_>>(), 0.0, criterion)
}

fn with_alphabet(counts: &[f64], cost: f64, criterion: Criterion) -> Result<Standing, Exclusion> {
    let n: f64 = counts.iter().sum();
    if n == 0.0 {
        return Err(Exclusion::Empty);
    }
    let hindsight: f64 = counts.iter().map(|&count| least_loss(count, n)).sum();
    let (parameters, fitted) = (counts.len() - 1, hindsight + cost);
    let costs = Costs { n, parameters, fitted, forecasts: None };
    let nml = |_| Ok(fitted + complexity(counts.len(), n.round()));
    let shares = vec![("p", Parameter::Vector(counts.iter().map(|count| count / n).collect()))];
    Ok(Standing::two_part(criterion.codelength(&costs, nml)?, &costs, hindsight, shares))
}

/// On the values of a profile. Whole numbers have rivals, so those are paid for.
pub(super) fn of_values(profile: &Profile, criterion: Criterion) -> Result<Standing, Exclusion> {
    let tally = profile.tally.as_deref().ok_or(Exclusion::TooVaried)?;
    let (values, counts): (Vec<_>, Vec<_>) = tally.iter().map(|&(x, n)| (x, n as f64)).unzip();
    with_alphabet(&counts, if profile.is_whole { alphabet_cost(&values) } else { 0.0 }, criterion)
}

/// On the cells of a sample, with its codelength on the scale of a density.
pub(super) fn of_cells(
    sample: &Sample,
    is_free: bool,
    criterion: Criterion,
) -> Result<Standing, Exclusion> {
    let (cells, step) = (sample.cells(), sample.step().size);
    if !sample.intervals().is_empty() {
        return Err(Exclusion::Unsuited("some values are censored".into()));
    }
    if cells.len() > Profile::MOST_WHOLE || !cells.iter().all(|cell| cell.is_single()) {
        return Err(Exclusion::TooVaried);
    }
    let (steps, counts): (Vec<_>, Vec<_>) = cells.iter().map(|c| (c.low / step, c.weight)).unzip();
    let cost = if is_free { 0.0 } else { alphabet_cost(&steps) };
    let standing = with_alphabet(&counts, cost, criterion)?;
    Ok(Standing { codelength: standing.codelength + sample.n() * step.ln(), ..standing })
}

/// States how many whole numbers there are, the first (as one of 0, −1, 1, −2, …), and the gaps.
fn alphabet_cost(values: &[f64]) -> f64 {
    let first = values.first().map(|&x| if x < 0.0 { -2.0 * x } else { 2.0 * x + 1.0 });
    let gaps = values.windows(2).map(|pair| pair[1] - pair[0]);
    let numbers = gaps.chain(first).chain([values.len() as f64]);
    numbers.map(|j| cost_of_stating(j.round().max(1.0))).sum()
}

/// The loss on `count` outcomes of probability `count`/`total`.
fn least_loss(count: f64, total: f64) -> f64 {
    if count > 0.0 { count * ((total - count) / count).ln_1p() } else { 0.0 }
}
