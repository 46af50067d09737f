//! The flat state of a refitted family: totals, the latest fit, recent values and a small sketch.

use std::ops::{Deref, DerefMut};

use crate::data::sketch::Sketch;
use crate::engine::state::{COUNT, TOTALS};
use crate::fit::{Fitted, Form, Sample};

const BUCKETS: usize = 256;
/// Values wait to join the sketch this many at a time.
const MOST_RECENT: usize = 128;

/// The number of outcomes at which the next fit is due.
const NEXT: usize = TOTALS;
/// The outcomes behind the latest fit, or 0 before the first, and then the rest of [`Kept`].
const FITTED_ON: usize = NEXT + 1;
const FIT: usize = FITTED_ON + 6;
/// The number of recent values, and then those.
const RECENT: usize = FIT + Fitted::FLAT_LEN;
const SKETCH: usize = RECENT + 1 + MOST_RECENT;
pub(super) const LEN: usize = SKETCH + Sketch::flat_len(BUCKETS);

/// The latest fit, and the facts about the outcomes behind it.
pub(super) struct Kept {
    pub fitted: Fitted,
    pub n: f64,
    pub median: f64,
    pub spread: f64,
    pub step: f64,
    pub extent: [f64; 2],
}

pub(super) struct Books<S>(pub S);

impl<S: Deref<Target = [f64]>> Books<S> {
    pub fn is_ready(&self) -> bool {
        self.0[FITTED_ON] > 0.0
    }

    pub fn next_fit(&self) -> f64 {
        self.0[NEXT]
    }

    pub fn is_valid(&self) -> bool {
        (0.0..MOST_RECENT as f64).contains(&self.0[RECENT])
            && Sketch::from_flat(&self.0[SKETCH..]).is_valid()
    }

    pub fn kept(&self, form: &Form, unit: f64) -> Option<Kept> {
        let &[n, median, spread, step, min, max] = self.0[FITTED_ON..].first_chunk()?;
        (n > 0.0 && spread > 0.0 && step > 0.0).then_some(())?;
        Some(Kept {
            fitted: Fitted::from_flat(form, unit, &self.0[FIT..RECENT])?,
            n,
            median,
            spread,
            step,
            extent: [min, max],
        })
    }

    /// Every outcome so far.
    pub fn sample(&self) -> Option<Sample> {
        Sample::new(self.sketch().cells().collect(), Vec::new())
    }

    fn sketch(&self) -> Sketch {
        let mut sketch = Sketch::from_flat(&self.0[SKETCH..]);
        sketch.extend(self.0[RECENT + 1..][..self.0[RECENT] as usize].iter().map(|&x| (x, 1.0)));
        sketch
    }
}

impl<S: DerefMut<Target = [f64]>> Books<S> {
    /// `None` if the values span more powers of two than there are buckets.
    pub fn push(&mut self, x: f64) -> Option<()> {
        let count = self.0[RECENT] as usize + 1;
        (self.0[RECENT], self.0[RECENT + count]) = (count as f64, x);
        self.0[COUNT] += 1.0;
        if count == MOST_RECENT {
            self.sketch().into_flat(&mut self.0[SKETCH..])?;
            self.0[RECENT..SKETCH].fill(0.0);
        }
        Some(())
    }

    pub fn plan(&mut self, next_fit: f64) {
        self.0[NEXT] = next_fit;
    }

    pub fn keep(&mut self, fitted: &Fitted, sample: &Sample) {
        let (step, [min, max]) = (sample.step().size, sample.extent());
        let spread = sample.sd().min(3.0 * sample.spread()).max(step);
        self.0[FITTED_ON..FIT].copy_from_slice(&[
            sample.n(),
            sample.median(),
            spread,
            step,
            min,
            max,
        ]);
        fitted.to_flat(&mut self.0[FIT..RECENT]);
    }
}
