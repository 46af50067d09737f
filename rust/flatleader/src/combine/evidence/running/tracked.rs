//! Running sums as a [`Forecaster`]. A plain loop carries the sums along and notes them at every
//! row. The figures are then found a vector of rows at a time, while
//! another thread carries on.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use crate::data::outputs::Outputs;
use crate::data::rows::{Chunk, Input};
use crate::data::run::{Run, each_in_parallel};
use crate::data::score::{Parameter, Parameters, Score};
use crate::engine::model::Model;
use crate::engine::state::{self, COUNT, MISSING, MOST_COUNTED};
use crate::engine::{Forecaster, Pass};
use crate::error::{Error, Result};
use crate::family::Description;
use crate::math::lanes::{Instructions, Kernel, Real, cursors};
use crate::method::options::Options;

/// The rows whose sums are noted before a kernel takes them. It is no power of two, since that
/// would make the columns collide in cache.
const BATCH: usize = 4064;
/// The rows that are read at once. Fewer than an eighth of that are not worth a second thread.
const CHUNK: usize = 128 * BATCH;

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

    /// Writes the sums after each of these rows, column by column, if there is a quicker way for them
    /// than [`learn`](Self::learn). None of the rows is then missing.
    fn note(
        &self,
        _sums: &[f64; LEN],
        _: &Chunk<'_>,
        _rows: Range<usize>,
        _noted: &mut [f64],
        _: Instructions,
    ) -> bool {
        false
    }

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

struct Figures<'a, 'b, R, const LEN: usize> {
    running: &'a R,
    /// All the rows of the first sum, then those of the second, and so on.
    noted: &'a [f64],
    columns: &'a mut [Option<&'b mut [f64]>; 4],
}

impl<R: Running<LEN>, const LEN: usize> Kernel for Figures<'_, '_, R, LEN> {
    /// The greatest log e-value.
    type Output = f64;
    const REGISTERS: usize = 4;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) -> f64 {
        let (rows, mut peak) = (self.noted.len() / LEN, zero);
        let wants_bounds = self.columns[0].is_some() || self.columns[1].is_some();
        for at in cursors(zero, 0..rows, rows) {
            let mut sums = [zero; LEN];
            for (index, sum) in sums.iter_mut().enumerate() {
                *sum = at.load(&self.noted[index * rows..]);
            }
            let figures = self.running.figures(sums, wants_bounds);
            peak = peak.at_least(figures[3]);
            for (column, figure) in self.columns.iter_mut().zip(figures) {
                if let Some(column) = column {
                    at.store(figure, column);
                }
            }
        }
        peak.greatest()
    }
}

impl<R: Running<LEN>, const LEN: usize> Tracked<R, LEN> {
    /// Learns some rows of a chunk, and notes the sums after each. Returns those that are missing.
    fn note(
        &self,
        state: &mut [f64],
        chunk: &Chunk<'_>,
        rows: Range<usize>,
        noted: &mut Vec<f64>,
        on: Instructions,
    ) -> Result<Vec<usize>> {
        let (len, before) = (rows.len(), sums_of(state));
        noted.resize(LEN * len, 0.0);
        let is_quick = self.running.note(&before, chunk, rows.clone(), noted, on);
        let gaps = if is_quick { Vec::new() } else { self.note_each(before, chunk, rows, noted)? };
        state[SUMS..].iter_mut().zip(noted.chunks(len)).for_each(|(sum, own)| *sum = own[len - 1]);
        state[COUNT] += (len - gaps.len()) as f64;
        state[MISSING] += gaps.len() as f64;
        if state::is_finite(state) { Ok(gaps) } else { Err(Error::Range(self.about.name.into())) }
    }

    fn note_each(
        &self,
        mut sums: [f64; LEN],
        chunk: &Chunk<'_>,
        rows: Range<usize>,
        noted: &mut [f64],
    ) -> Result<Vec<usize>> {
        let (len, mut gaps) = (rows.len(), Vec::new());
        let mut each = noted.chunks_exact_mut(len);
        let mut columns: [_; LEN] = std::array::from_fn(|_| each.next().unwrap_or_default());
        assert!(columns.iter().all(|column| column.len() == len));
        for (place, &x) in (0..len).zip(&chunk.outcomes[rows.clone()]) {
            let row = rows.start + place;
            let learnt = match x {
                _ if x.is_finite() => self.running.learn(&mut sums, chunk, row),
                _ if x.is_nan() => Ok(false),
                _ => Err(Error::value(&[x], "is not finite".into(), false)),
            };
            if !learnt.map_err(|error| error.at_row(|_| row))? {
                gaps.push(place);
            }
            columns.iter_mut().zip(&sums).for_each(|(column, &sum)| column[place] = sum);
        }
        Ok(gaps)
    }

    fn feed_chunk(
        &self,
        state: &mut [f64],
        chunk: &Chunk<'_>,
        pass: Pass<'_>,
        spare: &Mutex<Vec<Vec<f64>>>,
    ) -> Result<()> {
        let (mut outputs, run): (Outputs<'_>, _) = (pass.outputs.unwrap_or_default(), pass.run);
        let mut all = NAMES.map(|name| outputs.take(name));
        // Fresh memory for each batch would cost a page fault for every fifty rows.
        let spare = || spare.lock().unwrap_or_else(PoisonError::into_inner);
        let batches = (0..chunk.len).step_by(BATCH).map(|first| {
            let rows = first..chunk.len.min(first + BATCH);
            let columns = all.each_mut().map(|all| all.as_mut()?.split_off_mut(..rows.len()));
            let mut noted = spare().pop().unwrap_or_default();
            (self.note(state, chunk, rows, &mut noted, run.instructions), noted, columns)
        });
        let threads = if chunk.len < CHUNK / 8 { 1 } else { run.threads };
        let peaks =
            each_in_parallel(Run { threads, ..run }, batches, |(gaps, noted, mut columns)| {
                let (gaps, running) = (gaps?, &self.running);
                if !R::IS_COMPARISON && columns.iter().all(Option::is_none) {
                    return Ok(0.0);
                }
                let peak =
                    run.instructions.run(Figures { running, noted: &noted, columns: &mut columns });
                for column in columns.into_iter().flatten() {
                    gaps.iter().for_each(|&row| column[row] = f64::NAN);
                }
                spare().push(noted);
                Ok(peak)
            })?;
        state[PEAK] = peaks.into_iter().fold(state[PEAK], f64::max);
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
        let spare = Mutex::default();
        pass.in_chunks(CHUNK, |chunk, pass| self.feed_chunk(state, chunk, pass, &spare))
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
