//! What kind of values a series has had, and how large the errors of its mean forecast are.

use bytemuck::{Pod, Zeroable};

/// The rates at which the two sets of sums forget.
const SLOW: f64 = 0.005;
const FAST: f64 = 0.12;
/// An outcome this many standard deviations from its forecast is wild.
const WILD: f64 = 16.0;

/// The values that a forecast gives mass to: those of every kind seen so far.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Support {
    pub is_whole: bool,
    pub is_signed: bool,
    pub has_zeros: bool,
}

impl Support {
    #[inline]
    pub fn is_count(self) -> bool {
        self.is_whole && !self.is_signed
    }

    /// Whether zero has a probability of its own, with nothing below it.
    #[inline]
    pub fn has_atom(self) -> bool {
        !self.is_signed && (self.is_whole || self.has_zeros)
    }

    #[inline]
    pub fn holds(self, x: f64) -> bool {
        (!self.is_whole || is_whole(x))
            && (self.is_signed || x > 0.0 || (x == 0.0 && self.has_atom()))
    }
}

#[inline]
pub(super) fn is_whole(x: f64) -> bool {
    x.abs() >= 9e15 || x as i64 as f64 == x
}

/// The variance that a panel's series have at some mean.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Usual {
    pub variance: f64,
    /// How many rows that is worth.
    pub weight: f64,
}

/// What the members of the mean say of a row.
#[derive(Clone, Copy, Debug)]
pub(super) struct Centre {
    pub mean: f64,
    pub usual: Usual,
    /// How many times as uncertain it is as the next row, and a variance to add to that.
    pub inflation: f64,
    pub disagreement: f64,
    /// How much the panel's growth has multiplied the mean.
    pub growth: f64,
}

/// Discounted sums over the outcomes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Sums {
    pub rows: f64,
    /// Of the squared errors, of the forecast means and of their squares.
    pub squares: f64,
    pub means: f64,
    pub squared_means: f64,
    /// The number, the sum and the sum of squares of the outcomes other than zero.
    pub nonzero: f64,
    pub sizes: f64,
    pub squared_sizes: f64,
}

/// What a series' outcomes and errors have been like.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Noise {
    /// The outcomes so far, and how many were fractional, negative and zero.
    pub seen: f64,
    fractions: f64,
    negatives: f64,
    pub zeros: f64,
    latest: f64,
    change: f64,
    /// 1 if the latest outcome was wild.
    was_wild: f64,
    pub greatest: f64,
    /// The least value above zero.
    pub least: f64,
    /// The least change between neighbours, which stands for the step of the recording.
    pub resolution: f64,
    /// A robust recent mean of the squared errors.
    pub scale: f64,
    pub slow: Sums,
    pub fast: Sums,
}

impl Sums {
    #[inline]
    pub fn mean(&self) -> f64 {
        self.sizes / self.rows
    }

    /// The share of the outcomes that are not zero.
    #[inline]
    pub fn nonzero_share(&self) -> f64 {
        self.nonzero / self.rows
    }
}

impl Noise {
    #[inline]
    pub fn support(&self) -> Support {
        Support {
            is_whole: self.fractions == 0.0,
            is_signed: self.negatives > 0.0,
            has_zeros: self.zeros > 0.0,
        }
    }

    /// Widens the support to hold `x`.
    #[inline]
    pub fn admit(&mut self, x: f64) {
        self.fractions += f64::from(!is_whole(x));
        self.negatives += f64::from(x < 0.0);
        self.zeros += f64::from(x == 0.0);
    }

    /// What to learn in place of `x`: one wild value is pulled in, or it would swamp every sum. A
    /// second in a row is a change of level, and is learnt as it is.
    #[inline]
    pub fn winsorise(&mut self, x: f64, mean: f64, usual: Usual) -> f64 {
        let error = x - mean;
        // Most rows are plainly ordinary.
        if error * error <= WILD * WILD * self.scale || self.seen < 8.0 || self.resolution == 0.0 {
            self.was_wild = 0.0;
            return x;
        }
        let sparse = if self.slow.nonzero_share() < 0.7 { self.greatest } else { 0.0 };
        let reach =
            WILD * self.variance(&self.slow, mean, usual).max(self.scale).sqrt().max(sparse);
        let is_first = std::mem::replace(&mut self.was_wild, f64::from(error.abs() > reach)) == 0.0;
        match mean + reach.copysign(error) {
            _ if error.abs() <= reach || !is_first => x,
            winsorised if self.support().is_whole => winsorised.round(),
            winsorised => winsorised,
        }
    }

