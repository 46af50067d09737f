//! Running sums as a [`Forecaster`]. A plain loop carries the sums along and notes them at every
//! row. The figures are then found a vector of rows at a time.

use std::sync::Arc;

use crate::data::outputs::Outputs;
use crate::data::rows::{Chunk, Input};
use crate::data::score::{Parameter, Parameters, Score};
use crate::engine::model::Model;
use crate::engine::state::{self, COUNT, MISSING, MOST_COUNTED};
use crate::engine::{Forecaster, Pass};
use crate::error::{Error, Result};
use crate::family::Description;
use crate::math::lanes::{Kernel, Real, cursors};
use crate::method::options::Options;

/// The rows whose sums are noted before a kernel takes them. It is no power of two, since that
/// would make the columns collide in cache.
const BATCH: usize = 496;

/// The greatest log e-value so far. It follows the two counts, and the sums follow it.
const PEAK: usize = 2;
const SUMS: usize = 3;

/// The figures. Bounds have the first two, and a comparison all.
const NAMES: [&str; 4] = ["lower", "upper", "difference", "log_e"];

/// What `LEN` running sums, all zero at the start, say about a series.
pub(crate) trait Running<const LEN: usize>: Send + Sync + 'static {
    const IS_COMPARISON: bool = false;

    fn takes(&self, _: Input) -> bool {
        false
    }

    fn are_sums(&self, sums: &[f64; LEN]) -> bool;

    /// Adds a row whose outcome is finite. Returns false if an input of it is missing.
    fn learn(&self, sums: &mut [f64; LEN], chunk: &Chunk<'_>, row: usize) -> Result<bool>;

    /// The figures in the order of [`NAMES`]. Must be `#[inline(always)]`.
    fn figures<T: Real>(&self, sums: [T; LEN], wants_bounds: bool) -> [T; 4];

    /// Anything else to report at the end.
    fn details(&self, _sums: &[f64; LEN]) -> Parameters {
        Vec::new()
    }
}

struct Tracked<R, const LEN: usize> {
    about: Description,
    running: R,
}

pub(crate) fn tracked<const LEN: usize>(about: Description, running: impl Running<LEN>) -> Model {
    Model::of(Arc::new(Tracked { about, running }), Options::default())
}

fn sums_of<const LEN: usize>(state: &[f64]) -> [f64; LEN] {
    std::array::from_fn(|index| state[SUMS + index])
}

struct Figures<'a, R, const LEN: usize> {
    running: &'a R,
    /// All the rows of the first sum, then those of the second, and so on.
    noted: &'a [f64],
    wants_bounds: bool,
    figures: &'a mut [f64],
}

impl<R: Running<LEN>, const LEN: usize> Kernel for Figures<'_, R, LEN> {
    type Output = ();
    const REGISTERS: usize = 2;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) {
        let rows = self.noted.len() / LEN;
        for at in cursors(zero, 0..rows, rows) {
            let mut sums = [zero; LEN];
            for (index, sum) in sums.iter_mut().enumerate() {
                *sum = at.load(&self.noted[index * rows..]);
            }
            for (index, figure) in
                self.running.figures(sums, self.wants_bounds).into_iter().enumerate()
            {
                at.store(figure, &mut self.figures[index * rows..]);
            }
        }
    }
}

impl<R: Running<LEN>, const LEN: usize> Tracked<R, LEN> {
    fn feed_batch(
        &self,
        state: &mut [f64],
        chunk: &Chunk<'_>,
        pass: Pass<'_>,
        spare: &mut Vec<f64>,
    ) -> Result<()> {
        let (rows, mut sums, mut gaps) = (chunk.len, sums_of(state), Vec::new());
        spare.resize((LEN + NAMES.len()) * rows, 0.0);
        let (noted, figures) = spare.split_at_mut(LEN * rows);
        for (row, &x) in chunk.outcomes.iter().enumerate() {
            let learnt = match x {
                _ if x.is_finite() => self.running.learn(&mut sums, chunk, row),
                _ if x.is_nan() => Ok(false),
                _ => Err(Error::value(&[x], "is not finite".into(), false)),
            };
            if !learnt.map_err(|error| error.at_row(|_| row))? {
                gaps.push(row);
            }
            sums.iter().enumerate().for_each(|(index, &sum)| noted[index * rows + row] = sum);
        }
        if !state::is_finite(&sums) {
            return Err(Error::Range(self.about.name.into()));
        }
        state[SUMS..].copy_from_slice(&sums);
        state[COUNT] += (rows - gaps.len()) as f64;
        state[MISSING] += gaps.len() as f64;

        let mut outputs: Outputs<'_> = pass.outputs.unwrap_or_default();
        let columns = NAMES.map(|name| outputs.take(name));
        let wants_bounds = columns[0].is_some() || columns[1].is_some();
        if wants_bounds || R::IS_COMPARISON {
            pass.run.instructions.run(Figures {
                running: &self.running,
                noted,
                wants_bounds,
                figures,
            });
            state[PEAK] = figures[3 * rows..].iter().copied().fold(state[PEAK], f64::max);
        }
        for (column, figures) in columns.into_iter().zip(figures.chunks(rows)) {
            let Some(column) = column else { continue };
            column.copy_from_slice(figures);
            gaps.iter().for_each(|&row| column[row] = f64::NAN);
        }
        Ok(())
    }
}

impl<R: Running<LEN>, const LEN: usize> Forecaster for Tracked<R, LEN> {
    fn description(&self) -> &Description {
        &self.about
    }

    fn state_len(&self) -> usize {
        SUMS + LEN
    }

    fn is_state(&self, state: &[f64]) -> bool {
        let is_count = |count: &f64| (0.0..=MOST_COUNTED).contains(count) && count.fract() == 0.0;
        state::is_finite(state)
            && state[..PEAK].iter().all(is_count)
            && state[PEAK] >= 0.0
            && self.running.are_sums(&sums_of(state))
    }

    fn takes(&self, input: Input) -> bool {
        self.running.takes(input)
    }

    fn outputs(&self) -> &[&'static str] {
        if R::IS_COMPARISON { &NAMES } else { &NAMES[..2] }
    }

    fn rows(&self, state: &[f64]) -> u64 {
        state::rows(state)
    }

    fn is_ready(&self, _: &[f64]) -> bool {
        true
    }

    fn feed(&self, state: &mut [f64], pass: Pass<'_>) -> Result<()> {
        let mut spare = Vec::new();
        pass.in_chunks(BATCH, |chunk, pass| self.feed_batch(state, chunk, pass, &mut spare))
    }

    fn score(&self, state: &[f64]) -> Result<Score> {
        Ok(Score { n: state[COUNT] as u64, missing: state[MISSING] as u64, ..Score::default() })
    }

    fn parameters(&self, state: &[f64]) -> Parameters {
        let sums = sums_of(state);
        let figures = self.outputs().iter().copied().zip(self.running.figures(sums, true));
        let p_value = R::IS_COMPARISON.then(|| ("p_value", (-state[PEAK]).exp()));
        let named = figures.chain(p_value).map(|(name, value)| (name, Parameter::Number(value)));
        named.chain(self.running.details(&sums)).collect()
    }
}
