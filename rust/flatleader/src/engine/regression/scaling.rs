//! Each column's origin and unit, taken from the data so that no choice of units changes a loss.

/// The floats for one column.
pub(super) const LEN: usize = 3;
/// The column's first value.
const ORIGIN: usize = 0;
/// A power of two near one over its first deviation from that, or zero while it is constant.
const PER_UNIT: usize = 1;
/// Its greatest deviation, in that unit.
const LARGEST: usize = 2;

/// What the earlier columns leave of a column is rounding, if it is below this share of the
/// column's deviations, or below a few units in the last place of its values.
const COLLINEAR: f64 = 1e-11;
const LAST_PLACES: f64 = 1e-15;

/// The scales of some columns, in a flat run of floats.
#[derive(Clone, Copy)]
pub(super) struct Scaling<S>(pub S);

impl<S: AsRef<[f64]>> Scaling<S> {
    #[inline]
    fn columns(&self) -> &[[f64; LEN]] {
        self.0.as_ref().as_chunks().0
    }

    /// The origin of a column, and the factor for its deviations.
    #[inline]
    pub fn of(&self, column: usize) -> (f64, f64) {
        (self.columns()[column][ORIGIN], self.columns()[column][PER_UNIT])
    }

    /// How many of the columns have taken two values.
    pub fn varied(&self) -> usize {
        self.columns().iter().filter(|column| column[PER_UNIT] > 0.0).count()
    }

    /// Scales values that have been [measured](Self::measure).
    #[inline]
    pub fn apply(&self, values: &[f64], scaled: &mut [f64]) {
        for ((scaled, value), column) in scaled.iter_mut().zip(values).zip(self.columns()) {
            *scaled = (value - column[ORIGIN]) * column[PER_UNIT];
        }
    }

    /// The square below which a pivot is rounding, in a factor whose first column is the intercept.
    #[inline]
    pub fn floor(&self, pivot: usize) -> f64 {
        let Some(column) = self.columns().get(pivot.wrapping_sub(1)) else { return 0.0 };
        let values = LAST_PLACES * (column[ORIGIN] * column[PER_UNIT]).abs();
        (COLLINEAR * column[LARGEST].max(1e-3) + values).powi(2)
    }

    pub fn is_valid(&self) -> bool {
        self.columns().iter().all(|column| column[PER_UNIT] >= 0.0 && column[LARGEST] >= 0.0)
    }
}

impl<'a> Scaling<&'a mut [f64]> {
    /// Notes the deviations of a row, and scales them.
    #[inline]
    pub fn measure(self, values: &'a [f64]) -> impl Iterator<Item = f64> {
        let columns = values.iter().zip(self.0.as_chunks_mut().0);
        columns.map(|(value, column)| note(column, value - column[ORIGIN]))
    }

    fn columns_mut(&mut self) -> &mut [[f64; LEN]] {
        self.0.as_chunks_mut().0
    }

    /// Takes the origins from the first row.
    pub fn begin(&mut self, values: &[f64]) {
        self.columns_mut().iter_mut().zip(values).for_each(|(column, &x)| column[ORIGIN] = x);
    }

    /// Notes the deviations that `later` has seen.
    pub fn merge(&mut self, later: Scaling<&[f64]>) {
        for (column, other) in self.columns_mut().iter_mut().zip(later.columns()) {
            let reach = if other[PER_UNIT] > 0.0 { other[LARGEST] / other[PER_UNIT] } else { 0.0 };
            note(column, (other[ORIGIN] - column[ORIGIN]).abs() + reach);
        }
    }

    /// Lets old deviations fade as their weights are multiplied by `factor`.
    pub fn discount(&mut self, factor: f64) {
        let root = factor.sqrt();
        for column in self.columns_mut() {
            column[LARGEST] = (column[LARGEST] * root).max(1e-3);
        }
    }
}

#[inline]
fn note(column: &mut [f64; LEN], deviation: f64) -> f64 {
    if column[PER_UNIT] == 0.0 && deviation != 0.0 {
        column[PER_UNIT] = libm::scalbn(1.0, -libm::ilogb(deviation).clamp(-1000, 1000));
    }
    let scaled = deviation * column[PER_UNIT];
    if scaled.abs() > column[LARGEST] {
        column[LARGEST] = scaled.abs();
    }
    scaled
}
