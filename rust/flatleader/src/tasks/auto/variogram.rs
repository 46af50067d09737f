//! How far a series has really moved over 4, 16, 64, 256 and 1,024 rows.
//!
//! The members are weighed by the next row, so where a series wanders for hours and returns over
//! days, their responses overstate the error far ahead. But no forecast need err by more than "no
//! change" has, and that bounds its variance.

use bytemuck::{Pod, Zeroable};

const LAGS: usize = 5;
/// The moves that a lag needs before it counts.
const LEAST_MOVES: f64 = 8.0;
/// How much of the sums lasts a move.
const KEEP: f64 = 0.99;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Lag {
    /// The value, and the summed errors, where the present move began.
    start: [f64; 2],
    /// Discounted sums over the moves: of 1, of their sizes, and of the mean errors within them.
    moves: f64,
    sizes: f64,
    errors: f64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Variogram {
    rows: f64,
    /// The sum of the sizes of the errors one row ahead, since the longest move began.
    errors: f64,
    lags: [Lag; LAGS],
}

fn rows_in(lag: usize) -> f64 {
    f64::from(4 << (2 * lag))
}

impl Variogram {
    /// Learns a value and the error of its forecast, both without the seasons.
    #[inline]
    pub fn learn(&mut self, value: f64, error: f64) {
        let rows = self.rows as u64;
        (self.rows, self.errors) = (self.rows + 1.0, self.errors + error.abs());
        let ended = (rows.trailing_zeros() as usize / 2).min(LAGS);
        for (index, lag) in self.lags[..ended].iter_mut().enumerate() {
            if rows > 0 {
                lag.moves = KEEP * lag.moves + 1.0;
                lag.sizes = KEEP * lag.sizes + (value - lag.start[0]).abs();
                lag.errors = KEEP * lag.errors + (self.errors - lag.start[1]) / rows_in(index);
            }
            lag.start = [value, if ended == LAGS { 0.0 } else { self.errors }];
        }
        if ended == LAGS {
            self.errors = 0.0;
        }
    }

    /// The greatest variance so many rows ahead, in units of the next row's.
    pub fn greatest_inflation(&self, steps: f64) -> f64 {
        let known = self.lags.iter().take_while(|lag| lag.moves >= LEAST_MOVES && lag.errors > 0.0);
        let mut below = None::<[f64; 2]>;
        for (index, lag) in known.enumerate() {
            // Half a standard error is added, since the moves may have been small by chance.
            let ratio = lag.sizes / lag.errors * (1.0 + 0.4 / lag.moves.sqrt());
            let (rows, own) = (rows_in(index), ratio.powi(2).max(1.0));
            if steps <= rows {
                let between = |[from, earlier]: [f64; 2]| {
                    earlier + (own - earlier) * (steps - from) / (rows - from)
                };
                return below.map_or(own, between);
            }
            below = Some([rows, own]);
        }
        // Past the longest lag that is known, it may follow a trend.
        below.map_or(f64::INFINITY, |[rows, own]| own * (steps / rows).powi(2))
    }
}
