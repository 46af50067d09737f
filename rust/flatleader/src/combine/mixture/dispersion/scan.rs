//! Rows in blocks. Each is scored under every member on its own, the weights follow in order, and
//! then each row's loss is found from the weights before its block.

use super::awake;
use super::losses::add_forecast;
use super::mean::Mean;
use super::members::{Lags, Members, ZEROS, add};
use super::series::{charge, lags_of, learn, mean_of, two_part};
use super::stretch::Stretch;
use crate::data::run::{Run, each_in_parallel};
use crate::engine::state::{COUNT, WARMUP};
use crate::error::Result;
use crate::math::lanes::Instructions;

/// A block is a quarter of the rows before it, within these limits.
const BLOCK: [f64; 2] = [128.0, 32768.0];
/// Fewer rows than this are not worth a second thread.
const LEAST_SHARED: usize = 1 << 16;

/// Consecutive blocks of `rows`, each with the mean before it, and the mean after them all.
fn blocks(mut past: Mean, mut rows: &[f64]) -> (Vec<(Mean, &[f64])>, Mean) {
    let mut blocks = Vec::new();
    while !rows.is_empty() {
        let len = (past.count / 4.0).clamp(BLOCK[0], BLOCK[1]) as usize;
        let block;
        (block, rows) = rows.split_at(len.min(rows.len()));
        blocks.push((past, block));
        past = past.after(block);
    }
    (blocks, past)
}

fn shared<'a>(run: Run<'a>, rows: &[f64]) -> Run<'a> {
    if rows.len() < LEAST_SHARED { Run { threads: 1, ..run } } else { run }
}

/// Learns counts without scoring them.
pub(super) fn summarise(state: &mut [f64], rows: &[f64], run: Run<'_>) -> Result<()> {
    let (blocks, after) = blocks(mean_of(state), rows);
    let plain = |(past, rows)| Ok(Stretch::plain(past, rows, run.instructions).growth);
    for growth in each_in_parallel(shared(run, rows), blocks.into_iter(), plain)? {
        learn(state, after, &growth);
    }
    Ok(())
}

/// Writes the mixture's loss of each row, and returns the members' totals.
fn by_rows(mut lags: Lags, stretch: &Stretch<'_>, losses: &mut [f64], on: Instructions) -> Members {
    let (mut past, mut totals) = (stretch.past, ZEROS);
    for (&x, loss) in stretch.rows.iter().zip(losses) {
        let mut each = ZEROS;
        add_forecast(x, past, &mut each, on);
        add(&mut totals, &each);
        (*loss, past) = (lags.charge(&each, on), past.after(&[x]));
    }
    totals
}

/// Scores and learns counts that all lie after the warm-up.
fn predict(
    state: &mut [f64],
    rows: &[f64],
    mut losses: Option<&mut [f64]>,
    run: Run<'_>,
) -> Result<()> {
    let ((blocks, after), run) = (blocks(mean_of(state), rows), shared(run, rows));
    let on = run.instructions;
    let covered = each_in_parallel(run, blocks.into_iter(), |(past, rows)| {
        let mut stretches = Vec::new();
        Stretch::cover(past, rows, on, &mut stretches);
        Ok(stretches)
    })?;
    let mut later = Vec::new();
    for stretch @ Stretch { rows, past, growth, steady } in covered.iter().flatten() {
        let own = losses.as_mut().and_then(|all| all.split_off_mut(..rows.len()));
        let mut totals = ZEROS;
        match (steady, own) {
            (Some(steady), own) => {
                later.extend(own.map(|own| (stretch, steady, lags_of(state), own)));
                totals = steady.losses;
            }
            (None, Some(own)) => totals = by_rows(lags_of(state), stretch, own, on),
            (None, None) => {
                rows.iter().fold(*past, |past, &x| {
                    let mut each = ZEROS;
                    add_forecast(x, past, &mut each, on);
                    add(&mut totals, &each);
                    past.after(&[x])
                });
            }
        }
        charge(state, &totals, on);
        learn(state, after, growth);
    }
    each_in_parallel(run, later.into_iter(), |(stretch, steady, lags, losses)| {
        if !awake::forecast(stretch, steady, &lags, losses, on) {
            by_rows(lags, stretch, losses, on);
        }
        Ok(())
    })
    .map(drop)
}

/// Scores and learns counts, of which none is missing.
pub(super) fn score(
    state: &mut [f64],
    warmup: f64,
    rows: &[f64],
    mut losses: Option<&mut [f64]>,
    run: Run<'_>,
) -> Result<()> {
    let (early, rows) = rows.split_at(rows.len().min((warmup - state[COUNT]) as usize));
    if !early.is_empty() {
        summarise(state, early, run)?;
        state[WARMUP] += early.len() as f64;
        if state[COUNT] >= warmup {
            charge(state, &two_part(state), run.instructions);
        }
        let unpredicted = losses.as_mut().and_then(|all| all.split_off_mut(..early.len()));
        unpredicted.unwrap_or_default().fill(f64::NAN);
    }
    if rows.is_empty() { Ok(()) } else { predict(state, rows, losses, run) }
}

/// Scores and learns one count after the warm-up.
pub(super) fn step(state: &mut [f64], x: f64, on: Instructions) -> f64 {
    let (past, mut losses) = (mean_of(state), ZEROS);
    add_forecast(x, past, &mut losses, on);
    learn(state, past.after(&[x]), &Stretch::plain(past, &[x], on).growth);
    charge(state, &losses, on)
}
