//! How rare a long spell is: of one repeated value, of silence, or of a label's absence.

use bytemuck::{Pod, Zeroable};

use super::peaks::MEMORY;

/// The nats that each check of spells pays for being one of several.
const COST: f64 = 2.3;
/// The weight of the prior, in spells.
const FAKES: f64 = 3.0;
/// A spell must be this much longer than any ordinary one, whatever the fit says.
const BEYOND_LONGEST: f64 = 1.5;

/// Lengths are taken as exponential. The scale is fitted to their second moment, so that a few
/// long spells among many short ones decide it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Spells {
    count: f64,
    sum: f64,
    squares: f64,
    longest: f64,
    /// The recent spells that were incidents, and the length of the last.
    incidents: f64,
    last_incident: f64,
}

impl Spells {
    pub fn count(&self) -> f64 {
        self.count
    }

    pub fn mean(&self) -> f64 {
        self.sum / self.count.max(1.0)
    }

    /// Whether the lengths are nearly all alike.
    pub fn is_regular(&self) -> bool {
        self.squares * self.count < 1.1 * self.sum * self.sum
    }

    /// The scale, the spells that it rests on, and the rarity of a spell's start.
    fn fit(&self, unit: f64, rows: f64) -> [f64; 3] {
        let (sum, squares) = (self.sum + FAKES * unit, self.squares + 2.0 * FAKES * unit * unit);
        let spells = (sum * sum / squares).max(FAKES);
        let apart = rows.min(MEMORY) / (self.count + 1.0);
        [squares / (2.0 * sum), spells, if apart > 1.0 { apart.ln() - COST } else { -COST }]
    }

    /// The score of a spell after this many rows. `unit` is the scale to be expected beforehand.
    pub fn score(&self, length: f64, unit: f64, rows: f64) -> f64 {
        if length <= BEYOND_LONGEST * self.longest {
            return 0.0;
        }
        let [scale, spells, start] = self.fit(unit, rows);
        start + spells * (length / (spells * scale)).ln_1p()
    }

    /// The length past which the score is above `threshold`.
    pub fn bound(&self, threshold: f64, unit: f64, rows: f64) -> f64 {
        let [scale, spells, start] = self.fit(unit, rows);
        let length = spells * scale * ((threshold - start) / spells).min(50.0).exp_m1();
        length.max(BEYOND_LONGEST * self.longest)
    }

    /// Learns a spell that is over, `rows` after the one before. Two incidents are left out, so
    /// that they hide no later one. A third is the way of this series, up to the second's length.
    pub fn learn(&mut self, mut length: f64, was_incident: bool, rows: f64) {
        let kept = 1.0 / (1.0 + rows / MEMORY);
        self.incidents = self.incidents * kept + f64::from(u8::from(was_incident));
        if was_incident {
            length = length.min(std::mem::replace(&mut self.last_incident, length));
            if self.incidents <= 2.0 {
                return;
            }
        }
        self.count = self.count * kept + 1.0;
        self.sum = self.sum * kept + length;
        self.squares = self.squares * kept + length * length;
        self.longest = length.max(self.longest * (0.9 + 0.1 * kept));
    }
}
