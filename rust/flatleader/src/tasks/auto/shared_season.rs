//! The season that a panel's series share: the precision-weighted mean of their own profiles,
//! shrunk as far as they disagree.

use super::layout::Layout;
use super::pool::Pool;
use super::profile::Effect;
use super::state::{CORE, Core, core};
use crate::data::calendar::Moment;

/// The variance of a series' true seasonal gain about the panel's, so that no series rules alone.
const OWN_VARIANCE: f64 = 0.005;

/// Σw, Σw·x, Σw², Σw²·x and Σw²·x² over estimates x with precisions w.
#[derive(Clone, Copy, Default)]
struct Sums([f64; 5]);

impl Sums {
    fn add(&mut self, x: f64, w: f64) {
        let w = w.min(1e100);
        let terms = [w, w * x, w * w, w * w * x, (w * x).powi(2)];
        self.0.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
    }

    /// The weighted mean, and the variance of its error.
    fn estimate(self) -> Option<[f64; 2]> {
        let [w, wx, ww, wwx, wwxx] = self.0;
        let mean = wx / w;
        let observed = (wwxx - 2.0 * mean * wwx + mean * mean * ww).max(0.0) / (w * w);
        // One series shows no disagreement, so its own noise stands in.
        (w > 1e-100).then_some([mean, observed + ww / (w * w) / w])
    }
}

/// Each slot's mean, shrunk to zero by the share of its variance that is error.
fn shrunk(sums: &[Sums]) -> Vec<Option<f64>> {
    let known = || sums.iter().filter_map(|sums| sums.estimate());
    let signal = known().map(|[mean, error]| mean * mean - error).sum::<f64>().max(0.0)
        / known().count().max(1) as f64;
    sums.iter()
        .map(|sums| {
            sums.estimate().map(|[mean, error]| mean * (signal / (signal + error + 1e-300)))
        })
        .collect()
}

impl Pool {
    pub fn learn_seasons(&mut self, layout: &Layout, states: &[&[f64]]) {
        self.rows = states.iter().map(|state| core(state).rows).sum();
        for (index, cycle) in layout.cycles.iter().enumerate() {
            let [mut shifts, mut gains] = [(); 2].map(|()| vec![Sums::default(); cycle.slots]);
            for state in states {
                let Core { noise, rows, usual_size, .. } = core(state);
                // Periods in rows are aligned at the series' ends.
                let origin = if cycle.season.needs_time() {
                    0
                } else {
                    cycle.slot(Moment { row: *rows, local: 0.0 })
                };
                let mean = noise.slow.mean();
                let variance =
                    noise.variance(&noise.slow, mean, self.usual(mean)) / (usual_size * usual_size);
                let slots = cycle.read(&state[CORE..]).1.iter().enumerate();
                for (place, slot) in slots.filter(|(_, slot)| slot.visits > 0.0) {
                    let (place, effect) =
                        ((place + cycle.slots - origin) % cycle.slots, slot.effect());
                    let error = variance / slot.visits.min(20.0);
                    shifts[place].add(effect.shift, 1.0 / error);
                    if !noise.support().is_signed {
                        let square = slot.base.max(0.0) * mean / usual_size;
                        gains[place].add(effect.gain, square / (error + OWN_VARIANCE * square));
                    }
                }
            }
            let effects = shrunk(&shifts).into_iter().zip(shrunk(&gains)).enumerate();
            let effects = effects.map(|(place, known)| match known {
                (None, None) if cycle.refines => {
                    self.seasons[index - 1].effects
                        [cycle.slot_within(&layout.cycles[index - 1], place)]
                }
                (shift, gain) => Effect { shift: shift.unwrap_or(0.0), gain: gain.unwrap_or(0.0) },
            });
            self.seasons[index].effects = effects.collect();
        }
    }
}
