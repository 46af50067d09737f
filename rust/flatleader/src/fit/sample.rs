//! A column as the fitting sees it.

use std::sync::OnceLock;

use super::step::Step;
use super::summary::{Summary, Weighted};
use crate::data::censored::Interval;
use crate::data::sketch::Cell;

/// The values of a column, exact and censored, with the step that they were recorded in.
#[derive(Clone, Debug)]
pub struct Sample {
    pub(super) cells: Vec<Cell>,
    pub(super) intervals: Vec<Interval>,
    pub(super) summary: Summary,
    /// How far the intervals have been widened at either end.
    reach: f64,
    /// Shared by every hurdle.
    nonzero: OnceLock<Option<Box<Sample>>>,
}

impl PartialEq for Sample {
    fn eq(&self, other: &Self) -> bool {
        (&self.cells, &self.intervals, self.step())
            == (&other.cells, &other.intervals, other.step())
    }
}

impl Sample {
    /// `cells` are in rising order. None if there are no values.
    pub fn new(cells: Vec<Cell>, intervals: Vec<Interval>) -> Option<Self> {
        let mut sample = Self::with_step(cells, intervals, Step::WHOLE)?;
        let Summary { sd, spread, .. } = sample.summary;
        let step = Step::of(&sample.cells, spread.min(sd));
        // A few exact values among intervals show no grid, unless the ends lie on it too.
        let first = sample.cells.first().map_or(f64::NAN, |cell| cell.low);
        let mut ends = sample.intervals.iter().flat_map(|one| [one.low, one.high]);
        let is_shown = sample.cells.len() >= 8
            || ends.all(|end| end.is_infinite() || step.reaches_zero_from(end - first));
        sample.summary.step = if is_shown { step } else { Step::of(&[], spread.min(sd)) };
        Some(sample)
    }

    /// The same for values whose step is known.
    pub fn with_step(cells: Vec<Cell>, intervals: Vec<Interval>, step: Step) -> Option<Self> {
        let mut points: Vec<Weighted> = Vec::with_capacity(cells.len() + intervals.len());
        cells.iter().for_each(|cell| push_points(&mut points, cell));
        if !intervals.is_empty() {
            points.extend(intervals.iter().map(|one| (middle(one), one.weight)));
            points.sort_by(|a, b| a.0.total_cmp(&b.0));
        }
        let mut summary = (!points.is_empty()).then(|| Summary::of(&points))?;
        let count = |cell: &Cell| if cell.is_single() { cell.weight } else { 0.0 };
        let highs = intervals.iter().map(|one| (one.high, 0.0));
        let lows = intervals.iter().map(|one| (one.low, 0.0));
        let by_value = |a: &Weighted, b: &Weighted| a.0.total_cmp(&b.0);
        summary.min =
            highs.chain(cells.first().map(|one| (one.low, count(one)))).min_by(by_value)?;
        summary.max =
            lows.chain(cells.last().map(|one| (one.high, count(one)))).max_by(by_value)?;
        let mode = cells.iter().map(|one| (one.low, count(one))).max_by(|a, b| a.1.total_cmp(&b.1));
        summary.mode = mode.unwrap_or((summary.median, 0.0));
        let rivals = cells.iter().filter(|one| 3.0 * count(one) > summary.mode.1);
        summary.is_mode_alone = rivals.count() == 1;
        (summary.step, summary.is_censored) = (step, !intervals.is_empty());
        Some(Self { cells, intervals, summary, reach: 0.0, nonzero: OnceLock::new() })
    }

    /// The exact values in rising order.
    pub fn cells(&self) -> &[Cell] {
        &self.cells
    }

    /// The censored values.
    pub fn intervals(&self) -> &[Interval] {
        &self.intervals
    }

    /// The total weight.
    pub fn n(&self) -> f64 {
        self.summary.n
    }

    /// The step that the exact values were recorded in.
    pub fn step(&self) -> Step {
        self.summary.step
    }

    /// The support must reach down to the first of these, and up to the second.
    pub fn extent(&self) -> [f64; 2] {
        [self.summary.min.0, self.summary.max.0]
    }

    /// The median.
    pub fn median(&self) -> f64 {
        self.summary.median
    }

    /// A standard deviation that wild values do not move.
    pub fn spread(&self) -> f64 {
        self.summary.spread
    }

    /// The standard deviation.
    pub fn sd(&self) -> f64 {
        self.summary.sd
    }

    /// The spread of the values other than zero.
    pub fn nonzero_spread(&self) -> f64 {
        let own = if self.count_of(0.0) > 0.0 { self.nonzero().unwrap_or(self) } else { self };
        own.spread().min(own.sd())
    }

    /// Whether the step is a good part of the spread.
    pub fn is_coarse(&self) -> bool {
        self.summary.is_coarse()
    }

    /// The most frequent value.
    pub fn mode(&self) -> f64 {
        self.summary.mode.0
    }

    /// How many values are exactly `x`.
    pub fn count_of(&self, x: f64) -> f64 {
        let cell = self.cells.get(self.cells.partition_point(|cell| cell.low < x));
        cell.filter(|cell| cell.low == x && cell.is_single()).map_or(0.0, |cell| cell.weight)
    }

    /// Whether the values are whole multiples of `unit`.
    pub fn is_counted_in(&self, unit: f64) -> bool {
        let grid = Step { size: unit, is_grid: true };
        let ends = self.intervals.iter().flat_map(|one| [one.low, one.high]);
        // Intervals that were made inclusive reach half a unit past their ends.
        let mut ends = ends.filter(|end| end.is_finite()).map(|end| end + self.reach);
        let mut values = self.cells.iter().flat_map(|cell| [cell.low, cell.high]);
        let is_whole =
            |x: f64| if unit == 1.0 { x.fract() == 0.0 } else { grid.reaches_zero_from(x) };
        (self.step().is_grid || self.cells.len() < 8) && values.all(is_whole) && ends.all(is_whole)
    }

    /// The sample of the cells that `keep` accepts, with all the intervals and the same step.
    pub fn filtered(&self, keep: impl Fn(&Cell) -> bool) -> Option<Self> {
        let cells = self.cells.iter().copied().filter(keep).collect();
        let sample = Self::with_step(cells, self.intervals.clone(), self.step())?;
        Some(Self { reach: self.reach, ..sample })
    }

    /// The same with each interval reaching half of `unit` further, to hold its ends' whole cells.
    pub fn inclusive(&self, unit: f64) -> Self {
        let widened = |one: &Interval| Interval {
            low: one.low - unit / 2.0,
            high: one.high + unit / 2.0,
            ..*one
        };
        let intervals = self.intervals.iter().map(widened).collect();
        Self { intervals, reach: unit / 2.0, nonzero: OnceLock::new(), ..self.clone() }
    }

    pub(super) fn nonzero(&self) -> Option<&Self> {
        let without = || self.filtered(|cell| cell.low != 0.0 || cell.high != 0.0).map(Box::new);
        self.nonzero.get_or_init(without).as_deref()
    }
}

pub(super) fn push_points(points: &mut Vec<Weighted>, cell: &Cell) {
    match cell.is_single() {
        true => points.push((cell.low, cell.weight)),
        false => points.extend(cell.points.map(|x| (x, cell.weight / 2.0))),
    }
}

fn middle(&Interval { low, high, .. }: &Interval) -> f64 {
    match (low.is_finite(), high.is_finite()) {
        (true, true) => low.midpoint(high),
        (true, false) => low,
        (false, _) => high,
    }
}
