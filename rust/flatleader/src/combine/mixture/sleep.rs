//! Members that are too far behind to change any digit of a window's forecasts. They sleep: their
//! totals stay exact, but their per-row results are neither found nor averaged.

use super::Mixture;
use crate::data::outputs::Outputs;
use crate::data::score::Score;
use crate::engine::Pass;

/// A weight this many nats behind is below the last digit, even if a hundred members have it.
pub(super) const NEGLIGIBLE: f64 = 45.0;
/// With fewer rows or members, looking ahead costs more than it saves.
const LEAST_ROWS: usize = 32;
const LEAST_MEMBERS: usize = 8;

impl Mixture {
    /// The longest codelength with which a member can matter in the rows of `pass`.
    ///
    /// A codelength of masses never falls. So a member is negligible throughout if it is now far
    /// behind where the leader will be after the last row.
    pub(super) fn horizon(
        &self,
        state: &[f64],
        scores: &[Score],
        pass: &mut Pass<'_>,
    ) -> Option<f64> {
        let is_worthwhile = pass.rows.len() >= LEAST_ROWS && scores.len() >= LEAST_MEMBERS;
        (is_worthwhile && !self.about.is_density()).then_some(())?;
        let shortest =
            |&a: &usize, &b: &usize| scores[a].codelength.total_cmp(&scores[b].codelength);
        let (leader, own) = self.ensemble.get((0..scores.len()).min_by(shortest)?, state)?;
        let mut later = own.to_vec();
        leader.feed(&mut later, pass.writing(Outputs::default())).ok()?;
        Some(leader.score(&later).ok()?.codelength + NEGLIGIBLE)
    }
}