    #[inline]
    pub fn count(&mut self, x: f64) {
        // Along a trend every change is large, but some changes of the change are not.
        let change = if self.seen > 0.0 { x - self.latest } else { 0.0 };
        for step in [change.abs(), (change - self.change).abs()] {
            let is_rounding = step <= 1e-14 * (x.abs() + self.latest.abs() + self.change.abs());
            if !is_rounding && (self.resolution == 0.0 || step < self.resolution) {
                self.resolution = step;
            }
        }
        self.change = change;
        if x > 0.0 && (self.least == 0.0 || x < self.least) {
            self.least = x;
        }
        (self.seen, self.latest, self.greatest) = (self.seen + 1.0, x, self.greatest.max(x));
        for (sums, rate) in [(&mut self.slow, SLOW), (&mut self.fast, FAST)] {
            sums.nonzero = (1.0 - rate) * sums.nonzero + f64::from(x != 0.0);
            sums.sizes = (1.0 - rate) * sums.sizes + x;
            sums.squared_sizes = (1.0 - rate) * sums.squared_sizes + x * x;
            sums.rows = (1.0 - rate) * sums.rows + 1.0;
        }
    }

    /// Learns the error of a forecast `mean`. Call it before `count`.
    #[inline]
    pub fn learn(&mut self, x: f64, mean: f64) {
        let square = (x - mean) * (x - mean);
        let robust = if self.seen > 4.0 && self.scale > 0.0 {
            square.min(16.0 * self.scale)
        } else {
            square
        };
        self.scale += (2.0 / (self.seen + 1.0)).max(0.05) * (robust - self.scale);
        for (sums, rate) in [(&mut self.slow, SLOW), (&mut self.fast, FAST)] {
            // The first errors are those of members that knew nothing yet.
            let keep = 1.0 - rate.max(0.5 / self.seen);
            sums.squares = keep * sums.squares + square;
            sums.means = keep * sums.means + mean.abs();
            sums.squared_means = keep * sums.squared_means + mean * mean;
        }
    }

    /// The least standard deviation: ties earn no unbounded density.
    #[inline]
    pub fn least_deviation(&self, mean: f64, usual: Usual) -> f64 {
        let floor = if self.resolution > 0.0 {
            0.2 * if self.fractions == 0.0 && self.seen > 8.0 { 1.0 } else { self.resolution }
        } else if usual.weight > 0.0 {
            0.3 * usual.variance.sqrt() / self.seen
        } else if mean == 0.0 {
            1.0 / self.seen
        } else {
            0.3 * mean.abs() / self.seen
        };
        floor.max(1e-14 * mean.abs()).max(1e-140)
    }

    /// The variance of an outcome with this `mean`, from `sums` and the panel's.
    #[inline]
    pub fn variance(&self, sums: &Sums, mean: f64, usual: Usual) -> f64 {
        let support = self.support();
        let own_rows = sums.rows - 1.0;
        let own = if support.is_signed || sums.means <= 0.0 {
            self.scale_of(sums)
        } else {
            sums.squares / sums.means * mean
        };
        // Sparse counts show their dispersion only when they are not zero.
        let own_rows = if support.is_count() { own_rows.min(3.0 * sums.nonzero) } else { own_rows };
        // The first few counts on their own are taken to be a little overdispersed.
        let usual = if usual.weight == 0.0 && support.is_count() && self.seen < 8.0 {
            Usual { variance: mean * (1.0 + 0.05 * mean), weight: 1.0 / (self.seen * self.seen) }
        } else {
            usual
        };
        let weight = own_rows + usual.weight;
        let variance = if weight > 0.0 {
            (own * own_rows + usual.variance * usual.weight) / weight
        } else {
            0.0
        };
        variance.max(self.least_deviation(mean, usual).powi(2))
    }

    fn scale_of(&self, sums: &Sums) -> f64 {
        sums.squares / (sums.rows - 1.0).min(self.seen / 1.5).max(1.0)
    }
}
