//! The members that forecast the mean: exponential smoothing at several rates, with or without a
//! trend, a season and autoregressive errors. Each is one vector lane.

pub(super) const MEMBERS: usize = 24;
pub(super) type Lanes = [f64; MEMBERS];

/// Each member's rate, its trend's rate, the trend's damping, and 1 if its errors are autoregressive.
type Table = [[f64; 4]; 8];

#[rustfmt::skip]
const PLAIN: Table = [
    [0.0, 0.0, 0.0, 0.0], [0.01, 0.0, 0.0, 1.0], [0.06, 0.0, 0.0, 0.0], [0.12, 0.0, 0.0, 1.0],
    [0.2, 0.0, 0.0, 0.0], [0.4, 0.0, 0.0, 0.0], [0.95, 0.0, 0.0, 1.0], [0.6, 0.05, 0.97, 1.0],
];
#[rustfmt::skip]
const SEASON_ADDS: Table = [
    [0.0, 0.0, 1.0, 1.0], [0.0, 0.0, 0.0, 1.0], [0.04, 0.0, 0.0, 1.0], [0.15, 0.0, 0.0, 0.0],
    [0.35, 0.0, 0.0, 0.0], [0.95, 0.0, 0.0, 1.0], [0.2, 0.02, 0.995, 1.0], [0.7, 0.02, 0.995, 0.0],
];
#[rustfmt::skip]
const SEASON_SCALES: Table = [
    [0.01, 0.0, 0.0, 1.0], [0.08, 0.0, 0.0, 1.0], [0.2, 0.0, 0.0, 0.0], [0.4, 0.0, 0.0, 0.0],
    [0.8, 0.0, 0.0, 1.0], [0.08, 0.002, 0.995, 1.0], [0.3, 0.02, 0.995, 0.0], [0.6, 0.02, 0.995, 0.0],
];
/// These two take the seasonal members' lanes where there is no season.
#[rustfmt::skip]
const TRENDS: Table = [
    [0.0, 0.0, 1.0, 1.0], [0.08, 0.002, 0.99, 1.0], [0.3, 0.01, 0.99, 0.0], [0.6, 0.03, 0.99, 0.0],
    [1.0, 0.0, 1.0, 0.0], [1.0, 0.1, 0.98, 1.0], [1.0, 0.5, 0.9, 0.0], [0.5, 0.15, 0.98, 0.0],
];
#[rustfmt::skip]
const LEVELS: Table = [
    [0.0, 0.0, 0.0, 1.0], [0.025, 0.0, 0.0, 0.0], [0.04, 0.0, 0.0, 1.0], [0.12, 0.0, 0.0, 0.0],
    [0.3, 0.0, 0.0, 1.0], [0.55, 0.0, 0.0, 0.0], [0.75, 0.0, 0.0, 0.0], [1.0, 0.0, 0.0, 0.0],
];

/// The lanes of a slow level with no season, and of the least-squares line.
pub(super) const SLOW_LEVEL: usize = 2;
pub(super) const LINE: usize = 8;

/// The members' fixed settings.
#[derive(Clone, Debug, Default)]
pub(super) struct Members {
    /// How fast the level learns. At 0 it is the mean, or with a trend the least-squares line.
    pub rate: Lanes,
    pub trend_rate: Lanes,
    /// The share of the trend that lasts a row; 0 for no trend.
    pub damping: Lanes,
    /// 1 where the errors are autoregressive.
    pub remembers: Lanes,
    /// 1 where the season is added, and where it multiplies.
    pub adds: Lanes,
    pub scales: Lanes,
    /// The size at which an error is clipped, in usual errors.
    pub clip: Lanes,
    pub log_prior: Lanes,
}

impl Members {
    pub fn new(has_season: bool) -> Self {
        let tables =
            if has_season { [PLAIN, SEASON_ADDS, SEASON_SCALES] } else { [PLAIN, TRENDS, LEVELS] };
        let mut members = Self::default();
        for (lane, &[rate, trend_rate, damping, remembers]) in
            tables.as_flattened().iter().enumerate()
        {
            (members.rate[lane], members.trend_rate[lane]) = (rate, trend_rate);
            (members.damping[lane], members.remembers[lane]) = (damping, remembers);
            members.adds[lane] = f64::from(has_season && lane / 8 == 1);
            members.scales[lane] = f64::from(has_season && lane / 8 == 2);
            let is_robust = remembers > 0.0 && rate > 0.0 && rate < 0.5;
            members.clip[lane] = if is_robust { 2.0 } else { 1e100 };
            members.log_prior[lane] = if damping > 0.0 { -0.5 } else { 0.0 };
        }
        members
    }

    /// The rates of a member's level and trend at the n-th outcome.
    pub fn rates(&self, lane: usize, n: f64) -> [f64; 2] {
        let [mean, line, slope] = first_rates(n);
        if self.damping[lane] == 0.0 {
            return [self.rate[lane].max(mean), 0.0];
        }
        [self.rate[lane].max(line), self.trend_rate[lane].max(slope)]
    }
}

/// The rates at the n-th outcome of a mean, of a least-squares line and of its slope, which is
/// shrunk a little. They hold until they fall below a member's own.
#[inline]
pub(super) fn first_rates(n: f64) -> [f64; 3] {
    [1.0 / n, (4.0 * n - 2.0) / (n * (n + 1.0)), 6.0 / ((n + 2.0) * (n + 3.0))]
}

#[inline(always)]
pub(super) fn dot<const N: usize>(a: &[f64; N], b: &[f64; N]) -> f64 {
    // Four sums, which the compiler may keep in vectors.
    let mut sums = [0.0; 4];
    for (a, b) in a.chunks_exact(4).zip(b.chunks_exact(4)) {
        (0..4).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    (sums[0] + sums[2]) + (sums[1] + sums[3])
}
