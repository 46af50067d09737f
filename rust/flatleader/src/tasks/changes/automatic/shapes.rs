//! Picks the model of a segment: counts, lines with noise, or the outline of a series that wanders.

use super::alternate::{Adaptive, EFFECTIVE_ROWS, alternate};
use super::counts::Counts;
use super::lines::{Fit, Lines};
use super::moments::{Moments, Points};
use super::outliers::{RUN, usual_step};
use crate::data::run::Run;
use crate::error::Result;
use crate::tasks::changes::search::Dated;
use crate::tasks::changes::search::Search;
use crate::tasks::changes::search::{Cost, penalty, spans};

/// In a series that wanders, detail under this share of the variance earns nothing.
const DETAIL: f64 = 0.02;
/// The nats that a turn costs beyond its row, since any slow noise has turns of its own.
const TURN: f64 = 2.0;
/// So many equal values are a level rather than a coincidence.
const LONG_RUN: usize = 16;
/// A step of this many standard deviations of the noise is a jump.
const JUMP: f64 = 6.0;

/// The changes, and for each segment whether it has a slope.
pub(super) struct Found {
    pub changes: Vec<Dated>,
    pub sloped: Vec<bool>,
    pub wanders: bool,
}

/// Finds the changes of values that run from 0 to 1, and have had outliers and seasons taken out.
/// `counts` is their model, if they are counts.
pub(super) fn find(
    points: Points<'_>,
    counts: Option<Counts<'_>>,
    season: usize,
    run: Run<'_>,
) -> Result<Found> {
    let rows = points.values.len();
    if let Some(counts) = counts {
        let (changes, counts) = alternate(counts, run)?;
        let changes = date(counts, &changes, run)?;
        let sloped =
            spans(&changes, rows).map(|own| counts.fit(&counts.summarise(own)).slope != 0.0);
        return Ok(Found { sloped: sloped.collect(), changes, wanders: false });
    }
    let independent = independent(points, season);
    let (changes, mut lines) = alternate(independent, run)?;
    let (mut changes, wanders) = (date(lines, &changes, run)?, lines.wanders());
    if wanders {
        let jumps = jumps(&lines, changes);
        lines = outline(independent);
        let search = Search::new(lines, run)?;
        changes = search.date(&search.partition()?)?;
        changes.retain(|turn| jumps.iter().all(|jump| jump.row.abs_diff(turn.row) > 2 * RUN));
        changes.extend(jumps);
        changes.sort_by_key(|change| change.row);
    }
    let sloped = spans(&changes, rows).map(|own| lines.fit(&lines.summarise(own)).slope != 0.0);
    Ok(Found { sloped: sloped.collect(), changes, wanders })
}

fn date(cost: impl Cost, changes: &[usize], run: Run<'_>) -> Result<Vec<Dated>> {
    if changes.is_empty() { Ok(Vec::new()) } else { Search::new(cost, run)?.date(changes) }
}

/// Lines with independent normal noise, of the spread that the steps between neighbours show.
fn independent(points: Points<'_>, season: usize) -> Lines<'_> {
    let (values, n) = (points.values, points.values.len() as f64);
    let (total, step) = (Moments::of(points.within(0..values.len())).xx / n, usual_step(values).0);
    // Where values often repeat, a run of equal ones is no sign of a smaller spread.
    // Long runs side by side are steps with no noise.
    let runs = || values.chunk_by(f64::eq).map(<[f64]>::len);
    let repeats = runs().zip(runs().skip(1)).filter(|&(a, b)| b > 1 && a.min(b) < LONG_RUN);
    // Nor is anything that rounding could leave in a sum of squares.
    let floor = (repeats.count() as f64 / n * step * step).max(1e-12 * total);
    Lines {
        points,
        total,
        floor,
        shortest_spread: season as f64,
        // The median step between normal values is 0.954 standard deviations.
        usual: (step / 0.954).powi(2) + floor,
        correlation: 0.0,
        inflation: 1.0,
        weight: 1.0,
        rarity: 0.0,
        penalty: penalty(values.len(), 0),
    }
}

/// The model for a series that wanders, such as a price or a population. That has no steady state
/// to leave, and a line fits it nowhere, so what is asked for is the few turns of its outline.
fn outline(independent: Lines<'_>) -> Lines<'_> {
    let weight = (EFFECTIVE_ROWS / independent.rows() as f64).min(1.0);
    let floor = independent.floor + DETAIL * independent.total;
    Lines {
        weight,
        floor,
        usual: independent.total,
        penalty: independent.penalty + TURN,
        ..independent
    }
}

/// The changes that are leaps from one row to the next, unless leaping is this series' habit.
fn jumps(lines: &Lines<'_>, changes: Vec<Dated>) -> Vec<Dated> {
    let fits: Vec<_> =
        spans(&changes, lines.rows()).map(|own| lines.fit(&lines.summarise(own))).collect();
    let Points { times, values, .. } = lines.points;
    let is_jump = |row: usize, sides: &[Fit]| {
        let (step, time) = (values[row] - values[row - 1], times[row] - times[row - 1]);
        step * step > DETAIL * lines.total
            && sides.iter().all(|fit| (step - fit.slope * time).abs() > JUMP * fit.variance.sqrt())
    };
    let each = changes.into_iter().zip(fits.windows(2));
    let jumps: Vec<_> =
        each.filter(|(change, sides)| is_jump(change.row, sides)).map(|own| own.0).collect();
    if jumps.len() as f64 > (lines.rows() as f64).sqrt() / 2.0 { Vec::new() } else { jumps }
}
