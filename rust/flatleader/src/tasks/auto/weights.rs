//! The weights of the members' laws: Bayes' rule, with a fixed share so that the lead can pass.

use bytemuck::{Pod, Zeroable};

use super::mixture::{Likelihoods, Mixture};
use super::{continuous, counts, proportions};
use crate::combine::fixed_share::average::reweigh;

/// After the n-th outcome a share of 1/n goes back to the prior, and never less than this.
const LEAST_SHARE: f64 = 0.002;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Weights {
    pub counts: counts::Lanes,
    pub continuous: continuous::Lanes,
    pub proportions: [f64; proportions::LAWS],
    /// Of all `counts` and of all `continuous`, where both apply.
    pub groups: [f64; 2],
    /// Of all those and of the member for independent outcomes.
    pub independent: [f64; 2],
}

impl Weights {
    pub const START: Self = Self {
        counts: [0.15, 0.25, 0.1, 0.15, 0.05, 0.1, 0.1, 0.1],
        continuous: [1.0 / continuous::LAWS as f64; continuous::LAWS],
        proportions: [0.25; proportions::LAWS],
        groups: [0.7, 0.3],
        independent: [0.8, 0.2],
    };

    #[inline(always)]
    pub fn learn(&mut self, mixture: &Mixture, found: &Likelihoods, prior: &Self, seen: f64) {
        let share = (1.0 / (seen + 1.0)).max(LEAST_SHARE);
        if mixture.counts.is_some() {
            update(&mut self.counts, &found.counts, &prior.counts, share);
        }
        if mixture.continuous.is_some() {
            update(&mut self.continuous, &found.continuous, &prior.continuous, share);
        }
        if mixture.counts.is_some() && mixture.continuous.is_some() {
            update(&mut self.groups, &[found.of_counts, found.of_continuous], &prior.groups, share);
        }
        if mixture.independent.is_some() {
            update(
                &mut self.independent,
                &[found.adaptive, found.independent],
                &prior.independent,
                0.25 * share,
            );
        }
        if mixture.proportions.is_some() {
            update(&mut self.proportions, &found.proportions, &prior.proportions, share);
        }
    }
}

#[inline(always)]
fn update<const N: usize>(
    weights: &mut [f64; N],
    likelihoods: &[f64; N],
    prior: &[f64; N],
    share: f64,
) {
    let mut next = *weights;
    // An outcome that every law rules out says nothing of them.
    if reweigh(&mut next, |lane| likelihoods[lane], prior, share, f64::recip) > 1e-300 {
        *weights = next;
    }
}
