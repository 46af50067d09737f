//! Changes of level, trend and spread, in a series that comes with no family.
//!
//! Seasons and outliers are taken out first. `shapes` then picks the model of a segment, `lines` or
//! `counts`, and `settle` finds the partition and the noise together.

mod counts;
mod lines;
mod moments;
mod noise;
mod outliers;
mod residuals;
mod season;
mod settle;
mod shapes;

use moments::Points;
use shapes::Found;

use super::partition::{Partition, Segment};
use super::search::spans;
use super::series::Series;
use super::timing::Timing;
use crate::data::calendar::Season;
use crate::data::run::Run;
use crate::data::score::numbers;
use crate::error::{Error, Result};

/// Differences under this share of the largest value are rounding.
const ROUNDING: f64 = 64.0 * f64::EPSILON;

pub(super) fn partition(
    series: &Series<'_>,
    timing: &Timing<'_>,
    seasons: &[Season],
    run: Run<'_>,
) -> Result<Partition> {
    let (outcomes, times) = (series.chunk().outcomes, &*timing.steps);
    if let Some(row) = outcomes.iter().position(|x| x.is_infinite()) {
        return Err(
            Error::value(&outcomes[row..=row], "is not finite".into(), true).at_row(|_| row)
        );
    }
    // A power of two, which changes no digit, keeps every difference in range.
    let largest = outcomes.iter().fold(f64::MIN_POSITIVE, |most, x| most.max(x.abs()));
    let unit = largest.log2().floor().min(1022.0).exp2();
    let mut values: Vec<_> = outcomes.iter().map(|x| x / unit).collect();
    let remove = |&season| Some((season, season::remove(season, timing, &mut values)?));
    let (seasons, cycles): (Vec<_>, Vec<_>) = seasons.iter().filter_map(remove).unzip();
    let cycle = cycles.into_iter().min().unwrap_or_default();

    let mut drawn = values.clone();
    let suspects = outliers::draw_in(&mut drawn);
    let (low, high) = drawn.iter().fold((f64::MAX, f64::MIN), |(a, b), &x| (a.min(x), b.max(x)));
    let range = high - low;
    // A season's profile has passed through long sums.
    let magnitude = if seasons.is_empty() { low.abs().max(high.abs()) } else { 1e3 };
    let found = if range > ROUNDING * magnitude && drawn.len() > outliers::RUN {
        drawn.iter_mut().for_each(|x| *x = (*x - low) / range);
        shapes::find(Points { times, values: &drawn }, cycle, run)?
    } else {
        Found { changes: Vec::new(), sloped: vec![false], wanders: false }
    };

    let scale = range.max(f64::MIN_POSITIVE);
    values.iter_mut().for_each(|x| *x = (*x - low) / scale);
    let (points, mut outliers) = (Points { times, values: &values }, Vec::new());
    let segments = spans(&found.changes, values.len()).zip(found.sloped).map(|(own, is_sloped)| {
        let [first, end] =
            [own.start, own.end].map(|edge| suspects.partition_point(|&row| row < edge));
        let mut aside = suspects[first..end].to_vec();
        let (moments, slope) = outliers::fit_without(points, own.clone(), is_sloped, &mut aside);
        outliers.extend(aside.into_iter().map(|row| series.rows[row]));
        let height = |time| (low + scale * moments.height(slope, time)) * unit;
        let sd = (moments.squares(slope) / moments.n).sqrt() * scale * unit;
        let parameters =
            numbers([("mean", height(moments.t)), ("slope", slope * scale * unit), ("sd", sd)]);
        let line = Some([own.start, own.end - 1].map(|row| height(times[row])));
        Segment { line, ..series.segment(own, parameters) }
    });
    Ok(Partition {
        segments: segments.collect(),
        changes: series.changes(&found.changes),
        outliers,
        seasons,
        wanders: found.wanders,
    })
}
