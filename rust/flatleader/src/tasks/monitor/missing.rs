//! A rise in the share of missing values.

use bytemuck::{Pod, Zeroable};

use super::average::{flag, follow};
use super::incident::{Finding, Kind, Moment, Record};
use super::peaks::MEMORY;
use super::spells::Spells;

const LEAST_ROWS: f64 = 30.0;
/// The rows after which a higher share is accepted as the new normal.
const ACCEPTED_AFTER: f64 = 250.0;

/// A cumulative sum of the log likelihood ratio of a higher share. Its peaks are judged against
/// earlier ones, since values often go missing in runs.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Missing {
    /// The ordinary rows, and the share of them that were missing.
    rows: f64,
    share: f64,
    sum: f64,
    peak: f64,
    /// Where the sum last left zero, and the rows and the missing ones since.
    start: Moment,
    since: [f64; 2],
    last_peak: f64,
    peaks: Spells,
    is_open: f64,
    record: Record,
}

impl Missing {
    #[inline(always)]
    pub fn update(&mut self, is_missing: bool, moment: Moment, threshold: f64) -> Finding<'_> {
        let share = (self.share * self.rows + 0.5) / (self.rows + 1.0);
        if self.is_open == 0.0 {
            self.rows += 1.0;
            follow(&mut self.share, flag(is_missing), self.rows, MEMORY / 5.0);
        }
        if self.sum == 0.0 {
            if !is_missing {
                return Finding::default();
            }
            (self.start, self.since) = (moment, [0.0; 2]);
        }
        self.since = [self.since[0] + 1.0, self.since[1] + flag(is_missing)];
        // Under the higher share, a quarter of the values that used to come are missing.
        let term = if is_missing { (0.75 + 0.25 / share).ln().min(3.0) } else { 0.75_f64.ln() };
        self.sum = (self.sum + term).max(0.0);
        self.peak = self.peak.max(self.sum);
        let (before, seen) = (self.rows - self.since[0], self.since[1] / self.since[0]);
        if self.is_open > 0.0 {
            self.sum = self.sum.min(threshold);
        }
        if self.sum == 0.0 || (self.is_open > 0.0 && self.since[0] >= ACCEPTED_AFTER) {
            if self.sum > 0.0 {
                (self.rows, self.share) = (self.since[0], seen);
            } else {
                self.peaks.learn(
                    self.peak,
                    self.is_open > 0.0,
                    (self.rows - self.last_peak).max(1.0),
                );
            }
            (self.sum, self.peak, self.is_open, self.last_peak) = (0.0, 0.0, 0.0, self.rows);
            return Finding::default();
        }
        if !is_missing || (self.is_open == 0.0 && before < LEAST_ROWS) {
            return Finding::default();
        }
        let score = self.peaks.score(self.peak, 1.0, before.max(LEAST_ROWS));
        if self.is_open == 0.0 && score > threshold {
            let usual = (self.share * self.rows - self.since[1]).max(0.0) / before;
            (self.is_open, self.record) =
                (1.0, Record::new(Kind::Missing, self.start, usual, seen));
        }
        self.record.severity = self.since[1];
        Finding { score, record: (self.is_open > 0.0).then_some(&mut self.record) }
    }
}
