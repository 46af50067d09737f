//! Takes out what repeats, so that each morning is not a change.

use crate::data::calendar::{DAY, Season};
use crate::tasks::changes::search::parameter_price;
use crate::tasks::changes::timing::Timing;

/// With fewer cycles than this, a season cannot be told from changes.
const CYCLES: usize = 4;
/// A profile that does not pay is tried again with a quarter of the slots, down to this many.
const FEWEST_SLOTS: usize = 6;

/// Subtracts the season's profile if that shortens the code, and then returns the rows in a cycle.
pub(super) fn remove(season: Season, timing: &Timing<'_>, values: &mut [f64]) -> Option<usize> {
    let steps = match season {
        Season::Rows(period) => period,
        Season::Day => DAY / timing.step,
        Season::Week => 7.0 * DAY / timing.step,
        Season::Year => 365.25 * DAY / timing.step,
    };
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
        let profile = profile(&visits.collect::<Vec<_>>(), slots, cycles)?;
        let mean = passed.iter().map(|&at| profile[phase(at)]).sum::<f64>() / values.len() as f64;
        values.iter_mut().zip(passed).for_each(|(value, at)| *value -= profile[phase(at)] - mean);
        Some((values.len() as f64 / cycles) as usize)
    })
}

/// The effect of each slot, from the slot and the value of each visit, if the effects pay.
fn profile(visits: &[(usize, f64)], slots: usize, cycles: f64) -> Option<Vec<f64>> {
    // A mean over one whole cycle holds the level and none of the season.
    let window = Some((visits.len() as f64 / cycles).round() as usize).filter(|&own| own >= 2)?;
    let (mut sum, mut start) = (visits[..window].iter().map(|visit| visit.1).sum::<f64>(), 0);
    let mut gaps = vec![Vec::new(); slots];
    for (index, &(slot, value)) in visits.iter().enumerate() {
        if index > window / 2 && start + window < visits.len() {
            sum += visits[start + window].1 - visits[start].1;
            start += 1;
        }
        gaps[slot].push(value - sum / window as f64);
    }
    let profile: Vec<_> = gaps.iter_mut().map(|own| interquartile_mean(own)).collect();
    let n = visits.len() as f64;
    let centre = visits.iter().map(|visit| profile[visit.0]).sum::<f64>() / n;
    let (mut before, mut after, mut used) = (0.0, 0.0, 0.0);
    for (own, effect) in gaps.iter().zip(&profile).filter(|(own, _)| !own.is_empty()) {
        before += own.iter().map(|gap| (gap - centre).abs()).sum::<f64>();
        after += own.iter().map(|gap| (gap - effect).abs()).sum::<f64>();
        used += 1.0;
    }
    // Laplace's code, which a few outliers do not sway.
    let price = parameter_price(used, n) + n.ln();
    (n > (CYCLES - 1) as f64 * used && n * (before / after).ln() > price).then_some(profile)
}

fn interquartile_mean(values: &mut [f64]) -> f64 {
    values.sort_unstable_by(f64::total_cmp);
    let quarter = (values.len() + 1) / 4;
    let middle = &values[quarter..values.len() - quarter];
    middle.iter().sum::<f64>() / middle.len().max(1) as f64
}
