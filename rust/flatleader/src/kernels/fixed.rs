//! Blocks of a fixed member. Summarising finds every loss, so scoring only hands them over.

use crate::data::outputs::Outputs;
use crate::family::{Block, Blocks, Family, Fixed, Scratch};

impl Blocks for Fixed {
    fn summarise(&self, block: Block<'_>, scratch: &mut Scratch, summaries: &mut [f64]) -> bool {
        self.losses(block.rows, &mut scratch.carriers);
        let mut summary = [0.0; 3];
        for run in scratch.carriers.chunks(16) {
            self.merge(&mut summary, &[run.len() as f64, run.iter().sum(), 0.0]);
        }
        let is_usual = summary[1].is_finite() && block.settings.decay.is_none();
        is_usual.then(|| summaries.copy_from_slice(&summary)).is_some()
    }

    fn score(
        &self,
        block: Block<'_>,
        scratch: &Scratch,
        summaries: &[f64],
        balance: f64,
        outputs: &mut Outputs<'_>,
    ) -> Option<f64> {
        (!outputs.wants_tails()).then_some(())?;
        let (losses, mut total) = (&scratch.carriers[block.first..], 0.0);
        outputs.losses.iter_mut().for_each(|column| column.copy_from_slice(losses));
        outputs.regrets.iter_mut().for_each(|column| column.fill(balance));
        for (slot, loss) in outputs.hindsights.iter_mut().flat_map(|all| all.iter_mut()).zip(losses)
        {
            total += loss;
            *slot = self.hindsight(summaries) + total;
        }
        Some(0.0)
    }
}
