//! The mixture's loss of each row of a steady stretch, from the members that are awake.
//!
//! Their weights are held as plain numbers across the lanes. A row multiplies them by the
//! likelihoods of its count at the centre, which are found once, and by the [drift](super::drift).

use std::ops::Range;

use super::drift::{Drift, GROUP, REACH, TILE, next_factor};
use super::members::{Lags, MEMBERS, Members, ZEROS};
use super::stretch::{Steady, Stretch};
use super::table::Table;
use crate::combine::mixture::sleep::NEGLIGIBLE;
use crate::math::lanes::{Instructions, Kernel, Real, cursors};
use crate::math::special::{Ratio, exp};

/// No weight falls below this. What that adds to it is followed, as its error.
const FLOOR: f64 = 1e-200;
/// Up to these, the first four terms of its series are exp(−x), and the first seven.
const TINY: f64 = 1.0 / 8192.0;
const SMALL: f64 = 1.0 / 128.0;
const CUBIC: [f64; 4] = [1.0, -1.0, 0.5, -1.0 / 6.0];
const SEXTIC: [f64; 7] = [1.0, -1.0, 0.5, -1.0 / 6.0, 1.0 / 24.0, -1.0 / 120.0, 1.0 / 720.0];

/// Writes the loss of each row. False if the lead passes so far that plain numbers lose digits.
pub(super) fn forecast(
    stretch: &Stretch<'_>,
    steady: &Steady,
    Lags(lags): &Lags,
    losses: &mut [f64],
    on: Instructions,
) -> bool {
    let leader = (0..MEMBERS).min_by(|&a, &b| lags[a].total_cmp(&lags[b])).unwrap_or_default();
    let awake = awake(steady, lags, leader, on);
    let (mut weights, mut errors) = (ZEROS, ZEROS);
    for (weight, member) in weights.iter_mut().zip(awake.clone()) {
        *weight = (lags[leader] - lags[member]).exp().max(FLOOR);
    }
    errors.fill(FLOOR);
    let (shares, leading) = (&steady.shares[awake.start..], steady.shares[leader]);
    let spread = (leading - shares[0]).max(shares[awake.len() - 1] - leading);
    let mut table = Table::new(steady, awake, leader);
    let mut drift = Drift::new(stretch.past, steady.centre.mean);
    stretch.rows.chunks(TILE).zip(losses.chunks_mut(TILE)).all(|(rows, losses)| {
        drift.advance(rows, REACH, on);
        table.look_up(rows, losses, on);
        let (weights, errors) = (&mut weights[..table.width], &mut errors[..table.width]);
        on.run(Weigh {
            table: &table,
            drift: &drift,
            shares,
            leading,
            spread,
            weights,
            errors,
            losses,
        })
    })
}

/// The members that may come within reach of the leader anywhere in the stretch.
fn awake(steady: &Steady, lags: &Members, leader: usize, on: Instructions) -> Range<usize> {
    let gains = on.run(Gains(steady, leader));
    // The tenth allows for a peak between nodes.
    let is_awake =
        |&member: &usize| lags[member] - lags[leader] <= 1.1 * gains[member] + NEGLIGIBLE;
    let first = (0..leader).find(is_awake).unwrap_or(leader);
    first..(leader..MEMBERS).rfind(is_awake).unwrap_or(leader) + 1
}

/// The most that each member can gain on a leader, over any rows of a stretch.
struct Gains<'a>(&'a Steady, usize);

impl Kernel for Gains<'_> {
    type Output = Members;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) -> Members {
        let (Self(steady @ Steady { shares, sway, .. }, leader), mut most) = (self, ZEROS);
        let mut gains = shares.map(|share| (share - shares[leader]).abs() * sway);
        for node in &steady.nodes {
            let mut losses = ZEROS;
            steady.centre.add(node.x, node.gap, 1.0, &mut losses);
            for at in (0..MEMBERS).step_by(T::LANES) {
                let own =
                    zero.load(&most[at..]).at_least(-zero.load(&losses[at..]) + losses[leader]);
                (own * node.closes + zero.load(&gains[at..])).store(&mut gains[at..]);
                (own * f64::from(node.closes == 0.0)).store(&mut most[at..]);
            }
        }
        gains
    }
}

