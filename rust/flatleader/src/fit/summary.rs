//! What a family looks at to choose its starting point.

use super::coordinate::Coordinate;
use super::step::Step;

/// The interquartile range of the standard normal distribution.
pub(super) const NORMAL_IQR: f64 = 1.348_979_500_392_163_4;
/// An outline has about this many points.
const OUTLINE: usize = 96;
/// An end cell that holds this many values shows how much of it lies inside the support.
const WELL_FILLED: f64 = 5.0;

/// A value, and how many rows hold it.
pub(super) type Weighted = (f64, f64);

/// The facts about a sample. A censored value counts as one point here, which is good for a start.
#[derive(Clone, Debug)]
pub(super) struct Summary {
    pub n: f64,
    pub mean: f64,
    pub sd: f64,
    pub skew: f64,
    pub median: f64,
    /// A standard deviation that wild values do not move. It is zero only for a constant.
    pub spread: f64,
    /// The support must reach down to here.
    pub min: Weighted,
    /// And up to here.
    pub max: Weighted,
    /// The most frequent value.
    pub mode: Weighted,
    /// Whether it is far more frequent than any other, unlike one of many round numbers.
    pub is_mode_alone: bool,
    pub step: Step,
    pub is_censored: bool,
    /// A few points that are spread like the sample, in rising order.
    pub outline: Vec<Weighted>,
}

impl Summary {
    /// `points` are in rising order, and not empty. The step is left whole.
    pub fn of(points: &[Weighted]) -> Self {
        let (min, max) = (points[0], points[points.len() - 1]);
        let n: f64 = points.iter().map(|point| point.1).sum();
        let average = |of: &dyn Fn(f64) -> f64| {
            points.iter().map(|&(x, weight)| weight / n * of(x)).sum::<f64>()
        };
        let [first, median, third] = [0.25, 0.5, 0.75].map(|share| quantile(points, share * n));
        let mean = median + average(&|x| x - median);
        // In units of the range, so that no power overflows.
        let unit = (max.0 - min.0).max(f64::MIN_POSITIVE);
        let sd = unit * average(&|x| ((x - mean) / unit).powi(2)).sqrt();
        let skew = if sd > 0.0 { average(&|x| ((x - mean) / sd).powi(3)) } else { 0.0 };
        let spread = match third - first {
            0.0 => average(&|x| (x - median).abs()),
            range => range / NORMAL_IQR,
        };
        let (step, outline) = (Step::WHOLE, outline(points));
        Self {
            n,
            mean,
            sd,
            skew,
            median,
            spread,
            min,
            max,
            mode: min,
            is_mode_alone: false,
            step,
            is_censored: false,
            outline,
        }
    }

    /// The summary of (x − `origin`)/`unit`.
    pub fn moved(&self, origin: f64, unit: f64) -> Self {
        let at = |x: f64| (x - origin) / unit;
        let point = |(x, weight): Weighted| (at(x), weight);
        Self {
            mean: at(self.mean),
            sd: self.sd / unit,
            median: at(self.median),
            spread: self.spread / unit,
            min: point(self.min),
            max: point(self.max),
            mode: point(self.mode),
            step: Step { size: self.step.size / unit, ..self.step },
            outline: self.outline.iter().copied().map(point).collect(),
            ..*self
        }
    }

    /// The mean and the standard deviation of log x, where zero counts as a quarter of a step.
    pub fn of_logs(&self) -> (f64, f64) {
        let log = |x: f64| if x > 0.0 { x.ln() } else { (self.step.size / 4.0).ln() };
        let logs: Vec<_> = self.outline.iter().map(|&(x, w)| (log(x), w / self.n)).collect();
        let mean: f64 = logs.iter().map(|(x, share)| x * share).sum();
        let variance: f64 = logs.iter().map(|(x, share)| (x - mean).powi(2) * share).sum();
        (mean, variance.sqrt().max(1e-14))
    }

