//! The views of a series, each judged against its own earlier extremes.

use bytemuck::{Pod, Zeroable};

use super::average::{clip, flag, follow, limit};
use super::baseline::{ACCEPTED_AFTER, WINSOR};

use super::incident::{Kind, Moment};
use super::peaks::{Capping, MEMORY, Peaks, Shape};
use super::student::StudentTail;

/// What each of the first six views finds. They are the innovation, upwards and downwards, and four
/// cumulative sums (Page's CUSUM), whose peaks have exponential tails on any steady series.
const KINDS: [Kind; 6] =
    [Kind::Spike, Kind::Dip, Kind::ShiftUp, Kind::ShiftDown, Kind::MoreSpread, Kind::LessSpread];
const SUMS: usize = 2;
/// The rest are the value itself and two moving means, each upwards and downwards.
const VALUES: usize = 6;
const VIEWS: usize = 12;
const MEAN_MEMORIES: [f64; 2] = [7.0, 48.0];

/// The rows in a block of each pair of views.
const BLOCKS: [f64; VIEWS / 2] = [8.0, 16.0, 16.0, 8.0, 12.0, 40.0];

/// The nats that a view pays for being one of several: e^−cost is its share of alpha.
const INNOVATION_COST: f64 = 1.4;
const SUM_COST: f64 = 2.7;
const EXTREME_COST: f64 = 2.3;
/// The peaks of the innovations pay this many times more for youth, since Student's tail stands in.
const YOUNG_SPIKES: f64 = 4.0;
/// A forecast from a single visit errs by √2 times as much: by this share more.
const DOUBT: f64 = 0.41;
/// Its errors also last for hours, for which sums and extremes pay these nats.
const DOUBT_COST: f64 = 2.0;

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
    pub clustering: f64,
    /// The nats that the peaks of a young series pay for being few.
    pub youth: f64,
    /// Geary's ratio of the innovations, and how far the forecast rests on single visits to a phase.
    pub ratio: f64,
    pub doubt: f64,
    pub rows: f64,
    pub in_incident: bool,
    pub moment: Moment,
}

/// What the views make of one row. Scores are in nats.
pub struct Scores {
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
    student: StudentTail,
    /// The rows outside incidents that the views of the residuals have learnt, and those of the values.
    ordinary_rows: [f64; 2],
    sums: [f64; 4],
    /// Where each sum last left zero, and the rows outside incidents since.
    starts: [Moment; 4],
    ages: [f64; 4],
    means: [f64; 2],
    /// The mean of the terms of the last sum.
    stillness: f64,
    /// From 1 in an incident, down to 0 long after it.
    recency: f64,
    /// The levels that `band_at` last found, of each side's peaks and of Student's tail. Then 1 if
    /// no tail has been fitted since, and the novelty at that time.
    kept_levels: [f64; 3],
    kept_for: [f64; 2],
}

impl Views {
    /// The least and the greatest innovation that raise no alarm.
    pub fn band(&self) -> [f64; 2] {
        let most = self.student.bound();
        [-clip(self.peaks[1].bound(), f64::MIN, most), clip(self.peaks[0].bound(), f64::MIN, most)]
    }

    /// Whether the series has been as high and as low as this, or nearly.
    pub fn is_in_range(&self, value: f64) -> bool {
        (-self.peaks[VALUES + 1].bound()..=self.peaks[VALUES].bound()).contains(&value)
    }

