//! Minimises a loss in a few bounded dimensions, by Newton's method on finite differences.

/// The most dimensions.
pub(super) const MOST: usize = 6;
pub(super) type Vector = [f64; MOST];
type Matrix = [Vector; MOST];

const MOST_ITERATIONS: usize = 150;
/// A step that promises fewer nats than this is the last.
const TOLERANCE: f64 = 1e-4;
/// Differences are taken over a step that raises the loss by about this many nats: far above
/// rounding, and a small part of a standard error.
const RISE: f64 = 1e-3;
const WIDEST_DIFFERENCE: f64 = 0.02;
const LONGEST_STEP: f64 = 2.5;

/// A search in progress. The loss is in nats, and infinite where the parameters are impossible.
pub(super) struct Search<'a> {
    loss: &'a dyn Fn(&Vector) -> f64,
    bounds: &'a [[f64; 2]],
    pub at: Vector,
    pub value: f64,
    differences: Vector,
}

/// The loss near a point, in the dimensions that are free to move, each in units of its difference.
struct Quadratic {
    free: Vec<usize>,
    slope: Vector,
    bend: Matrix,
}

impl<'a> Search<'a> {
    /// A search from zero, on a loss that sums about `n` terms.
    pub fn new(loss: &'a dyn Fn(&Vector) -> f64, bounds: &'a [[f64; 2]], n: f64) -> Self {
        let differences = [(RISE / n).sqrt().min(WIDEST_DIFFERENCE); MOST];
        Self { loss, bounds, at: [0.0; MOST], value: loss(&[0.0; MOST]), differences }
    }

    /// Goes to a minimum, and says whether it got there.
    pub fn run(&mut self) -> bool {
        for _ in 0..MOST_ITERATIONS {
            let (quadratic, before) = (self.quadratic(), self.value);
            let (step, is_convex) = quadratic.step();
            let promised = -0.5 * dot(&step, &quadratic.slope);
            let tolerance = TOLERANCE.max(1e-13 * before.abs());
            if is_convex && promised < tolerance {
                self.try_step(&quadratic, &step, 1.0);
                return true;
            }
            self.follow(&quadratic, &step, promised);
            if before - self.value < tolerance {
                // At a corner of the loss, the other dimensions may still have some way to go.
                for index in 0..quadratic.free.len() {
                    let (slope, mut alone) = (quadratic.slope[index], [0.0; MOST]);
                    alone[index] = -slope / quadratic.bend[index][index].abs().max(1e-9);
                    if -0.5 * slope * alone[index] > tolerance {
                        self.follow(&quadratic, &alone, -0.5 * slope * alone[index]);
                    }
                }
                if before - self.value < tolerance {
                    return true;
                }
            }
        }
        false
    }

    /// Columns whose outer products add up to the inverse of the Hessian, if it is positive.
    pub fn deviations(&mut self) -> Option<Vec<Vector>> {
        self.quadratic(); // This settles the differences.
        let quadratic = self.quadratic();
        let (factor, len) = (quadratic.cholesky(0.0)?, quadratic.free.len());
        let column = |index: usize| {
            let unit = std::array::from_fn(|other| f64::from(other == index));
            self.displacement(&quadratic, &back_substitute(&factor, unit, len))
        };
        Some((0..len).map(column).collect())
    }

    fn displacement(&self, quadratic: &Quadratic, step: &Vector) -> Vector {
        let mut moved = [0.0; MOST];
        for (&dimension, step) in quadratic.free.iter().zip(step) {
            moved[dimension] = step * self.differences[dimension];
        }
        moved
    }

    /// Moves by `step` times `length`, if that lowers the loss.
    fn try_step(&mut self, quadratic: &Quadratic, step: &Vector, length: f64) -> bool {
        let (moved, mut to) = (self.displacement(quadratic, step), self.at);
        for ((to, moved), [low, high]) in to.iter_mut().zip(moved).zip(self.bounds) {
            *to = (*to + length * moved).max(*low).min(*high);
        }
        let value = if to == self.at { self.value } else { (self.loss)(&to) };
        let is_better = value < self.value;
        if is_better {
            (self.at, self.value) = (to, value);
        }
        is_better
    }

