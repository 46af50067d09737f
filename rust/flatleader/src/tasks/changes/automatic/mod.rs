//! Changes of level, trend and spread, in a series that comes with no family.
//!
//! Seasons and outliers are taken out first. `shapes` then picks the model of a segment, `lines` or
//! `counts`, and `alternate` finds the partition and the noise together.

mod alternate;
mod counts;
mod lines;
mod moments;
mod noise;
mod outliers;
mod rates;
mod residuals;
mod season;
mod shapes;

use counts::Counts;
use moments::Points;
use shapes::Found;

use super::partition::{Partition, Segment};
use super::search::spans;
use super::series::Series;
use super::timing::Timing;
use crate::data::calendar::Season;
use crate::data::rows::Input;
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
    let sizes = rates::sizes(&series.chunk())?;
    let (mut values, mut weights) = (outcomes.to_vec(), Vec::new());
    if let Some((_, sizes)) = sizes {
        values.iter_mut().zip(sizes).for_each(|(value, size)| *value /= size);
        let greatest = extremes(sizes)[1];
        weights.extend(sizes.iter().map(|size| (size / greatest).max(1e-100)));
    }
    // A power of two, which changes no digit, keeps every difference in range.
    let [least, greatest] = extremes(&values);
    let unit = greatest.max(-least).max(f64::MIN_POSITIVE).log2().floor().min(1022.0).exp2();
    values.iter_mut().for_each(|x| *x /= unit);
    let are_rates = least >= 0.0 && sizes.is_some() && rates::sizes_matter(&values, &weights);
    let are_counts = are_rates || (least == 0.0 && Counts::bounds(&values, [0.0; 2])[0]);
    let remove = |&season| {
        Some((season, season::remove(season, timing, &mut values, &mut weights, are_counts)?))
    };
    let (seasons, cycles): (Vec<_>, Vec<_>) = seasons.iter().filter_map(remove).unzip();
    let cycle = cycles.into_iter().min().unwrap_or_default();

    let mut winsorised = values.clone();
    let suspects = outliers::winsorise(&mut winsorised);
    let [mut low, mut high] = extremes(&winsorised);
    let mut bounds = Counts::bounds(&winsorised, [low, high]);
    if are_rates && high > low {
        let is_share = matches!(sizes, Some((Input::Trials, _))) && high * unit <= 1.0;
        (low, high, bounds) = (0.0, if is_share { unit.recip() } else { high }, [true, is_share]);
    }
    let mean_weight = weights.iter().sum::<f64>() / weights.len() as f64;
    weights.iter_mut().for_each(|weight| *weight /= mean_weight);
    let is_bounded = bounds.contains(&true);
    let weights = (is_bounded && !weights.is_empty()).then_some(&weights[..]);
    let range = high - low;
    // A season's profile has passed through long sums.
    let magnitude = if seasons.is_empty() { low.abs().max(high.abs()) } else { 1e3 };
    let found = if range > ROUNDING * magnitude && winsorised.len() > outliers::RUN {
        winsorised.iter_mut().for_each(|x| *x = (*x - low) / range);
        let points = Points { times, values: &winsorised, weights };
        shapes::find(points, is_bounded.then(|| Counts::new(points, bounds)), cycle, run)?
    } else {
        Found { changes: Vec::new(), sloped: vec![false], wanders: false }
    };

    let scale = range.max(f64::MIN_POSITIVE);
    values.iter_mut().for_each(|x| *x = (*x - low) / scale);
    let (points, mut outliers) = (Points { times, values: &values, weights }, Vec::new());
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

fn extremes(values: &[f64]) -> [f64; 2] {
    values.iter().fold([f64::MAX, f64::MIN], |[low, high], &x| [low.min(x), high.max(x)])
}
