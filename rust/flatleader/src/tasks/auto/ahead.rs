//! Forecasts several rows ahead, and of the totals over them.
//!
//! Each member of the mean is a linear filter. Its response to one error says how fast its
//! uncertainty grows, and the members' disagreement adds to that.

use bytemuck::Zeroable;

use super::calibration::Histogram;
use super::continuous::{Continuous, Moments, Scales};
use super::counts::Counts;
use super::layout::Row;
use super::members::{Lanes, MEMBERS, dot};
use super::mixture::Mixture;
use super::noise::Centre;
use super::series::Series;
use super::smoothers::{Adjustment, Smoothers, Weighting};
use crate::data::calendar::Moment;
use crate::error::Result;

/// A series on its way into the future. It learns nothing.
pub(super) struct Ahead<'a> {
    pub series: Series<'a>,
    weighting: Weighting,
    steps: f64,
    /// The members' state after one error of 1, and what it has added to their forecasts in all.
    response: Smoothers,
    summed_response: Lanes,
    /// The variance of a row and of the total, in units of the next row's.
    inflation: f64,
    total_inflation: f64,
    first_disagreement: f64,
    totals: Lanes,
    total: f64,
    greatest: f64,
}

impl<'a> Ahead<'a> {
    pub fn new(series: Series<'a>) -> Self {
        let (weighting, zeros) = (series.weighting(), [0.0; MEMBERS]);
        Self {
            series,
            weighting,
            steps: 0.0,
            response: Smoothers::zeroed(),
            summed_response: zeros,
            inflation: 0.0,
            total_inflation: 0.0,
            first_disagreement: 0.0,
            totals: zeros,
            total: 0.0,
            greatest: 0.0,
        }
    }

    /// The forecast of the next of the future rows, or of the total up to it.
    pub fn next(&mut self, row: Row<'_>, is_cumulative: bool) -> Result<Mixture> {
        let Self { series, weighting, .. } = self;
        let members = &series.model.members;
        let response: Lanes = if self.steps == 0.0 {
            series.arrive(row)?;
            self.inflation = series.gap_inflation(weighting) - 1.0;
            // The first slopes are mostly noise, which would fan out without bound.
            let trust = (series.core.noise.seen / (series.core.noise.seen + 6.0)).powi(2);
            for lane in 0..MEMBERS {
                let [rate, trend_rate] = members.rates(lane, series.core.noise.seen + 1.0);
                (self.response.level[lane], self.response.trend[lane]) = (rate, trend_rate * trust);
            }
            self.response.errors[0] = [1.0; MEMBERS];
            [1.0; MEMBERS]
        } else {
            series.core.levels.smoothers.propagate(members, weighting);
            let response = self.response.means(members, weighting, Adjustment::PLAIN, series.on);
            self.response.propagate(members, weighting);
            response
        };
        let moment = Moment {
            row: series.first_row + series.core.rows + self.steps,
            local: row.time + row.offset,
        };
        let means = series.core.levels.smoothers.means(
            members,
            weighting,
            series.adjustment(row, &series.effects(moment)),
            series.on,
        );
        // The level lags behind a growth that only the panel can see.
        let growth = if series.pool.growth == 0.0 {
            1.0
        } else {
            let seen = series.core.noise.seen;
            let ahead = self.steps / (1.0 + self.steps / seen);
            let behind: Lanes = std::array::from_fn(|lane| {
                (members.rate[lane].recip().min(0.5 * seen) + ahead) * (1.0 - members.damping[lane])
            });
            (series.pool.growth * dot(&weighting.weight, &behind)).clamp(-0.7, 0.7).exp()
        };
        let means = means.map(|mean| mean * growth);
        let (mean, disagreement) = mean_and_variance(&weighting.weight, &means);
        if self.steps == 0.0 {
            self.first_disagreement = disagreement;
        }
        self.inflation +=
            if self.steps == 0.0 { 1.0 } else { dot(&weighting.weight, &response).powi(2) };
        self.steps += 1.0;
        let disagreement = (disagreement - self.first_disagreement).max(0.0);
        let (noise, usual) = (&series.core.noise, series.pool.usual(mean));
        let added = self.inflation - 1.0 + disagreement / noise.variance(&noise.slow, mean, usual);
        let most = series.core.variogram.greatest_inflation(self.steps + series.core.skipped) - 1.0;
        let kept = if added > most { most / added } else { 1.0 };
        let (inflation, disagreement) = (1.0 + kept * (self.inflation - 1.0), kept * disagreement);
        let mixture =
            series.mixture(Centre { mean, usual, inflation, disagreement, growth }, row.size);
        if !is_cumulative {
            return Ok(mixture);
        }
        for lane in 0..MEMBERS {
            self.summed_response[lane] += response[lane];
            self.totals[lane] += means[lane];
        }
        self.total_inflation += dot(&weighting.weight, &self.summed_response).powi(2);
        self.total += mixture.mean;
        self.greatest += mixture.greatest;
        Ok(if self.steps == 1.0 { mixture } else { self.of_total(mixture) })
    }

    /// A law with the mean and the variance of the total.
    fn of_total(&self, row: Mixture) -> Mixture {
        let Self { series, total: mean, steps, .. } = self;
        let (noise, support, on) = (&series.core.noise, row.support, series.on);
        let (each, usual) = (mean / steps, series.pool.usual(mean / steps));
        let own = 0.5
            * (noise.variance(&noise.slow, each, usual) + noise.variance(&noise.fast, each, usual));
        let own = if support.is_count()
            && each < super::series::LEAST_CONTINUOUS
            && row.proportions.is_none()
        {
            own.max(each)
        } else {
            own
        };
        let variance =
            own * self.total_inflation + mean_and_variance(&self.weighting.weight, &self.totals).1;
        let mut total = Mixture::new(*mean, variance.sqrt(), support, on);
        total.greatest = self.greatest;
        if support.is_count() && Counts::suit(*mean, variance) && variance >= *mean {
            total.counts = Some(Counts::of_total(*mean, variance / mean, on));
            total.count_share = 1.0;
            return total;
        }
        let zeros = (1.0 - noise.slow.nonzero_share()).clamp(0.0, 0.9999).powf(*steps);
        // The mean of a root lies below the root of the mean.
        let centre = if support.is_signed {
            *mean
        } else {
            mean / (1.0 + (0.25 * variance / (mean * mean)).min(0.5))
        };
        let moments = Moments {
            mean: centre,
            variance,
            weight: 1.0,
            least_deviation: 0.0,
            inflation: 1.0,
            disagreement: 0.0,
            zeros,
        };
        let continuous =
            Continuous::new(&Scales::zeroed(), Continuous::ON_ROOTS, support, moments, on);
        total.continuous = Some((continuous, Histogram::zeroed().calibration(0.0)));
        total
    }
}

fn mean_and_variance(weight: &Lanes, values: &Lanes) -> (f64, f64) {
    let mean = dot(weight, values);
    (mean, dot(weight, &values.map(|value| (value - mean) * (value - mean))))
}
