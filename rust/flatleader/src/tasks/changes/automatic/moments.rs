//! What a least-squares line needs to know of some points.

/// The weight, the means and the centred products of times t and values x.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Moments {
    pub n: f64,
    pub t: f64,
    pub x: f64,
    pub tt: f64,
    pub tx: f64,
    pub xx: f64,
}

impl Moments {
    /// One point. A negative weight takes the point out of what it is merged into.
    #[inline]
    pub fn point((t, x): (f64, f64), weight: f64) -> Self {
        Self { n: weight, t, x, ..Self::default() }
    }

    #[inline]
    pub fn of(mut points: impl Iterator<Item = (f64, f64)>) -> Self {
        let Some((t0, x0)) = points.next() else { return Self::default() };
        let mut sums = Self { n: 1.0, ..Self::default() };
        for (t, x) in points.map(|(t, x)| (t - t0, x - x0)) {
            (sums.n, sums.t, sums.x) = (sums.n + 1.0, sums.t + t, sums.x + x);
            (sums.tt, sums.tx, sums.xx) = (sums.tt + t * t, sums.tx + t * x, sums.xx + x * x);
        }
        let share = sums.n.recip();
        let (t, x) = (sums.t * share, sums.x * share);
        Self {
            n: sums.n,
            t: t0 + t,
            x: x0 + x,
            tt: sums.tt - t * sums.t,
            tx: sums.tx - t * sums.x,
            xx: sums.xx - x * sums.x,
        }
    }

    #[inline]
    pub fn merge(&mut self, other: &Self) {
        if self.n == 0.0 {
            *self = *other;
            return;
        }
        let (dt, dx, share) = (other.t - self.t, other.x - self.x, other.n / (self.n + other.n));
        let weight = self.n * share;
        self.tt += other.tt + dt * dt * weight;
        self.tx += other.tx + dt * dx * weight;
        self.xx += other.xx + dx * dx * weight;
        (self.n, self.t, self.x) = (self.n + other.n, self.t + dt * share, self.x + dx * share);
    }

    /// Multiplies every weight.
    #[inline]
    pub fn scaled(self, by: f64) -> Self {
        Self { n: self.n * by, tt: self.tt * by, tx: self.tx * by, xx: self.xx * by, ..self }
    }

    /// The slope of the least-squares line.
    #[inline]
    pub fn slope(&self) -> f64 {
        if self.tt > 0.0 { self.tx / self.tt } else { 0.0 }
    }

    /// The squared residuals about the least-squares line or, if `slope` is 0, about the mean.
    #[inline]
    pub fn squares(&self, slope: f64) -> f64 {
        (self.xx - slope * self.tx).max(0.0)
    }

    /// The height at `time` of the line through the means.
    #[inline]
    pub fn height(&self, slope: f64, time: f64) -> f64 {
        self.x + slope * (time - self.t)
    }
}

/// Values, and the time of each in steps.
#[derive(Clone, Copy)]
pub(super) struct Points<'a> {
    pub times: &'a [f64],
    pub values: &'a [f64],
    /// If the values are rates: what each is a rate of, with a mean of 1.
    pub weights: Option<&'a [f64]>,
}

impl Points<'_> {
    #[inline]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    #[inline]
    pub fn moments(&self, rows: std::ops::Range<usize>) -> Moments {
        let Some(weights) = self.weights else { return Moments::of(self.within(rows)) };
        let mut all = Moments::default();
        for (point, &weight) in self.within(rows.clone()).zip(&weights[rows]) {
            all.merge(&Moments::point(point, weight));
        }
        all
    }
    #[inline]
    pub fn within(&self, rows: std::ops::Range<usize>) -> impl Iterator<Item = (f64, f64)> {
        self.times[rows.clone()].iter().copied().zip(self.values[rows].iter().copied())
    }
}
