//! Takes out what repeats, so that each morning is not a change.

use crate::data::calendar::Season;
use crate::tasks::changes::search::parameter_price;
use crate::tasks::changes::timing::Timing;

/// With fewer cycles than this, a season cannot be told from changes.
const CYCLES: usize = 4;
/// A profile that does not pay is tried again with a quarter of the slots, down to this many.
const FEWEST_SLOTS: usize = 6;

/// No slot multiplies the level by less than this, so a shop's closed hours stay zeros.
const LEAST_FACTOR: f64 = 0.02;

/// The effect of each slot.
enum Profile {
    Adds(Vec<f64>),
    Multiplies(Vec<f64>),
}

/// Takes out the season's profile if that shortens the code, and then returns the rows in a cycle.
///
/// A profile that multiplies the level also multiplies `weights`, which start as ones if there are
/// none. It is preferred if the values are `counts`, whose zeros it keeps.
pub(super) fn remove(
    season: Season,
    timing: &Timing<'_>,
    values: &mut [f64],
    weights: &mut Vec<f64>,
    are_counts: bool,
) -> Option<usize> {
    let steps = timing.steps_in(season);
    let finest = Some(steps.round() as usize).filter(|slots| (2..values.len()).contains(slots));
    let coarser = |slots: &usize| Some(slots / 4).filter(|&fewer| fewer >= FEWEST_SLOTS);
    std::iter::successors(finest, coarser).find_map(|slots| {
        let passed = |row| season.slots_before(timing.moment(row), slots);
        let cycles = (passed(values.len() - 1) - passed(0) + 1) as f64 / slots as f64;
        if cycles < CYCLES as f64 {
            return None;
        }
        let passed: Vec<_> = (0..values.len()).map(passed).collect();
        let phase = |passed: i64| passed.rem_euclid(slots as i64) as usize;
        // Rows of one visit to a slot are seldom independent, so their mean counts as one.
        let mut rest = &*values;
        let visits = passed.chunk_by(i64::eq).map(|visit| {
            let own = rest.split_off(..visit.len()).unwrap_or_default();
            (phase(visit[0]), own.iter().sum::<f64>() / own.len() as f64)
        });
        let profile = profile(&visits.collect::<Vec<_>>(), slots, cycles, are_counts)?;
        let (Profile::Adds(effects) | Profile::Multiplies(effects)) = &profile;
        let each = || passed.iter().map(|&at| effects[phase(at)]);
        let mean = each().sum::<f64>() / values.len() as f64;
        if let Profile::Adds(_) = profile {
            values.iter_mut().zip(each()).for_each(|(value, effect)| *value -= effect - mean);
        } else {
            weights.resize(values.len(), 1.0);
            for ((value, weight), factor) in values.iter_mut().zip(&mut *weights).zip(each()) {
                (*value, *weight) = (*value * mean / factor, *weight * factor / mean);
            }
        }
        Some((values.len() as f64 / cycles) as usize)
    })
}

/// The effect of each slot, from the slot and the value of each visit, if the effects pay.
fn profile(
    visits: &[(usize, f64)],
    slots: usize,
    cycles: f64,
    are_counts: bool,
) -> Option<Profile> {
    // A mean over one whole cycle holds the level and none of the season.
    let window = Some((visits.len() as f64 / cycles).round() as usize).filter(|&own| own >= 2)?;
    let (mut sum, mut start) = (visits[..window].iter().map(|visit| visit.1).sum::<f64>(), 0);
    let mut levels = Vec::with_capacity(visits.len());
    for index in 0..visits.len() {
        if index > window / 2 && start + window < visits.len() {
            sum += visits[start + window].1 - visits[start].1;
            start += 1;
        }
        levels.push(sum / window as f64);
    }
    let each = || visits.iter().zip(&levels).map(|(&(slot, value), &level)| (slot, value, level));
    let typical = |effect: fn(f64, f64) -> f64| {
        let mut effects = vec![Vec::new(); slots];
        for (slot, value, level) in each() {
            effects[slot].extend(Some(effect(value, level)).filter(|own| own.is_finite()));
        }
        let used = effects.iter().filter(|own| !own.is_empty()).count() as f64;
        (effects.iter_mut().map(|own| interquartile_mean(own)).collect::<Vec<_>>(), used)
    };
    // Laplace's code, which a few outliers do not sway.
    let n = visits.len() as f64;
    let code = |fit: &dyn Fn(usize, f64) -> f64| {
        n * each().map(|(slot, value, level)| (value - fit(slot, level)).abs()).sum::<f64>().ln()
    };
    let (shifts, used) = typical(|value, level| value - level);
    let centre = visits.iter().map(|visit| shifts[visit.0]).sum::<f64>() / n;
    let mut best = (code(&|slot, level| level + shifts[slot]), Profile::Adds(shifts));
    if visits.iter().all(|visit| visit.1 >= 0.0) {
        let factors: Vec<_> = typical(|value, level| value / level)
            .0
            .iter()
            .map(|own| own.max(LEAST_FACTOR))
            .collect();
        let own = code(&|slot, level| level * factors[slot]);
        // What is left is divided by the factors too, so its spread must suit that.
        let sizes = each().map(|(slot, value, level)| (value / factors[slot] - level).abs());
        let logs: Vec<_> = factors.iter().map(|factor| factor.ln()).collect();
        let divided =
            n * sizes.sum::<f64>().ln() + each().map(|(slot, ..)| logs[slot]).sum::<f64>();
        if are_counts || own.max(divided) + n.ln() < best.0 {
            best = (own, Profile::Multiplies(factors));
        }
    }
    let saved = code(&|_, level| level + centre) - best.0;
    (n > (CYCLES - 1) as f64 * used && saved > parameter_price(used, n) + n.ln()).then_some(best.1)
}

fn interquartile_mean(values: &mut [f64]) -> f64 {
    let (quarter, len) = ((values.len() + 1) / 4, values.len());
    if quarter > 0 {
        values.select_nth_unstable_by(quarter, f64::total_cmp);
        values[quarter..].select_nth_unstable_by(len - 2 * quarter, f64::total_cmp);
    }
    let middle = &values[quarter..len - quarter];
    middle.iter().sum::<f64>() / middle.len().max(1) as f64
}