    /// Shortens the step until it gains, or goes on while it gains more than it `promised`.
    fn follow(&mut self, quadratic: &Quadratic, step: &Vector, promised: f64) {
        let reach = self.displacement(quadratic, step).iter().fold(0.0, |a: f64, b| a.max(b.abs()));
        let (mut length, before) = ((LONGEST_STEP / reach).min(1.0), self.value);
        if self.try_step(quadratic, step, length) {
            while before - self.value > 1.1 * promised * length.min(1.0)
                && length * reach <= 2.0 * LONGEST_STEP
                && self.try_step(quadratic, step, length)
            {
                length *= 2.0;
            }
            return;
        }
        for _ in 0..10 {
            length /= 3.0;
            if self.try_step(quadratic, step, length) {
                return;
            }
        }
    }

    fn quadratic(&mut self) -> Quadratic {
        let mut found =
            Quadratic { free: Vec::new(), slope: [0.0; MOST], bend: [[0.0; MOST]; MOST] };
        for (dimension, &[low, high]) in self.bounds.iter().enumerate() {
            let Some((slope, bend)) = (low < high).then(|| self.along(dimension)).flatten() else {
                continue;
            };
            // Within a difference of a bound is on it, or the other dimensions would creep there.
            let (at, near) = (self.at[dimension], self.differences[dimension]);
            if (slope > 0.0 && at <= low + near) || (slope < 0.0 && at >= high - near) {
                continue;
            }
            let index = found.free.len();
            (found.slope[index], found.bend[index][index]) = (slope, bend);
            for (other, &earlier) in found.free.iter().enumerate() {
                let both = [1.0, -1.0].map(|side| self.rise(&[dimension, earlier], side));
                let cross = (both[0] + both[1] - bend - found.bend[other][other]) / 2.0;
                found.bend[index][other] = if cross.is_finite() { cross } else { 0.0 };
            }
            found.free.push(dimension);
        }
        found
    }

    /// The first and second differences in one dimension, over a step that suits its curvature.
    fn along(&mut self, dimension: usize) -> Option<(f64, f64)> {
        let aim = RISE.max(1e-11 * self.value.abs());
        for attempt in 0..12 {
            let [up, down] = [1.0, -1.0].map(|side| self.rise(&[dimension], side));
            let (size, difference) = ((up + down).abs(), &mut self.differences[dimension]);
            let is_too_fine = size < aim / 1e3 && *difference < WIDEST_DIFFERENCE && attempt < 2;
            if !size.is_finite() {
                *difference /= 8.0;
            } else if (size > 30.0 * aim && attempt < 11) || is_too_fine {
                let factor = (aim / size).sqrt().clamp(1e-3, 1e2);
                *difference = (*difference * factor).min(WIDEST_DIFFERENCE);
            } else {
                return Some(((up - down) / 2.0, up + down));
            }
        }
        None
    }

    fn rise(&self, dimensions: &[usize], side: f64) -> f64 {
        let mut at = self.at;
        dimensions.iter().for_each(|&one| at[one] += side * self.differences[one]);
        (self.loss)(&at) - self.value
    }
}

impl Quadratic {
    /// Newton's step, damped if need be, and whether it needed none.
    fn step(&self) -> (Vector, bool) {
        let len = self.free.len();
        for damping in [0.0, 1e-4, 1e-3, 0.01, 0.1, 0.5, 1.5, 2.5, 10.0, 1e3, 1e6] {
            let Some(factor) = self.cholesky(damping) else { continue };
            let mut step = [0.0; MOST];
            for row in 0..len {
                step[row] = (-self.slope[row] - dot(&factor[row], &step)) / factor[row][row];
            }
            return (back_substitute(&factor, step, len), damping == 0.0);
        }
        ([0.0; MOST], false)
    }

    fn cholesky(&self, damping: f64) -> Option<Matrix> {
        let mut factor = [[0.0; MOST]; MOST];
        for row in 0..self.free.len() {
            for column in 0..row {
                let known = dot(&factor[row], &factor[column]);
                factor[row][column] = (self.bend[row][column] - known) / factor[column][column];
            }
            let own = self.bend[row][row];
            let pivot = own + damping * own.abs().max(1e-9) - dot(&factor[row], &factor[row]);
            factor[row][row] = (pivot > 0.0).then(|| pivot.sqrt())?;
        }
        Some(factor)
    }
}

/// Solves Lᵀ·x = `vector`.
fn back_substitute(factor: &Matrix, mut vector: Vector, len: usize) -> Vector {
    for row in (0..len).rev() {
        let known: f64 = (row + 1..len).map(|later| factor[later][row] * vector[later]).sum();
        vector[row] = (vector[row] - known) / factor[row][row];
    }
    vector
}

fn dot(a: &Vector, b: &Vector) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
