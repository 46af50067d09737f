//! A stuck sensor, and the step that values are recorded in.

use bytemuck::{Pod, Zeroable};

use super::average::flag;
use super::incident::Moment;
use super::spells::Spells;

/// The rows before a run can be judged, and the repeats before it can be an incident.
const LEAST_ROWS: f64 = 30.0;
const LEAST_REPEATS: f64 = 5.0;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Repeats {
    last: f64,
    /// The repeats of the last value, and where it first came.
    pub length: f64,
    pub start: Moment,
    pub is_stuck: f64,
    /// Runs of other values, and of zero, which many series rest at.
    runs: [Spells; 2],
    last_runs: [f64; 2],
}

impl Repeats {
    /// Where a long run of the last value began, unless that is zero, which many series rest at.
    pub fn run_start(&self) -> Option<Moment> {
        (self.length >= LEAST_REPEATS && self.last != 0.0).then_some(self.start)
    }
    /// Learns the value of the `rows`-th row, and returns the score of its run and its step.
    #[inline(always)]
    pub fn update(&mut self, value: f64, rows: f64, moment: Moment, threshold: f64) -> (f64, f64) {
        let (step, class) = ((value - self.last).abs(), usize::from(self.last == 0.0));
        if step > 0.0 || rows == 1.0 {
            if self.length > 0.0 {
                self.runs[class].learn(
                    self.length,
                    self.is_stuck > 0.0,
                    rows - self.last_runs[class],
                );
                self.last_runs[class] = rows;
            }
            (self.last, self.length, self.start, self.is_stuck) = (value, 0.0, moment, 0.0);
            return (0.0, step * flag(rows > 1.0));
        }
        self.length += 1.0;
        let before = rows - self.length;
        if before < LEAST_ROWS || self.length < LEAST_REPEATS {
            return (0.0, 0.0);
        }
        let score = self.runs[class].score(self.length, 1.0, before);
        self.is_stuck = flag(score > threshold);
        (score, 0.0)
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Resolution {
    least_step: f64,
    pub has_fractions: f64,
    last: f64,
}

impl Resolution {
    /// The step. Any change is large for a series that has been constant, unless it rests at zero.
    #[inline]
    pub fn step(&self) -> f64 {
        let step = match (self.least_step > 0.0, self.has_fractions > 0.0) {
            (true, true) => self.least_step,
            (false, _) if self.last != 0.0 => 1e-3 * self.last.abs(),
            _ => 1.0,
        };
        step.max(1e-14 * self.last.abs()).max(1e-100)
    }

    #[inline]
    pub fn learn(&mut self, value: f64, is_first: bool) {
        let step = (value - self.last).abs();
        if !is_first && step > 0.0 && (self.least_step == 0.0 || step < self.least_step) {
            self.least_step = step;
        }
        self.has_fractions = self.has_fractions.max(flag(value != value as i64 as f64));
        self.last = value;
    }
}
