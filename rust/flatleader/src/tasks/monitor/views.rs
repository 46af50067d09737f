//! The views of a series, each judged against its own earlier extremes.

use bytemuck::{Pod, Zeroable};

use super::average::{clip, follow, limit};
use super::baseline::WINSOR;
use super::incident::{Kind, Moment};
use super::peaks::{Lesson, Peaks, Shape};

/// What each of the first six views finds. They are the innovation, upwards and downwards, and four
/// cumulative sums (Page's CUSUM), whose peaks have exponential tails on any steady series.
const KINDS: [Kind; 6] =
    [Kind::Spike, Kind::Dip, Kind::ShiftUp, Kind::ShiftDown, Kind::MoreSpread, Kind::LessSpread];
const SUMS: usize = 2;
/// The rest are the value itself and two moving means, each upwards and downwards.
const VALUES: usize = 6;
const VIEWS: usize = 12;
const MEAN_MEMORIES: [f64; 2] = [7.0, 48.0];

/// The nats that a view pays for being one of several: e^−cost is its share of alpha.
const INNOVATION_COST: f64 = 1.4;
const SUM_COST: f64 = 2.7;
const EXTREME_COST: f64 = 2.3;

/// One row, as the views take it.
pub struct Reading {
    /// The value, less the shifts that have been accepted.
    pub value: f64,
    /// The residual and the innovation, each in its own scales.
    pub residual: f64,
    pub innovation: f64,
    /// The step that values are recorded in, and the same in scales of the innovation.
    pub resolution: f64,
    pub coarseness: f64,
    pub persistence: f64,
    pub novelty: f64,
    pub unrest: f64,
    pub rows: f64,
    pub in_incident: bool,
    pub moment: Moment,
}

/// What the views make of one row. Scores are in nats.
pub struct Verdict {
    pub score: f64,
    pub kind: Kind,
    /// The score of the innovation alone.
    pub sudden: f64,
    /// The greatest rarity of a sum.
    pub lasting: f64,
    /// Where the sum that gave the score last left zero.
    pub start: Option<Moment>,
    views: [f64; VIEWS],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Views {
    peaks: [Peaks; VIEWS],
    sums: [f64; 4],
    starts: [Moment; 4],
    means: [f64; 2],
    /// The mean of the terms of the last sum.
    stillness: f64,
    /// From 1 in an incident, down to 0 long after it.
    aftermath: f64,
    /// The last score of `band_at` with its band, and the bounds at that time.
    kept_band: [f64; 3],
    kept_for: [f64; 2],
}

impl Views {
    /// The least and the greatest innovation that raise no alarm.
    pub fn band(&self) -> [f64; 2] {
        [-self.peaks[1].bound(), self.peaks[0].bound()]
    }

    /// Whether the series has been as high and as low as this, or nearly.
    pub fn is_in_range(&self, value: f64) -> bool {
        (-self.peaks[VALUES + 1].bound()..=self.peaks[VALUES].bound()).contains(&value)
    }

    /// As [`band`](Self::band), if an alarm needs this score.
    #[inline]
    pub fn band_at(&mut self, score: f64) -> [f64; 2] {
        // It is dear, and changes little from one fit to the next.
        let (bounds, [kept_score, low, high]) = (self.band(), self.kept_band);
        let stamp = bounds.map(|bound| limit(bound, f64::MAX));
        if stamp == self.kept_for && (score - kept_score).abs() < 1e-3 {
            return [low, high];
        }
        let needed = score + INNOVATION_COST;
        let [low, high] = [-self.peaks[1].level(needed), self.peaks[0].level(needed)];
        if (high - low).is_finite() {
            (self.kept_for, self.kept_band) = (stamp, [score, low, high]);
        }
        [low, high]
    }

    #[inline]
    fn advance(&mut self, row: &Reading) -> [f64; VIEWS] {
        let (z, residual) = (row.innovation, limit(row.residual, WINSOR));
        let still = (1.0 - 2.0 * z * z - 0.6 * row.coarseness * row.coarseness).max(-3.0);
        if !row.in_incident {
            follow(&mut self.stillness, still, row.rows, 500.0);
        }
        // Each sum must fall on ordinary rows, even where most of them are nearly still.
        let still = still - (self.stillness + 0.7).max(0.0);
        let terms = [residual - 1.25, -residual - 1.25, z.abs().min(WINSOR) - 1.7, still];
        for (i, term) in terms.into_iter().enumerate() {
            if self.sums[i] == 0.0 {
                self.starts[i] = row.moment;
            }
            self.sums[i] = clip(self.sums[i] + term, 0.0, 1.5 * self.peaks[SUMS + i].bound());
        }
        let value = clip(row.value, -self.peaks[VALUES + 1].bound(), self.peaks[VALUES].bound());
        for (mean, memory) in self.means.iter_mut().zip(MEAN_MEMORIES) {
            follow(mean, value, row.rows, memory);
        }
        let ([up, down, more, less], [fast, slow]) = (self.sums, self.means);
        [z, -z, up, down, more, less, row.value, -row.value, fast, -fast, slow, -slow]
    }

