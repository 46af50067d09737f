//! The first rows of a series, held with their inputs until they have been reviewed.

use crate::data::design::Design;
use crate::data::rows::{Chunk, Input};
use crate::engine::Forecaster;

/// Where held rows lie in a run of floats: room for `most` outcomes, and then as much for each input.
#[derive(Clone)]
pub(super) struct Held {
    pub most: usize,
    /// Each input, and its numbers in a row.
    inputs: Vec<(Input, usize)>,
}

impl Held {
    /// Room for `most` rows of `judge`, and for one more with each covariate.
    pub fn new(judge: &dyn Forecaster, most: usize) -> Self {
        let width = Design::of(&judge.description().arguments).map_or(0, |design| design.width());
        let all = [(Input::Exposure, 1), (Input::Trials, 1), (Input::Covariates, width)];
        let inputs = all.into_iter().filter(|&(input, width)| judge.takes(input) && width > 0);
        Self { most: most + width, inputs: inputs.collect() }
    }

    pub fn len(&self) -> usize {
        self.most * (1 + self.inputs.iter().map(|(_, width)| width).sum::<usize>())
    }

    pub fn has_inputs(&self) -> bool {
        !self.inputs.is_empty()
    }

    /// Whether it has room for every input of these rows.
    pub fn suits(&self, rows: &Chunk<'_>) -> bool {
        rows.inputs.iter().flatten().count() == self.inputs.len()
    }

    /// Puts one of `rows` in this place.
    pub fn put(&self, held: &mut [f64], place: usize, rows: &Chunk<'_>, row: usize) {
        held[place] = rows.outcomes[row];
        let mut start = self.most;
        for &(input, width) in &self.inputs {
            let all = rows.inputs[input as usize].unwrap_or_default();
            held[start + place * width..][..width].copy_from_slice(&all[row * width..][..width]);
            start += self.most * width;
        }
    }

    /// The first `count` rows.
    pub fn rows<'a>(&self, held: &'a [f64], count: usize) -> Chunk<'a> {
        let (mut rows, mut start) =
            (Chunk { outcomes: &held[..count], len: count, ..Chunk::NONE }, self.most);
        for &(input, width) in &self.inputs {
            rows.inputs[input as usize] = Some(&held[start..][..count * width]);
            start += self.most * width;
        }
        rows
    }
}
