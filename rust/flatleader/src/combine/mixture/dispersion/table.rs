//! The likelihoods of counts at a stretch's centre, relative to the leader's, found as they are met.

use std::ops::Range;

use super::drift::{Column, TILE};
use super::members::{Members, SHAPES, ZEROS, deviance, extra_carrier};
use super::stretch::Steady;
use crate::math::lanes::{Instructions, Kernel, Real, lane_numbers};
use crate::math::special::{exp, log_factorial_rest};

/// The most lanes in one register.
const GROUP: usize = 8;

pub(super) struct Table<'a> {
    steady: &'a Steady,
    pub awake: Range<usize>,
    leader: usize,
    /// The numbers in an entry.
    pub width: usize,
    /// The entry of each count within the span, or 0. The first entries serve one tile's others.
    entries: Vec<u32>,
    pub likelihoods: Vec<f64>,
    /// The leader's loss in each entry.
    losses: Vec<f64>,
    /// The entry of each row of the tile.
    pub rows: [u32; TILE],
    /// The counts that are new in this tile, with their entries.
    new: Vec<(f64, usize)>,
}

impl<'a> Table<'a> {
    pub fn new(steady: &'a Steady, awake: Range<usize>, leader: usize) -> Self {
        let (width, entries) = (awake.len().next_multiple_of(GROUP), vec![0; steady.extent.span()]);
        let (likelihoods, losses, new) = Default::default();
        Self { steady, awake, leader, width, entries, likelihoods, losses, rows: [0; TILE], new }
    }

    /// Finds the entries of these rows, and writes the leader's losses at the centre.
    pub fn look_up(&mut self, rows: &[f64], losses: &mut [f64], on: Instructions) {
        let (mut len, Steady { extent, centre, .. }) =
            (self.losses.len().max(rows.len()), self.steady);
        for (row, &x) in rows.iter().enumerate() {
            let entry = match self.entries.get_mut(extent.place(x)) {
                Some(entry @ 0) => {
                    (*entry, len) = (len as u32, len + 1);
                    len - 1
                }
                Some(entry) => {
                    self.rows[row] = *entry;
                    continue;
                }
                None => row,
            };
            self.rows[row] = entry as u32;
            self.new.push((x, entry));
        }
        self.losses.resize(len, 0.0);
        self.likelihoods.resize(len * self.width, 0.0);
        self.new.retain(|&(x, entry)| {
            if centre.is_quick(x) {
                let mut each = ZEROS;
                centre.add(x, centre.mean.gap(x), 1.0, &mut each);
                self.losses[entry] = each[self.leader];
                let likelihoods = &mut self.likelihoods[entry * self.width..];
                on.run(Relative {
                    each: &each,
                    awake: &self.awake,
                    leader: self.leader,
                    likelihoods,
                });
            }
            !centre.is_quick(x)
        });
        if !self.new.is_empty() {
            on.run(Fill(self));
            self.new.clear();
        }
        losses
            .iter_mut()
            .zip(&self.rows)
            .for_each(|(loss, &own)| *loss = self.losses[own as usize]);
    }
}

/// Fills in one entry, with the members across the lanes.
struct Relative<'a> {
    each: &'a Members,
    awake: &'a Range<usize>,
    leader: usize,
    likelihoods: &'a mut [f64],
}

impl Kernel for Relative<'_> {
    type Output = ();

    #[inline(always)]
    fn run<T: Real>(self, zero: T) {
        let (own, len) = (&self.each[self.awake.start..], self.awake.len());
        for at in (0..len).step_by(T::LANES) {
            let is_awake = (lane_numbers(zero) + at as f64).below(zero.splat(len as f64));
            let likelihood = exp(-zero.load(&own[at..]) + self.each[self.leader]);
            T::select(is_awake, likelihood, zero).store(&mut self.likelihoods[at..]);
        }
    }
}

/// Fills in the new entries, with their counts across the lanes, so that few members cost little.
struct Fill<'a, 'b>(&'a mut Table<'b>);

impl Kernel for Fill<'_, '_> {
    type Output = ();
    const REGISTERS: usize = 4;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) {
        let Table { steady, awake, leader, width, likelihoods, losses, new, .. } = self.0;
        let (len, centre, [shapes, of_shapes]) = (new.len(), steady.centre.mean, &*SHAPES);
        let counts: Column = std::array::from_fn(|index| new[index.min(len - 1)].0);
        let (mut leaders, mut own): (Column, Column) = ([0.0; TILE], [0.0; TILE]);
        for member in [*leader].into_iter().chain(awake.clone().filter(|own| own != leader)) {
            let (r, of_r) = (zero.splat(shapes[member]), zero.splat(of_shapes[member]));
            for at in (0..len).step_by(T::LANES) {
                let x = zero.load(&counts[at..]);
                let gap = x - centre.anchor - centre.excess / centre.count;
                let loss =
                    deviance(x, gap, zero.splat(centre.value()), r) + extra_carrier(x, r, of_r);
                if member == *leader {
                    loss.store(&mut leaders[at..]);
                    (loss + log_factorial_rest(x)).store(&mut own[at..]);
                } else {
                    exp(zero.load(&leaders[at..]) - loss).store(&mut own[at..]);
                }
            }
            for (&(_, entry), mut value) in new.iter().zip(own) {
                if member == *leader {
                    (losses[entry], value) = (value, 1.0);
                }
                likelihoods[entry * *width + member - awake.start] = value;
            }
        }
    }
}
