//! Least squares a row at a time, by Gentleman's rotations without square roots (1973).
//!
//! The weighted sum of the rows' outer products is held as Uᵀ·D·U, where U is upper triangular
//! with ones on its diagonal. That keeps the digits which the normal equations lose. The last
//! column is the response, so its pivot is the residual sum of squares.

mod rotations;

pub use rotations::len;
use rotations::{add, predict};

/// A triangular factor in a flat run of floats, all zero before the first row. Row i holds its
/// pivot dᵢ and then the entries of U to the right of the diagonal.
#[derive(Clone, Copy)]
pub struct Triangular<S> {
    entries: S,
    columns: usize,
}

impl<S: AsRef<[f64]>> Triangular<S> {
    /// A view of the first [`len`]`(columns)` of these floats.
    pub fn new(entries: S, columns: usize) -> Self {
        Self { entries, columns }
    }

    /// Pivot `i`, and the rest of that row of U.
    #[inline(always)]
    pub fn row(&self, i: usize) -> (f64, &[f64]) {
        let row = &self.entries.as_ref()[rotations::span(self.columns, i)];
        (row[0], &row[1..])
    }

    /// The pivots of the predictors. A zero marks a column that the earlier ones explain.
    pub fn pivots(&self) -> impl DoubleEndedIterator<Item = f64> {
        (0..self.columns - 1).map(|i| self.row(i).0)
    }

    /// The residual sum of squares.
    pub fn residual_squares(&self) -> f64 {
        self.row(self.columns - 1).0
    }

    /// Leaves the residual of `row` in its last place, and returns its leverage xᵀA⁻¹x. That is
    /// infinite if [`add`](Self::add) with the same `floor` would open a pivot for it.
    #[inline]
    pub fn predict(&self, row: &mut [f64], floor: impl Fn(usize) -> f64) -> f64 {
        predict(self.entries.as_ref(), self.columns, row, &floor)
    }

    /// The least-squares coefficients, with zero for a column that the earlier ones explain.
    pub fn coefficients(&self) -> Vec<f64> {
        let last = self.columns - 1;
        self.back_substitute((0..last).map(|i| self.row(i).1[last - 1 - i]).collect())
    }

    /// A⁻¹·`vector`, where A is the sum of the predictors' outer products.
    pub fn solve(&self, mut vector: Vec<f64>) -> Vec<f64> {
        self.predict(&mut vector, |_| f64::INFINITY);
        for (value, pivot) in vector.iter_mut().zip(self.pivots()) {
            *value = if pivot > 0.0 { *value / pivot } else { 0.0 };
        }
        self.back_substitute(vector)
    }

    /// `vector`ᵀ·A·`vector`.
    pub fn square(&self, vector: &[f64]) -> f64 {
        let term = |i: usize| {
            let (pivot, above) = self.row(i);
            pivot * (vector[i] + dot(above, &vector[i + 1..])).powi(2)
        };
        (0..self.columns - 1).map(term).sum()
    }

    fn back_substitute(&self, mut vector: Vec<f64>) -> Vec<f64> {
        for i in (0..vector.len()).rev() {
            vector[i] -= dot(self.row(i).1, &vector[i + 1..]);
        }
        vector
    }
}

impl Triangular<&mut [f64]> {
    /// Pivot `i` followed by the rest of that row of U.
    #[inline(always)]
    pub fn row_mut(&mut self, i: usize) -> &mut [f64] {
        &mut self.entries[rotations::span(self.columns, i)]
    }

    /// Adds `row`, which it overwrites, with this weight. A zero pivot opens only for a square
    /// above its `floor`: less than that is the rounding of collinear columns.
    #[inline]
    pub fn add(&mut self, row: &mut [f64], weight: f64, floor: impl Fn(usize) -> f64) {
        self.add_pulling(row, weight, 0.0, floor);
    }

    /// As [`add`](Self::add), with the response greater by `pull`/`weight`. The weight may be zero.
    #[inline]
    pub fn add_pulling(
        &mut self,
        row: &mut [f64],
        weight: f64,
        pull: f64,
        floor: impl Fn(usize) -> f64,
    ) {
        add(self.entries, self.columns, row, [weight, pull], &floor);
    }

    /// Takes over a factor of fewer columns, which lie at `places` here. The rest were all zero.
    pub fn spread(&mut self, narrow: Triangular<&[f64]>, places: &[usize]) {
        for (i, &place) in places.iter().enumerate() {
            let ((pivot, above), row) = (narrow.row(i), self.row_mut(place));
            row[0] = pivot;
            places[i + 1..].iter().zip(above).for_each(|(later, &u)| row[later - place] = u);
        }
    }

    /// Multiplies every weight by `factor`, and closes each pivot that falls to its `floor`.
    pub fn discount(&mut self, factor: f64, floor: impl Fn(usize) -> f64) {
        for i in 0..self.columns {
            let row = self.row_mut(i);
            row[0] *= factor;
            if row[0] <= floor(i) {
                row.fill(0.0);
            }
        }
    }
}

/// The inner product, over the length of the shorter.
#[inline]
pub fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}