    #[inline]
    pub fn judge(&mut self, row: &Reading) -> Verdict {
        let views = self.advance(row);
        let mut rarities: [f64; VIEWS] = std::array::from_fn(|i| self.peaks[i].rarity(views[i]));
        // A phase that has not been seen gives less reason for surprise.
        rarities[..VALUES].iter_mut().for_each(|rarity| *rarity *= 1.0 - 0.5 * row.novelty);
        let either = |view: usize| rarities[view].max(rarities[view + 1]);
        let aftershock = if row.in_incident { 0.0 } else { 2.0 * self.aftermath };
        self.aftermath = if row.in_incident { 1.0 } else { 0.99 * self.aftermath };

        let alone = |view: usize| {
            rarities[view] - if view < SUMS { INNOVATION_COST } else { SUM_COST + 0.5 * aftershock }
        };
        let best =
            (1..VALUES).fold(0, |best, view| if alone(view) > alone(best) { view } else { best });

        // An extreme of the values counts together with the unrest around it.
        let height =
            (2.0 * (either(VALUES) + either(VALUES + 2)) + either(VALUES + 4) + either(SUMS)) / 6.0;
        let margin = |view: usize| self.peaks[view].margin(views[view], row.resolution);
        let margin = margin(VALUES).max(margin(VALUES + 1));
        let record = if margin > 0.0 { 1.0 + 2.0 * margin.ln_1p() } else { 0.0 };
        let support = clip((row.unrest - 1.0) / 1.5, 0.3, 1.0);
        let extreme = height + row.unrest + support * record - EXTREME_COST - aftershock;

        let shift = SUMS + usize::from(views[SUMS + 1] > views[SUMS]);
        let view = if alone(best) >= extreme {
            // A shift widens the innovations too, and may show there first.
            if KINDS[best] == Kind::MoreSpread && views[shift] > views[best] { shift } else { best }
        } else if either(0).max(either(VALUES)) >= either(SUMS) {
            usize::from(row.residual < 0.0)
        } else {
            shift
        };
        Verdict {
            score: alone(best).max(extreme),
            kind: KINDS[view],
            sudden: either(0) - INNOVATION_COST,
            lasting: either(SUMS).max(either(SUMS + 2)),
            start: view.checked_sub(SUMS).map(|sum| self.starts[sum]),
            views,
        }
    }

    /// Learns the row of `verdict`. `is_habit` says that incidents have become ordinary.
    #[inline]
    pub fn learn(
        &mut self,
        row: &Reading,
        verdict: &Verdict,
        in_incident: bool,
        is_habit: bool,
        threshold: f64,
    ) {
        let shape = |block, resolution, light, cost| Shape {
            block,
            resolution,
            light,
            alarm: threshold + cost,
        };
        let sum = shape(16.0, row.persistence, 2.0, INNOVATION_COST);
        let mean = |block, memory: f64| shape(block, row.resolution / memory.sqrt(), 1.0, 0.0);
        let pairs = [
            shape(8.0, row.coarseness, 0.7, INNOVATION_COST),
            sum,
            Shape { resolution: 1.0, ..sum },
            mean(8.0, 1.0),
            mean(12.0, MEAN_MEMORIES[0]),
            mean(40.0, MEAN_MEMORIES[1]),
        ];
        for (view, peaks) in self.peaks.iter_mut().enumerate() {
            let lesson = match (is_habit, view < VALUES) {
                (true, _) => Lesson::Ordinary,
                (false, true) => Lesson::CappedOnce,
                (false, false) => Lesson::Capped,
            };
            peaks.learn(verdict.views[view], in_incident, lesson, pairs[view / 2]);
        }
    }

    /// Forgets the last rows, once they have been accepted as the new normal.
    pub fn settle(&mut self) {
        self.sums = [0.0; 4];
        self.means = [self.peaks[VALUES + 2].centre, self.peaks[VALUES + 4].centre];
    }

    /// Forgets all that rests on the residuals.
    pub fn restart(&mut self) {
        self.sums = [0.0; 4];
        self.peaks[..VALUES].fill(Peaks::zeroed());
    }
}
