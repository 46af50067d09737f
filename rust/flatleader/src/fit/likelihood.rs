//! The loss of a distribution on a sample.
//!
//! The probability of a cell is its width times the density at its centre, to many digits, unless
//! the density changes within a few cells. Only such cells pay for a difference of tails.

use super::member::{Member, Points};
use super::quadrature::Quadrature;
use super::sample::{Sample, push_points};
use super::shape::{Sharp, Support};
use super::summary::{Summary, Weighted, outline};
use crate::data::censored::Interval;
use crate::math::lanes::Instructions;

/// The cells that are coded exactly on either side of the mode of a coarse or spiked sample.
const CORE: f64 = 12.5;
/// And next to an end of the support.
pub(super) const MARGIN: f64 = 4.25;
/// With more terms than this, a search begins on an outline of them.
const MANY: usize = 250;
/// With more exact cells than this, each of which costs about thirty points, it then goes on by
/// quadrature.
const FEW_CELLS: usize = 6;

/// A sample, laid out for one family.
#[derive(Clone)]
pub(super) struct Likelihood {
    points: Points,
    /// Cells and censored values, as probabilities.
    intervals: Vec<Interval>,
    /// For the cells, which come first, if they need not be exact.
    quadrature: Option<Quadrature>,
    /// The values are known to lie here, and this many of them: see [`Member::log_within`].
    given: Option<([f64; 2], f64)>,
    /// What brings the loss to the scale of a density in the column's own units.
    offset: f64,
    /// The least and the greatest exact value, which a fitted support must hold.
    extent: [f64; 2],
    instructions: Instructions,
}

/// How a sample is shown to a family: as (x − `origin`)/`unit`.
#[derive(Clone, Copy)]
pub(super) struct View {
    pub origin: f64,
    pub unit: f64,
    pub support: Support,
    pub sharp: Sharp,
    /// Where the values are known to lie, in the column's own units.
    pub given: Option<[f64; 2]>,
}

impl View {
    /// Whether the cell at `x`, which holds `weight` values, needs its exact probability.
    fn is_exact(&self, data: &Summary, x: f64, weight: f64) -> bool {
        let is_near = |to: f64, steps: f64| (x - to).abs() < steps * data.step.size;
        let is_at = |end: f64| x == end || (data.step.is_grid && is_near(end, MARGIN));
        let at_fixed_end = match self.support {
            Support::Counts => return false,
            Support::Real => false,
            Support::Positive | Support::NonNegative => data.step.is_grid && is_at(0.0),
            Support::UpTo(top) => is_at(0.0) || is_at(top),
        };
        let where_sharp = match self.sharp {
            Sharp::Nowhere => false,
            Sharp::AtEnds => weight > 1.0 && (is_at(data.min.0) || is_at(data.max.0)),
            Sharp::AtCentre => data.shows_corners(),
            Sharp::Anywhere => data.is_coarse(),
        };
        // Where points give way to cells or to nothing, a slope in the density biases their sum.
        let is_cut_off = self.given.is_some()
            || (self.support != Support::Real && data.min.0 < MARGIN * data.step.size)
            || (self.sharp == Sharp::AtEnds && data.min.1.max(data.max.1) > 0.05 * data.mode.1);
        let everywhere = is_cut_off && data.shows_slopes();
        let in_core = data.has_core() && is_near(data.mode.0, CORE);
        everywhere
            || at_fixed_end
            || where_sharp
            || (in_core && (data.step.is_grid || x == data.mode.0))
    }
}

