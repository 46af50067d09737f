//! Incidents, as a series holds them and as they are reported.

use std::fmt;

use bytemuck::{Pod, Zeroable};

/// What went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// A few values were too high.
    Spike,
    /// A few values were too low.
    Dip,
    /// The values stayed high.
    ShiftUp,
    /// The values stayed low.
    ShiftDown,
    /// The values varied more than usual.
    MoreSpread,
    /// The values varied less than usual.
    LessSpread,
    /// One value was repeated for too long.
    Stuck,
    /// No row came for too long.
    Silence,
    /// Too many values were missing.
    Missing,
    /// A label came for the first time, long after the others.
    NewLabel,
    /// A label stayed away for too long.
    VanishedLabel,
}

impl Kind {
    const ALL: [Self; 11] = [
        Self::Spike,
        Self::Dip,
        Self::ShiftUp,
        Self::ShiftDown,
        Self::MoreSpread,
        Self::LessSpread,
        Self::Stuck,
        Self::Silence,
        Self::Missing,
        Self::NewLabel,
        Self::VanishedLabel,
    ];

    /// The kind in plain words.
    pub fn name(self) -> &'static str {
        match self {
            Self::Spike => "spike",
            Self::Dip => "dip",
            Self::ShiftUp => "level shift up",
            Self::ShiftDown => "level shift down",
            Self::MoreSpread => "more spread",
            Self::LessSpread => "less spread",
            Self::Stuck => "stuck",
            Self::Silence => "stopped reporting",
            Self::Missing => "missing values",
            Self::NewLabel => "new label",
            Self::VanishedLabel => "vanished label",
        }
    }

    pub(super) fn code(self) -> f64 {
        f64::from(self as u8)
    }

    pub(super) fn of(code: f64) -> Self {
        Self::ALL[(code as usize).min(Self::ALL.len() - 1)]
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

/// Something that went wrong. Rows are numbered from 0, over all keys and batches.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Incident<K> {
    /// Its key, if the series have keys.
    pub key: Option<K>,
    /// What it is so far. A spike that lasts becomes a level shift.
    pub kind: Kind,
    /// False if an earlier batch has reported it, and this one only continues it.
    pub is_new: bool,
    /// The row on which it became clear.
    pub row: u64,
    /// Its first row, or the last row before a silence or an absence.
    pub start: u64,
    /// Its last row so far.
    pub end: u64,
    /// The time of `row`, if the rows have times.
    pub time: Option<f64>,
    /// The time of `start`.
    pub start_time: Option<f64>,
    /// The time of `end`.
    pub end_time: Option<f64>,
    /// The value that was expected on `row`. For a silence it is the longest ordinary wait, for
    /// missing values their usual share, and for a label its code.
    pub expected: f64,
    /// What was seen instead.
    pub seen: f64,
    /// The sum of its rows' distances from the forecast, in half-widths of the band. A row that is
    /// stuck, missing or overdue counts as 1. It ranks incidents across keys.
    pub severity: f64,
}

/// A row's position in the stream, and its time (0 if there is none).
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Moment {
    pub row: f64,
    pub time: f64,
}

/// A series' last row, and the time after which its next is late: NaN if that is unknown, or if
/// its silence has been reported.
#[derive(Clone, Copy, Debug)]
pub struct Wait {
    pub last: Moment,
    pub due: f64,
}

/// An incident so far.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Record {
    pub kind: f64,
    pub start: Moment,
    /// The row that reported it, once `is_reported` is set.
    pub opened: Moment,
    pub is_reported: f64,
    pub expected: f64,
    pub seen: f64,
    pub severity: f64,
}

impl Record {
    pub fn new(kind: Kind, start: Moment, expected: f64, seen: f64) -> Self {
        Self { kind: kind.code(), start, expected, seen, ..Self::zeroed() }
    }

    /// A silence until `end`. A series that reports regularly is late after about six rows.
    pub fn silence(Wait { last, due }: Wait, end: Moment) -> Self {
        let (allowed, waited) = (due - last.time, end.time - last.time);
        let severity = 6.0 * waited / allowed;
        Self { opened: end, severity, ..Self::new(Kind::Silence, last, allowed, waited) }
    }

    /// Adds a row this many half-widths of the band from its forecast. The cap lets a long
    /// incident outrank one absurd value.
    pub fn add(&mut self, distance: f64) {
        self.severity += distance.min(10.0);
    }
}

/// What one check makes of one row.
#[derive(Default)]
pub struct Finding<'a> {
    /// −log of the chance per row of anything so odd.
    pub score: f64,
    /// The incident that the row is part of.
    pub record: Option<&'a mut Record>,
}
