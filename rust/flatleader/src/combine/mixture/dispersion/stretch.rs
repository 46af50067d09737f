//! Consecutive rows, and what they add to each member's hindsight and codelength.

use super::drift::{Drift, REACH, TERMS, TILE, Totals, next_factor};
use super::losses::{Centre, add_divergence};
use super::mean::Mean;
use super::members::{MEMBERS, Members, SHAPES, ZEROS, add};
use super::nodes::{self, Node};
use crate::data::sketch::Extent;
use crate::math::lanes::{Instructions, Kernel, Real};
use crate::math::special::ln;

/// Fewer rows than this are forecast one at a time.
const LEAST_ROWS: usize = 16;
/// More rows than this are split, rather than given a series in more than a [`SHORT_REACH`].
const MANY_ROWS: usize = 1024;
const SHORT_REACH: f64 = 1.0 / 64.0;

/// Rows, with the means before and after them.
pub(super) struct Stretch<'a> {
    pub rows: &'a [f64],
    pub past: Mean,
    /// What each member's least total loss grows by.
    pub growth: Members,
    /// `None` if the rows are to be forecast one at a time.
    pub steady: Option<Box<Steady>>,
}

/// A stretch in which the estimate stays close to a centre.
pub(super) struct Steady {
    pub centre: Centre,
    pub extent: Extent,
    /// Each member's total loss.
    pub losses: Members,
    /// Each member's 1 − v, which is its variance's share that the Poisson has too.
    pub shares: Members,
    pub sway: f64,
    pub nodes: Vec<Node>,
}

impl<'a> Stretch<'a> {
    /// Rows that are only learnt, or forecast one at a time. There is at least one.
    pub fn plain(past: Mean, rows: &'a [f64], on: Instructions) -> Self {
        let (after, mut growth) = (past.after(rows), ZEROS);
        if after.value() > 0.0 {
            let centre = Centre::new(after, on);
            if rows.len() < 2 * LEAST_ROWS {
                rows.iter().for_each(|&x| centre.add(x, after.gap(x), 1.0, &mut growth));
            } else {
                let nodes = nodes::of(&Extent::of(rows, on).tally(rows), after, on);
                nodes
                    .iter()
                    .for_each(|node| centre.add(node.x, node.gap, node.weight, &mut growth));
            }
            add_divergence(past, after, past.count, &mut growth, on);
        }
        Self { rows, past, growth, steady: None }
    }

    /// Adds the stretches that make up these rows to `all`: steady ones wherever possible.
    pub fn cover(past: Mean, rows: &'a [f64], on: Instructions, all: &mut Vec<Self>) {
        match (rows.len() >= LEAST_ROWS).then(|| Self::steady(past, rows, on)).flatten() {
            Some(steady) => all.push(steady),
            None if rows.len() < 2 * LEAST_ROWS => all.push(Self::plain(past, rows, on)),
            None => {
                let (first, second) = rows.split_at(rows.len() / 2);
                Self::cover(past, first, on, all);
                Self::cover(past.after(first), second, on, all);
            }
        }
    }

    fn steady(past: Mean, rows: &'a [f64], on: Instructions) -> Option<Self> {
        let (after, mut losses) = (past.after(rows), ZEROS);
        let (centre, mean) = (after.smoothed(), after.smoothed().value());
        let reach = if rows.len() > MANY_ROWS { SHORT_REACH } else { REACH };
        ((past.smoothed().value() - mean).abs() <= reach * mean).then_some(())?;
        let (shares, mut drift) = (SHAPES[0].map(|r| r / (mean + r)), Drift::new(past, centre));
        for tile in rows.chunks(TILE) {
            drift.advance(tile, reach, on).then_some(())?;
            if drift.steepest > REACH {
                let tilts = &drift.tilts[..tile.len()];
                on.run(Steep { tilts, shares: &shares, losses: &mut losses });
            }
        }
        on.run(Series { totals: &drift.totals, shares: &shares, losses: &mut losses });

        let (extent, mut growth) = (Extent::of(rows, on), ZEROS);
        let (nodes, centre) = (nodes::of(&extent.tally(rows), centre, on), Centre::new(centre, on));
        nodes.iter().for_each(|node| centre.add(node.x, node.gap, node.weight, &mut growth));
        add(&mut losses, &growth);
        if after.value() > 0.0 {
            add_divergence(past, centre.mean, past.count, &mut growth, on);
            add_divergence(after, centre.mean, -after.count, &mut growth, on);
        } else {
            // Zeros cost nothing, and rounding must not tell the members apart.
            growth = ZEROS;
        }
        let steady = Steady { centre, extent, losses, shares, sway: drift.totals.sway, nodes };
        Some(Self { rows, past, growth, steady: Some(Box::new(steady)) })
    }
}

/// Adds the drift of all the rows to the losses, from the sums of its series' coefficients.
struct Series<'a> {
    totals: &'a Totals,
    shares: &'a Members,
    losses: &'a mut Members,
}

impl Kernel for Series<'_> {
    type Output = ();

    #[inline(always)]
    fn run<T: Real>(self, zero: T) {
        for at in (0..MEMBERS).step_by(T::LANES) {
            let share = zero.load(&self.shares[at..]);
            let (mut loss, mut factor, mut power) = (zero.splat(self.totals.shared), share, share);
            for k in 0..TERMS {
                loss = loss + (factor * self.totals.terms[k] + power * self.totals.powers[k]);
                // Any less would count for nothing, and soon be subnormal, which is slow.
                (factor, power) =
                    (next_factor(factor, share), (power * share).at_least(zero.splat(1e-100)));
            }
            (zero.load(&self.losses[at..]) + loss).store(&mut self.losses[at..]);
        }
    }
}

/// Takes Σ log(1 + (1 − v)·η) off the losses, where η is too large for a series.
struct Steep<'a> {
    tilts: &'a [f64],
    shares: &'a Members,
    losses: &'a mut Members,
}

impl Kernel for Steep<'_> {
    type Output = ();
    const REGISTERS: usize = 4;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) {
        for at in (0..MEMBERS).step_by(T::LANES) {
            let (share, mut logs) = (zero.load(&self.shares[at..]), zero);
            // No η passes the total of the counts, so this many factors cannot overflow.
            for tilts in self.tilts.chunks(8) {
                let mut product = zero.splat(1.0);
                for &tilt in tilts {
                    product = product.fma(share * tilt, product);
                }
                logs = logs + ln(product);
            }
            (zero.load(&self.losses[at..]) - logs).store(&mut self.losses[at..]);
        }
    }
}
