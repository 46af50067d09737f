//! One direction of a search: where it starts, how it is scaled, and how far it may go.

/// The value `origin + unit·u`, or `origin + unit·exp(u)`, for u within `bounds`. It starts at 0.
#[derive(Clone, Copy, Debug)]
pub(super) struct Coordinate {
    origin: f64,
    unit: f64,
    is_log: bool,
    pub bounds: [f64; 2],
    /// Whether it is searched as a real number, and then rounded.
    pub is_whole: bool,
}

impl Coordinate {
    pub fn fixed(value: f64) -> Self {
        Self { origin: value, unit: 0.0, is_log: false, bounds: [0.0; 2], is_whole: false }
    }

    /// A number within `limits`, for which `unit` is a large change.
    pub fn linear(start: f64, unit: f64, limits: [f64; 2]) -> Self {
        let origin = start.max(limits[0]).min(limits[1]);
        Self { unit, bounds: limits.map(|limit| (limit - origin) / unit), ..Self::fixed(origin) }
    }

    /// A positive number within `limits`.
    pub fn positive(start: f64, limits: [f64; 2]) -> Self {
        Self::beyond(0.0, 1.0, start, limits)
    }

    /// A number on one `side` of `end`, at a distance within `limits`.
    pub fn beyond(end: f64, side: f64, distance: f64, limits: [f64; 2]) -> Self {
        let distance = distance.min(limits[1]).max(limits[0]);
        let bounds = limits.map(|limit| limit.ln() - distance.ln());
        Self { unit: side * distance, is_log: true, bounds, ..Self::fixed(end) }
    }

    /// A whole number that lies from 0 to `most` past `end`, on one `side`.
    pub fn whole(end: f64, side: f64, distance: f64, most: f64) -> Self {
        if most < 1.0 {
            return Self::fixed(end);
        }
        // The search keeps just clear of `end`, past which the likelihood does not exist.
        let limits = [1.05, most + 1.0];
        Self { is_whole: true, ..Self::beyond(end - side, side, distance + 1.0, limits) }
    }

    /// How near a whole number must lie to be worth trying. Far from the end the loss is a parabola,
    /// so the nearest is the best.
    pub fn rounding(&self) -> f64 {
        if self.unit.abs() > 20.0 { 0.51 } else { 0.9 }
    }

    pub fn value(&self, u: f64) -> f64 {
        self.origin + self.unit * if self.is_log { u.exp() } else { u }
    }

    pub fn start(&self) -> f64 {
        self.value(0.0)
    }

    /// The same coordinate, with `offset` added to its values.
    pub fn plus(self, offset: f64) -> Self {
        Self { origin: self.origin + offset, ..self }
    }

    /// The same coordinate, starting where `u` is now.
    pub fn starting_at(self, u: f64) -> Self {
        let bounds = self.bounds.map(|bound| bound - u);
        match self.is_log {
            true => Self { unit: self.unit * u.exp(), bounds, ..self },
            false => Self { origin: self.value(u), bounds, ..self },
        }
    }
}
