//! One member of a family, and its loss on many points at once.

use crate::math::lanes::{Instructions, Kernel, MAX_LANES, Real};
use crate::math::log_space::{log_add, log_complement};
use crate::math::tails::Tails;

/// The mathematics of one distribution.
pub(super) trait Density: Copy + Send + Sync + 'static {
    /// Whether it is a probability mass on whole numbers. It must be smooth between them too.
    const IS_MASS: bool = false;

    /// The log density within the range. Must be `#[inline(always)]`.
    fn log_density<T: Real>(&self, x: T) -> T;

    /// log P(X ≤ x) and log P(X > x), within the range and below its upper end.
    fn tails(&self, x: f64) -> Tails;

    /// The ends of the support.
    fn range(&self) -> [f64; 2] {
        [f64::NEG_INFINITY, f64::INFINITY]
    }

    /// The mean: ∞ where a tail is too heavy, and NaN where both are.
    fn mean(&self) -> f64;
}

/// Weighted points, in rising order if they are for a loss, and padded to whole vectors.
#[derive(Clone, Debug, Default)]
pub(super) struct Points {
    x: Vec<f64>,
    weights: Vec<f64>,
    len: usize,
}

impl Points {
    pub fn new(points: &[(f64, f64)]) -> Self {
        let padding = points.last().map(|&(x, _)| (x, 0.0)).into_iter().cycle();
        let padded = points.iter().copied().chain(padding);
        let (x, weights) = padded.take(points.len().next_multiple_of(MAX_LANES)).unzip();
        Self { x, weights, len: points.len() }
    }
}

/// A [`Density`] with its type erased, which takes any argument.
trait Erased: Send + Sync {
    fn loss(&self, points: &Points, shift: f64, instructions: Instructions) -> f64;
    fn log_densities(&self, points: &Points, shift: f64, logs: &mut [f64], on: Instructions);
    fn log_density(&self, x: f64) -> f64;
    fn tails(&self, x: f64) -> Tails;
    fn range(&self) -> [f64; 2];
    fn mean(&self) -> f64;
}

impl<D: Density> Erased for D {
    fn loss(&self, points: &Points, shift: f64, instructions: Instructions) -> f64 {
        let (Some(first), Some(last)) = (points.x.first(), points.x.last()) else { return 0.0 };
        let [low, high] = Density::range(self);
        if low <= first - shift && last - shift <= high {
            instructions.run(Loss { density: *self, points, shift, logs: None })
        } else {
            f64::INFINITY
        }
    }

    fn log_densities(&self, points: &Points, shift: f64, logs: &mut [f64], on: Instructions) {
        on.run(Loss { density: *self, points, shift, logs: Some(logs) });
    }

    fn log_density(&self, x: f64) -> f64 {
        let [low, high] = Density::range(self);
        if x < low || x > high || x.is_infinite() || (D::IS_MASS && x.fract() != 0.0) {
            return f64::NEG_INFINITY;
        }
        // NaN comes from a term that overflows where the density has long underflowed.
        Density::log_density(self, x).max(f64::NEG_INFINITY)
    }

    fn tails(&self, x: f64) -> Tails {
        let ([low, high], x) = (Density::range(self), if D::IS_MASS { x.floor() } else { x });
        if x >= high || x < low || (x == low && !D::IS_MASS) {
            Tails::from_far(x >= high, f64::NEG_INFINITY)
        } else if x == low {
            let lower = Density::log_density(self, x).min(0.0);
            Tails { lower, upper: log_complement(lower) }
        } else {
            Density::tails(self, x)
        }
    }

    fn range(&self) -> [f64; 2] {
        Density::range(self)
    }

    fn mean(&self) -> f64 {
        Density::mean(self)
    }
}

struct Loss<'a, D> {
    density: D,
    points: &'a Points,
    shift: f64,
    /// Where each point's log density goes, if it is wanted.
    logs: Option<&'a mut [f64]>,
}

impl<D: Density> Kernel for Loss<'_, D> {
    type Output = f64;
    const REGISTERS: usize = if D::IS_MASS { 1 } else { 2 };

    #[inline(always)]
    fn run<T: Real>(mut self, zero: T) -> f64 {
        let (Points { x, weights, len }, mut total) = (self.points, zero);
        for start in (0..*len).step_by(T::LANES) {
            let log_density = self.density.log_density(zero.load(&x[start..]) - self.shift);
            total = log_density.fma(zero.load(&weights[start..]), total);
            if let Some(logs) = &mut self.logs {
                log_density.store(&mut logs[start..]);
            }
        }
        -total.total()
    }
}

/// A distribution, moved up by `shift`.
pub(super) struct Member {
    density: Box<dyn Erased>,
    pub shift: f64,
}

impl Member {
    pub fn new(density: impl Density) -> Self {
        Self { density: Box::new(density), shift: 0.0 }
    }

    pub fn loss(&self, points: &Points, instructions: Instructions) -> f64 {
        self.density.loss(points, self.shift, instructions)
    }

    /// Writes the log density at each point. Outside the range it means nothing.
    pub fn log_densities(&self, points: &Points, logs: &mut [f64], instructions: Instructions) {
        self.density.log_densities(points, self.shift, logs, instructions);
    }

    pub fn log_density(&self, x: f64) -> f64 {
        self.density.log_density(x - self.shift)
    }

    /// log P(X ≤ x) and log P(X > x).
    pub fn tails(&self, x: f64) -> Tails {
        self.density.tails(x - self.shift)
    }

    pub fn range(&self) -> [f64; 2] {
        self.density.range().map(|end| end + self.shift)
    }

    pub fn mean(&self) -> f64 {
        self.density.mean() + self.shift
    }

    /// log P(low < X ≤ high), given the tails at both. If the ends cross, it is what lies outside.
    pub fn log_between(&self, [low, high]: [f64; 2], [from, to]: [Tails; 2]) -> f64 {
        if low > high {
            return log_add(from.upper, to.lower);
        }
        let (whole, past) =
            if to.lower < from.upper { (to.lower, from.lower) } else { (from.upper, to.upper) };
        if whole == f64::NEG_INFINITY {
            return whole;
        }
        // So narrow a difference has few digits, and the density is as good as level across it.
        if whole - past < 1e-6 && (high - low).is_finite() {
            let level = self.log_density(low.midpoint(high)) + (high - low).ln();
            if level.is_finite() && level < whole - 10.0 {
                return level;
            }
        }
        whole + log_complement((past - whole).min(0.0))
    }

    /// log P(low < X ≤ high).
    pub fn log_within(&self, ends: [f64; 2]) -> f64 {
        self.log_between(ends, ends.map(|end| self.tails(end)))
    }
}
