//! Series that stop reporting, which only the rows of other series can show.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

use super::incident::Wait;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Deadline(f64, usize);

impl Eq for Deadline {}

impl Ord for Deadline {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0).then(self.1.cmp(&other.1))
    }
}

impl PartialOrd for Deadline {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Silences {
    /// The latest time of any row.
    latest: Option<f64>,
    /// How far behind that rows have come. Where each series is delivered in turn, a series is not
    /// silent merely because another has run ahead.
    pub lag: f64,
    /// Each series, with the earliest of its deadlines in the queue.
    waits: Vec<(Wait, f64)>,
    /// No deadline here is later than the series' own, which most rows then need not touch.
    queue: BinaryHeap<Reverse<Deadline>>,
}

impl Silences {
    /// Takes up a series that has been saved.
    pub fn resume(&mut self, series: usize, wait: Wait) {
        self.latest = Some(self.latest.map_or(wait.last.time, |latest| latest.max(wait.last.time)));
        if self.waits.len() <= series {
            self.waits.resize(series + 1, (Wait { due: f64::NAN, ..wait }, f64::INFINITY));
        }
        self.waits[series].0 = wait;
        self.enqueue(series);
    }

    /// Notes a row, and returns the time up to which every series should have reported.
    #[inline]
    pub fn arrive(&mut self, series: usize, wait: Wait) -> f64 {
        let ahead = self.latest.map_or(0.0, |latest| wait.last.time - latest);
        self.lag = (self.lag - 0.01 * ahead.max(0.0)).max(-1.25 * ahead).max(0.0);
        self.resume(series, wait);
        wait.last.time - ahead.min(0.0) - self.lag
    }

    fn enqueue(&mut self, series: usize) {
        let (wait, queued) = &mut self.waits[series];
        if wait.due < *queued {
            *queued = wait.due;
            self.queue.push(Reverse(Deadline(wait.due, series)));
        }
    }

    /// The series that are late at `now`, in their own order. Each is returned once.
    #[inline]
    pub fn overdue(&mut self, now: f64) -> Vec<(usize, Wait)> {
        let mut late = Vec::new();
        while let Some(&Reverse(Deadline(time, series))) =
            self.queue.peek().filter(|next| next.0.0 < now)
        {
            self.queue.pop();
            let (wait, queued) = &mut self.waits[series];
            if time != *queued {
                continue;
            }
            *queued = f64::INFINITY;
            if wait.due < now {
                late.push((series, *wait));
                wait.due = f64::NAN;
            }
            self.enqueue(series);
        }
        late.sort_by_key(|&(series, _)| series);
        late
    }
}
