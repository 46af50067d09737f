//! The probabilities of cells by Gauss's rule of three points, which is far quicker than by tails.

use std::cell::RefCell;

use super::member::{Member, Points};
use crate::data::censored::Interval;
use crate::math::lanes::{Instructions, Kernel, MAX_LANES, Real};
use crate::math::special::{exp, ln};

/// The outer points lie this share of a cell from its centre: √(3/5)/2.
const OFFSET: f64 = 0.387_298_334_620_741_7;
/// The rule fails within this share of a cell from an end of the support.
const MARGIN: f64 = 0.75;
/// Within these first and second differences of the log density, it has about four digits.
const STEEPEST: f64 = 2.5;
const SHARPEST: f64 = 0.6;

/// The points of some cells of one width: all the centres, then the left and the right ones.
#[derive(Clone)]
pub(super) struct Quadrature {
    points: Points,
    cells: usize,
    width: f64,
    logs: RefCell<Vec<f64>>,
}

impl Quadrature {
    pub fn new(cells: &[Interval], width: f64) -> Self {
        let side = |side: f64| {
            cells.iter().map(move |cell| (cell.low.midpoint(cell.high) + side * width, 0.0))
        };
        let points: Vec<_> = [0.0, -OFFSET, OFFSET].into_iter().flat_map(side).collect();
        let logs = vec![0.0; points.len() + MAX_LANES].into();
        Self { points: Points::new(&points), cells: cells.len(), width, logs }
    }

    /// What gives the log probability of the cell at an index, where the rule holds.
    pub fn of(
        &self,
        member: &Member,
        on: Instructions,
    ) -> impl Fn(usize, &Interval) -> Option<f64> {
        let mut logs = self.logs.borrow_mut();
        member.log_densities(&self.points, &mut logs, on);
        on.run(Rule { logs: &mut logs, cells: self.cells, width: self.width });
        let ([low, high], margin) = (member.range(), MARGIN * self.width);
        move |index, cell| {
            let is_inside = low + margin < cell.low && cell.high < high - margin;
            (index < self.cells && is_inside).then(|| logs[index]).filter(|log| log.is_finite())
        }
    }
}

/// Writes each cell's log probability in the place of its centre, or NaN where the rule fails.
struct Rule<'a> {
    logs: &'a mut [f64],
    cells: usize,
    width: f64,
}

impl Kernel for Rule<'_> {
    type Output = ();
    const REGISTERS: usize = 2;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) {
        let Self { logs, cells, width } = self;
        for at in (0..cells).step_by(T::LANES) {
            let centre = zero.load(&logs[at..]);
            let left = zero.load(&logs[cells + at..]) - centre;
            let right = zero.load(&logs[2 * cells + at..]) - centre;
            let mean = (exp(left) + exp(right)) * (5.0 / 18.0) + 8.0 / 18.0;
            let holds = (left - right).within(-STEEPEST, STEEPEST)
                & (left + right).within(-SHARPEST, SHARPEST);
            T::select(holds, centre + ln(mean * width), zero.splat(f64::NAN))
                .store(&mut logs[at..]);
        }
    }
}