/// Carries the weights through a tile, and turns the leader's losses into the mixture's.
struct Weigh<'a> {
    table: &'a Table<'a>,
    drift: &'a Drift,
    /// Each member's 1 − v, the leader's, and the greatest difference from that.
    shares: &'a [f64],
    leading: f64,
    spread: f64,
    weights: &'a mut [f64],
    errors: &'a mut [f64],
    losses: &'a mut [f64],
}

impl Weigh<'_> {
    /// Writes exp(−Σ (1 − vᵏ)·cₖ) for each row, over the leader's, where `share` is 1 − v. The loops are
    /// short, so that rows overlap in the processor.
    #[inline(always)]
    fn drift<T: Real>(&self, share: T, kept: &mut [T]) {
        let (rows, mut own, mut leaders) = (kept.len().min(TILE), share, self.leading);
        for (group, terms) in self.drift.terms.as_chunks::<GROUP>().0.iter().enumerate() {
            let mut factors = [share; GROUP];
            for factor in &mut factors {
                *factor = own - leaders;
                (own, leaders) = (next_factor(own, share), next_factor(leaders, self.leading));
            }
            for row in 0..rows {
                let mut sum = if group == 0 { share.splat(0.0) } else { kept[row] };
                for k in 0..GROUP {
                    sum = factors[k].fma(share.splat(terms[k][row]), sum);
                }
                kept[row] = sum;
            }
        }
        match self.drift.largest * self.spread {
            ..=TINY => {
                for own in kept {
                    *own = own.polynomial(&CUBIC);
                }
            }
            ..=SMALL => {
                for own in kept {
                    *own = own.polynomial(&SEXTIC);
                }
            }
            _ => {
                for own in kept {
                    *own = exp(-*own);
                }
            }
        }
    }

    /// Adds the weights after each row to `sums`, and returns the sum of their errors.
    #[inline(always)]
    fn carry<T: Real>(&mut self, zero: T, sums: &mut [T]) -> f64 {
        let (table, drift, floor, mut errors) = (self.table, self.drift, zero.splat(FLOOR), zero);
        let (rows, width, mut kept) = (sums.len().min(TILE), table.width, [zero; TILE]);
        for at in (0..table.awake.len()).step_by(T::LANES) {
            let (share, likelihoods) = (zero.load(&self.shares[at..]), &table.likelihoods[at..]);
            self.drift(share, &mut kept[..rows]);
            let mut weight = zero.load(&self.weights[at..]);
            let mut error = zero.load(&self.errors[at..]);
            for row in 0..rows {
                let own = zero.load(&likelihoods[table.rows[row] as usize * width..]) * kept[row];
                let likelihood = own.fma(share * drift.tilts[row], own);
                (weight, error) = (weight.fma(likelihood, floor), error.fma(likelihood, floor));
                (sums[row], errors) = (sums[row] + weight, errors + error);
            }
            weight.store(&mut self.weights[at..]);
            error.store(&mut self.errors[at..]);
        }
        errors.total()
    }
}

impl Kernel for Weigh<'_> {
    type Output = bool;

    #[inline(always)]
    fn run<T: Real>(mut self, zero: T) -> bool {
        let len = self.losses.len();
        let (mut sums, mut after) = ([zero; TILE], [1.0; TILE + 1]);
        after[0] = self.weights.iter().sum();
        let error = self.carry(zero, &mut sums[..len]);
        for row in 0..len.min(TILE) {
            after[row + 1] = sums[row].total();
        }
        let mut is_sound = zero.equals(zero);
        for at in cursors(zero, 0..len, len) {
            let (before, total) = (at.load(&after), at.load(&after[1..]));
            let loss = Ratio::of(before.fma(at.load(&self.drift.halves), before), total).ln();
            let (mut moved, mut factor) = (zero, self.leading);
            for terms in &self.drift.terms {
                moved = at.load(terms).fma(zero.splat(factor), moved);
                factor = next_factor(factor, self.leading);
            }
            at.store(at.load(self.losses) + (loss + moved), self.losses);
            is_sound = is_sound & total.within(1e20 * error, 1e250);
        }
        let scale = after[len].recip();
        self.weights.iter_mut().chain(self.errors).for_each(|own| *own *= scale);
        T::all(is_sound)
    }
}