impl Likelihood {
    /// The likelihood, and any cheaper ones that a search should go through first.
    pub fn new(sample: &Sample, view: View, instructions: Instructions) -> (Self, Vec<Self>) {
        let (data, is_mass) = (&sample.summary, view.support == Support::Counts);
        let (at, step) = (|x: f64| (x - view.origin) / view.unit, data.step.size);
        let (mut points, mut intervals, mut offset) = (Vec::new(), Vec::new(), 0.0);
        for cell in &sample.cells {
            let (x, weight) = (at(cell.low), cell.weight);
            if cell.is_single() && view.is_exact(data, cell.low, weight) {
                intervals.push(Interval { low: x - step / 2.0, high: x + step / 2.0, weight });
                offset += weight * step.ln();
            } else {
                let first = points.len();
                push_points(&mut points, cell);
                for point in &mut points[first..] {
                    point.0 = if is_mass && cell.is_single() { x.round() } else { at(point.0) };
                }
            }
        }
        if view.unit != 1.0 {
            offset += view.unit.ln() * points.iter().map(|point| point.1).sum::<f64>();
        }
        let cells = intervals.len();
        let moved = |one: &Interval| Interval { low: at(one.low), high: at(one.high), ..*one };
        intervals.extend(sample.intervals.iter().map(moved));
        let given = view.given.map(|ends| (ends.map(at), data.n));

        let ends = [sample.cells.first().map(|c| c.low), sample.cells.last().map(|c| c.high)];
        let ends = ends.map(|end| end.filter(|_| !is_mass).map_or(f64::NAN, at));
        let exact = Self {
            points: Points::new(&points),
            intervals,
            quadrature: None,
            given,
            offset,
            extent: ends,
            instructions,
        };
        let is_dear = points.len() + 8 * exact.intervals.len() > MANY;
        // The loss of cells has a kink wherever a corner or an end crosses into the next, at which
        // a search from afar can stall.
        let has_kinks = cells > FEW_CELLS && matches!(view.sharp, Sharp::AtCentre | Sharp::AtEnds);
        let rough = (is_dear || has_kinks).then(|| exact.rough(points, cells, view.support));
        let smooth = (cells > FEW_CELLS && view.sharp != Sharp::AtCentre).then(|| {
            let quadrature = Some(Quadrature::new(&exact.intervals[..cells], step));
            Self { quadrature, ..exact.clone() }
        });
        (exact, rough.into_iter().chain(smooth).collect())
    }

    /// With an outline of the points, two points for each of the first `cells` intervals, and some
    /// of the other intervals.
    fn rough(&self, mut points: Vec<Weighted>, cells: usize, support: Support) -> Self {
        let (cells, censored) = self.intervals.split_at(cells);
        let [least, most] = match support {
            Support::Real => [f64::NEG_INFINITY, f64::INFINITY],
            Support::UpTo(top) => [0.0, top],
            _ => [0.0, f64::INFINITY],
        };
        for cell in cells {
            let (low, high) = (cell.low.max(least), cell.high.min(most));
            // These have the mean and the variance of the cell.
            let at = |side: f64| low.midpoint(high) + side * (high - low) / 12f64.sqrt();
            points.extend([(at(-1.0), cell.weight / 2.0), (at(1.0), cell.weight / 2.0)]);
        }
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (points, intervals) = (Points::new(&outline(&points)), thinned(censored));
        Self { points, intervals, quadrature: None, ..*self }
    }

    /// Whether it differs from the exact likelihood only by the error of a quadrature.
    pub fn is_close(&self) -> bool {
        self.quadrature.is_some()
    }

    /// The loss in nats, which is infinite if `member` rules out a value or does not exist.
    pub fn loss(&self, member: &Member) -> f64 {
        let [low, high] = member.range();
        if self.extent[0] < low || self.extent[1] > high {
            return f64::INFINITY;
        }
        let mut loss = self.offset + member.loss(&self.points, self.instructions);
        // Neighbouring cells share an end.
        let mut last = None;
        let quick = self.quadrature.as_ref().map(|own| own.of(member, self.instructions));
        for (index, one @ &Interval { low, high, weight }) in self.intervals.iter().enumerate() {
            if !loss.is_finite() {
                break;
            }
            if let Some(log) = quick.as_ref().and_then(|quick| quick(index, one)) {
                loss -= weight * log;
                continue;
            }
            let from = match last {
                Some((end, tails)) if f64::abs(low - end) / (high - low).min(1.0) < 1e-9 => tails,
                _ => member.tails(low),
            };
            let to = member.tails(high);
            loss -= weight * member.log_between([low, high], [from, to]);
            last = Some((high, to));
        }
        if let Some((ends, n)) = self.given {
            loss += n * member.log_within(ends);
        }
        if loss.is_finite() { loss } else { f64::INFINITY }
    }
}

/// Every so many intervals, each with the weight of its run.
fn thinned(intervals: &[Interval]) -> Vec<Interval> {
    let runs = intervals.chunks(intervals.len() / 48 + 1);
    let weight = |run: &[Interval]| run.iter().map(|one| one.weight).sum();
    runs.map(|run| Interval { weight: weight(run), ..run[run.len() / 2] }).collect()
}
