//! Format 1 held 31 negative binomials, with r from 1/32 to 1024. Their least losses are a smooth
//! function of r, whose form is known beyond both ends, so the other members follow from them.

use super::Mixture;
use crate::combine::grid::DISPERSIONS;
use crate::family::univariate::Univariate;
use crate::family::{NegativeBinomial, Poisson};

/// Where the saved members lie on today's grid.
const FIRST: usize = 18;
const SAVED: usize = 31;

// Places in a saved member, which begins with its flag.
const SUM: usize = 4;
const WEIGHT: usize = 6;
const CARRIER: usize = 7;
const ANCHOR: usize = 8;
const EXCESS: usize = 9;

/// The powers of r that the extrapolation to small r follows exactly.
const POWERS: i32 = 5;

impl Mixture {
    pub(super) fn migrate_dispersions(&self, saved: &mut &[f64], state: &mut [f64]) -> Option<()> {
        let mut rest = saved.get(1..)?;
        self.ensemble.migrate_member(0, &mut rest, state)?;
        let len = Some(saved.len() - rest.len()).filter(|&len| len > EXCESS)?;
        let members = saved.split_off(..SAVED * len)?;
        let nearest =
            |point: usize| &members[point.saturating_sub(FIRST).min(SAVED - 1) * len..][..len];
        let mut all: Vec<f64> = (0..self.ensemble.len()).flat_map(nearest).copied().collect();
        let mut load = |all: &[f64]| {
            state.fill(0.0);
            self.ensemble.migrate(&mut &all[..], state)?;
            Some(self.ensemble.is_state(state).then(|| self.scores(state).ok()).flatten())
        };
        let n = all[WEIGHT];
        // A damaged state is refused by the reader, which says why.
        let Some(scores) = load(&all)?.filter(|_| n > 0.0) else { return Some(()) };
        let mean = all[ANCHOR] + all[EXCESS] / n;

        let copied: Vec<f64> = scores.iter().map(|score| score.hindsight).collect();
        for ((member, least), copied) in
            all.chunks_mut(len).zip(least_losses(&copied, n, mean)).zip(&copied)
        {
            member[CARRIER] += (least - copied) / n;
        }
        let Some(scores) = load(&all)? else { return Some(()) };
        let mut regrets: Vec<f64> = scores.iter().map(|score| score.regret).collect();
        regrets[..FIRST].fill(scores[FIRST].regret);
        extend_upward(&mut regrets, mean);
        for ((member, regret), score) in all.chunks_mut(len).zip(regrets).zip(scores) {
            // Nothing is summed in the warm-up.
            if member[SUM] != 0.0 {
                member[SUM] += regret - score.regret;
            }
        }
        load(&all).map(drop)
    }
}

fn r_at(point: usize) -> f64 {
    if point < DISPERSIONS.points as usize { DISPERSIONS.at(point as f64) } else { f64::INFINITY }
}

/// Every member's least loss, of which only those at the saved points are right in `copied`.
///
/// Less the loss of n outcomes at the mean, it is a constant less Σ log(Γ(x + r)/Γ(mean + r)).
fn least_losses(copied: &[f64], n: f64, mean: f64) -> Vec<f64> {
    let at_mean = |point| match NegativeBinomial::new(r_at(point)) {
        Ok(member) => n * member.carrier_of(mean),
        Err(_) => n * Poisson.carrier_of(mean),
    };
    let mut losses: Vec<f64> =
        copied.iter().zip(0..).map(|(loss, at)| loss - at_mean(at)).collect();
    extend_upward(&mut losses, mean);

    // For small r, without its pole at −mean, it is a multiple of log r plus a power series. On a
    // geometric grid such a function obeys the recurrence whose roots are 1, 1, ratio, ratio², …
    let mut recurrence = vec![1.0, -1.0];
    for power in 0..=POWERS {
        recurrence.push(0.0);
        for term in (1..recurrence.len()).rev() {
            recurrence[term] -= recurrence[term - 1] * DISPERSIONS.ratio.powi(-power);
        }
    }
    let pole = |point: usize| n * (mean + r_at(point)).ln();
    for point in (0..FIRST).rev() {
        let later = recurrence.iter().zip(point..).skip(1);
        let smooth: f64 = later.map(|(factor, at)| -factor * (losses[at] + pole(at))).sum();
        losses[point] = smooth - pole(point);
    }
    losses.iter_mut().zip(0..).for_each(|(loss, at)| *loss += at_mean(at));
    losses[FIRST..FIRST + SAVED].copy_from_slice(&copied[FIRST..FIRST + SAVED]);
    losses
}

/// Continues `values` past the saved points, as a power series in 1/(mean + r).
fn extend_upward(values: &mut [f64], mean: f64) {
    // A large mean crowds the points together, so that rounding swamps the higher terms, but it
    // also makes them tiny.
    let terms = if mean < 1e3 { 5 } else { 2 + usize::from(mean < 1e5) };
    let (end, inverse) = (FIRST + SAVED, |point: usize| (mean + r_at(point)).recip());
    for point in end..values.len() {
        let lagrange = |own: usize| -> f64 {
            let others = (end - terms..end).filter(|&other| other != own).map(inverse);
            others.map(|other| (inverse(point) - other) / (inverse(own) - other)).product()
        };
        values[point] = (end - terms..end).map(|own| values[own] * lagrange(own)).sum();
    }
}