    /// The least and the greatest innovation that are no incident by themselves.
    #[inline(always)]
    pub fn band_at(&mut self, threshold: f64, youth: f64, novelty: f64, doubt: f64) -> [f64; 2] {
        if self.kept_for[0] == 0.0 || (novelty - self.kept_for[1]).abs() > 0.01 {
            let needed = |youth: f64| (threshold + youth + INNOVATION_COST) / (1.0 - 0.5 * novelty);
            let of_peaks =
                |side: usize| self.peaks[side].level(needed((1.0 + YOUNG_SPIKES) * youth));
            let levels = [of_peaks(0), of_peaks(1), self.student.level(needed(youth))];
            (self.kept_levels, self.kept_for) =
                (levels.map(|level| level.min(f64::MAX)), [1.0, novelty]);
        }
        let [high, low, student] = self.kept_levels;
        let most = student * (1.0 + DOUBT * doubt);
        let side = |level: f64| match clip(level, f64::MIN, most) {
            f64::MAX => f64::INFINITY,
            level => level,
        };
        [-side(low), side(high)]
    }
    #[inline(always)]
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
            // A drift that lasts this long without an incident is the way of the series.
            if self.sums[i] == 0.0 || self.ages[i] >= ACCEPTED_AFTER {
                (self.sums[i], self.starts[i], self.ages[i]) = (0.0, row.moment, 0.0);
            }
            self.ages[i] = if row.in_incident { 0.0 } else { self.ages[i] + 1.0 };
            self.sums[i] = clip(self.sums[i] + term, 0.0, 1.5 * self.peaks[SUMS + i].bound());
        }
        let value = clip(row.value, -self.peaks[VALUES + 1].bound(), self.peaks[VALUES].bound());
        for (mean, memory) in self.means.iter_mut().zip(MEAN_MEMORIES) {
            follow(mean, value, row.rows, memory);
        }
        let ([up, down, more, less], [fast, slow]) = (self.sums, self.means);
        [z, -z, up, down, more, less, row.value, -row.value, fast, -fast, slow, -slow]
    }

    #[inline(always)]
    pub fn judge(&mut self, row: &Reading) -> Scores {
        let views = self.advance(row);
        let mut rarities = views;
        for (rarity, peaks) in rarities.iter_mut().zip(&self.peaks) {
            *rarity = peaks.rarity(*rarity);
        }
        // A phase that has not been seen gives less reason for surprise.
        let discount = 1.0 - 0.5 * row.novelty;
        rarities[..VALUES].iter_mut().for_each(|rarity| *rarity *= discount);
        let student = discount
            * self.student.rarity(row.innovation.abs() / (1.0 + DOUBT * row.doubt))
            - INNOVATION_COST
            - row.youth;
        let either = |view: usize| clip(rarities[view], rarities[view + 1], f64::INFINITY);
        let cooldown = if row.in_incident { 0.0 } else { 2.0 * self.recency };
        self.recency = if row.in_incident { 1.0 } else { 0.99 * self.recency };

        let alone = |view: usize| {
            rarities[view]
                - if view < SUMS {
                    INNOVATION_COST + YOUNG_SPIKES * row.youth
                } else {
                    SUM_COST + 0.5 * cooldown + DOUBT_COST * row.doubt
                }
        };
        let best =
            (1..VALUES).fold(0, |best, view| if alone(view) > alone(best) { view } else { best });

        // An extreme of the values counts together with the clustering around it.
        let height =
            (2.0 * (either(VALUES) + either(VALUES + 2)) + either(VALUES + 4) + either(SUMS)) / 6.0;
        let margin = |view: usize| self.peaks[view].margin(views[view], row.resolution);
        let margin = margin(VALUES).max(margin(VALUES + 1));
        let record = if margin > 0.0 { 1.0 + 2.0 * margin.ln_1p() } else { 0.0 };

        // A record counts a little by itself, except under a tail as heavy as Cauchy's.
        let floor = 0.3 * clip((2.8 - row.ratio) / 0.4, 0.0, 1.0);
        let support = clip((row.clustering - 1.0) / 1.5, floor, 1.0);
        let extreme = height + row.clustering + support * record
            - DOUBT_COST * row.doubt
            - EXTREME_COST
            - cooldown;

        let shift = SUMS + usize::from(views[SUMS + 1] > views[SUMS]);

        let score = alone(best).max(extreme) - row.youth;
        let view = if student > score {
            usize::from(row.innovation < 0.0)
        } else if alone(best) >= extreme {
            // A shift widens the innovations too, and may show there first.
            if KINDS[best] == Kind::MoreSpread && views[shift] > views[best] { shift } else { best }
        } else if either(0).max(either(VALUES)) >= either(SUMS) {
            usize::from(row.residual < 0.0)
        } else {
            shift
        };
        Scores {
            score: score.max(student),
            kind: KINDS[view],
            sudden: student.max(either(0) - INNOVATION_COST - row.youth),
            lasting: either(SUMS).max(either(SUMS + 2)),
            start: view.checked_sub(SUMS).map(|sum| self.starts[sum]),
            views,
        }
    }

    /// Learns the row of `scores`. `is_frequent` says that incidents have become ordinary.
    #[inline(always)]
    pub fn learn(
        &mut self,
        row: &Reading,
        scores: &Scores,
        in_incident: bool,
        is_frequent: bool,
        threshold: f64,
    ) {
        let alarm = threshold + INNOVATION_COST;
        if !in_incident {
            self.ordinary_rows = [self.ordinary_rows[0] + 1.0, self.ordinary_rows[1] + 1.0];
        }
        if !(row.in_incident && in_incident)
            && self.student.learn(row.innovation, row.coarseness, alarm)
        {
            self.kept_for[0] = 0.0;
        }
        let rate = |rows: f64| flag(!in_incident) / clip(rows, 1.0, MEMORY / 5.0);
        let rates = [rate(self.ordinary_rows[0]), rate(self.ordinary_rows[1])];
        for (pair, peaks) in self.peaks.as_chunks_mut::<2>().0.iter_mut().enumerate() {
            let (view, is_value) = (2 * pair, 2 * pair >= VALUES);
            let rate = rates[usize::from(is_value)];
            peaks[0].add(scores.views[view], rate, in_incident);
            if peaks[1].add(scores.views[view + 1], rate, in_incident) < BLOCKS[pair] {
                continue;
            }
            let capping = match (is_frequent, is_value) {
                (true, _) => Capping::Ordinary,
                (false, false) => Capping::CappedOnce,
                (false, true) => Capping::Capped,
            };
            let shape = shape(pair, row, if is_value { threshold } else { alarm });
            let is_new = peaks[0].end_block(capping, shape) | peaks[1].end_block(capping, shape);
            if pair == 0 && is_new {
                self.kept_for[0] = 0.0;
            }
        }
    }

    /// Forgets the last rows, once they have been accepted as the new normal.
    pub fn forget_recent(&mut self) {
        self.sums = [0.0; 4];
        self.means = [self.peaks[VALUES + 2].centre, self.peaks[VALUES + 4].centre];
    }

    /// Forgets all that rests on the residuals.
    pub fn restart(&mut self) {
        (self.sums, self.student, self.ordinary_rows[0]) = ([0.0; 4], StudentTail::zeroed(), 0.0);
        self.kept_for[0] = 0.0;
        self.peaks[..VALUES].fill(Peaks::zeroed());
    }
}

/// What is known beforehand of a pair of views.
fn shape(pair: usize, row: &Reading, alarm: f64) -> Shape {
    let (resolution, light, prior) = match pair {
        0 => (row.coarseness, 0.7, 0.0),
        1 => (row.persistence, 2.0, 4.0),
        2 => (1.0, 2.0, 0.0),
        3 => (row.resolution, 1.0, 0.0),
        _ => (row.resolution / MEAN_MEMORIES[pair - 4].sqrt(), 1.0, 0.0),
    };
    Shape { block: BLOCKS[pair], resolution, light, prior, alarm }
}
