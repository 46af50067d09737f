//! Adds up the findings of blocks in their order, though they come in any. No thread waits here.

use super::state::{self, TOTALS};
use crate::error::{Error, Result};

/// What scoring one block found.
pub(super) struct Entry<'a> {
    pub ticket: usize,
    pub found: Result<[f64; TOTALS]>,
    /// Its regrets, which still lack the sum of the earlier blocks.
    pub regrets: &'a mut [f64],
}

pub(super) struct Ledger<'a> {
    family: &'static str,
    /// What the blocks before `next` found, or the error of the earliest that has one.
    pub totals: Result<[f64; TOTALS]>,
    next: usize,
    early: Vec<Entry<'a>>,
}

impl<'a> Ledger<'a> {
    pub fn new(family: &'static str, totals: [f64; TOTALS]) -> Self {
        Self { family, totals: Ok(totals), next: 0, early: Vec::new() }
    }

    /// Enters a block, and any later ones that waited for it.
    pub fn enter(&mut self, mut entry: Entry<'a>) {
        if entry.ticket != self.next {
            return self.early.push(entry);
        }
        while let Ok(totals) = &mut self.totals {
            let earlier = state::sum(totals);
            match entry.found {
                Ok(found) => state::add_totals(totals, &found),
                Err(error) => return self.totals = Err(error),
            }
            if !state::is_finite(totals) {
                return self.totals = Err(Error::Range(self.family.into()));
            }
            entry.regrets.iter_mut().for_each(|regret| *regret += earlier);
            self.next += 1;
            match self.early.iter().position(|later| later.ticket == self.next) {
                Some(place) => entry = self.early.swap_remove(place),
                None => return,
            }
        }
    }
}