    pub fn range(&self) -> f64 {
        (self.outline[self.outline.len() - 1].0 - self.outline[0].0).max(self.step.size)
    }

    /// Whether the grid is so wide that a density at a point says little about its cell.
    pub fn is_coarse(&self) -> bool {
        self.step.is_grid && 3.0 * self.step.size > self.spread
    }

    /// Whether one value fills much of the column.
    pub fn has_spike(&self) -> bool {
        self.mode.1 > 0.15 * self.n && self.mode.1 > 1.0
    }

    /// Whether a family could gain without bound by closing in on the most frequent value.
    pub fn has_core(&self) -> bool {
        self.is_coarse() || self.has_spike()
    }

    /// Whether a corner in the density moves the loss by a part of a nat, if cells count as points.
    pub fn shows_corners(&self) -> bool {
        self.step.is_grid && self.n * (self.step.size / self.spread).powi(2) > 1.0
    }

    /// The same for a slope where the density is cut off, which matters far less.
    pub fn shows_slopes(&self) -> bool {
        self.step.is_grid && self.n * (self.step.size / self.spread).powi(2) > 30.0
    }

    pub fn location(&self, start: f64) -> Coordinate {
        // Behind a hurdle only a tail may be seen, and the centre could then recede for ever.
        let limits = [self.median - 10.0 * self.range(), self.median + 10.0 * self.range()];
        Coordinate::linear(start, self.spread.max(0.1 * self.sd), limits)
    }

    /// A width, which may fall below a step only where cells are coded exactly.
    pub fn scale(&self, start: f64) -> Coordinate {
        let least = self.step.size * if self.has_core() { 0.05 } else { 0.6 };
        Coordinate::positive(start, [least, 1e4 * self.range()])
    }

    /// An end of the support at which the density jumps: below the data for `side` −1, and above
    /// for 1. It touches the outermost cell, unless censoring or that cell's count says otherwise.
    pub fn edge(&self, side: f64) -> Coordinate {
        let (end, count) = if side < 0.0 { self.min } else { self.max };
        let Step { size, is_grid } = self.step;
        if is_grid && count >= WELL_FILLED {
            Coordinate::beyond(end, side, size / 2.0, [size / 1e3, self.far()])
        } else if self.is_censored {
            self.free_edge(side, self.spread / self.n)
        } else {
            Coordinate::fixed(end + if is_grid { side * size / 2.0 } else { 0.0 })
        }
    }

    /// An end of the support at which the density may vanish, or have a pole.
    pub fn free_edge(&self, side: f64, distance: f64) -> Coordinate {
        let end = if side < 0.0 { self.min.0 } else { self.max.0 };
        Coordinate::beyond(end, side, distance, [self.step.size / 2.0, self.far()])
    }

    /// An edge this far away might as well be absent.
    fn far(&self) -> f64 {
        100.0 * self.range()
    }
}

/// The first point at which the running weight reaches `weight`, or the middle of a level stretch.
pub(super) fn quantile(points: &[Weighted], weight: f64) -> f64 {
    let mut total = 0.0;
    for pair in points.windows(2) {
        total += pair[0].1;
        if total >= weight {
            return if total == weight { pair[0].0.midpoint(pair[1].0) } else { pair[0].0 };
        }
    }
    points[points.len() - 1].0
}

/// Runs of neighbours, each as its mean. The runs shorten towards the ends, which decide the tails.
pub(super) fn outline(points: &[Weighted]) -> Vec<Weighted> {
    let longest = points.len() / OUTLINE + 1;
    let (mut runs, mut done) = (Vec::with_capacity(2 * OUTLINE), 0);
    while done < points.len() {
        let len = (done.min(points.len() - done) / 3).clamp(1, longest);
        let (run, first) = (&points[done..done + len], points[done].0);
        let weight: f64 = run.iter().map(|point| point.1).sum();
        runs.push((
            first + run.iter().map(|(x, w)| (x - first) * (w / weight)).sum::<f64>(),
            weight,
        ));
        done += len;
    }
    runs
}
