//! What the block scan asks of a family's vector kernels.

use super::Settings;
use crate::data::outputs::Outputs;
use crate::math::lanes::Instructions;
use crate::method::regret::Exact;

/// The rows of a block, none of them missing.
#[derive(Clone, Copy)]
pub struct Block<'a> {
    pub(crate) rows: &'a [f64],
    /// The first row to score.
    pub(crate) first: usize,
    /// The numbers from this block to the next that the same thread is likely to take.
    pub(crate) stride: usize,
    /// Where the rows were read from, which is not where they lie if they were converted.
    pub(crate) address: usize,
    pub(crate) settings: &'a Settings,
    pub(crate) instructions: Instructions,
}

/// What summarising a block leaves for scoring it.
#[derive(Default)]
pub struct Scratch {
    pub(crate) keeps_carriers: bool,
    pub(crate) statistics: [Vec<f64>; 2],
    pub(crate) carriers: Vec<f64>,
    /// The loss of each value that a block of counts may hold.
    pub(crate) table: Vec<f64>,
    /// The axes that `statistics` holds: none where the statistic is the outcome.
    pub(crate) axes: usize,
    pub(crate) pivot: f64,
    /// A variance below this has lost digits to the rounding of the block's logarithms.
    pub(crate) resolution: f64,
}

impl Scratch {
    pub(crate) fn prepare(&mut self, len: usize, axes: usize) {
        self.axes = axes;
        let carriers = self.keeps_carriers.then_some(&mut self.carriers);
        for buffer in self.statistics[..axes].iter_mut().chain(carriers) {
            buffer.resize(len.max(buffer.len()), 0.0);
        }
    }

    /// Both axes of the statistic. An unused axis is the rows themselves.
    #[inline]
    pub(crate) fn statistics<'a>(&'a self, rows: &'a [f64]) -> [&'a [f64]; 2] {
        let axis = |axis: usize| {
            if axis < self.axes { &self.statistics[axis][..rows.len()] } else { rows }
        };
        [axis(0), axis(1)]
    }
}

/// A family's vector kernels. `summaries` is the summary of all outcomes and, with a half-life,
/// that of the discounted ones.
pub trait Blocks: Sync {
    /// Writes the summaries of a block, or returns false if it holds anything unusual.
    fn summarise(&self, block: Block<'_>, scratch: &mut Scratch, summaries: &mut [f64]) -> bool;

    /// Scores the block just summarised, from `summaries` of at least one outcome past the
    /// warm-up. Returns what it adds to a running sum that stands at `balance`, or `None`.
    fn score(
        &self,
        block: Block<'_>,
        scratch: &Scratch,
        summaries: &[f64],
        balance: f64,
        outputs: &mut Outputs<'_>,
    ) -> Option<f64>;

    /// Scores `x` by the flattened forecast from `summary` and the fake outcome, and learns it. The
    /// loss has its carrier. `None` changes nothing, and leaves `x` to the general step.
    fn step(&self, _summary: &mut [f64], _start: Option<&[f64]>, _x: f64) -> Option<Exact> {
        None
    }
}
