//! The check of a series of labels: a new one, or one that stays away.

use bytemuck::{Pod, Zeroable};

use super::average::clip;
use super::incident::{Finding, Kind, Moment, Record};
use super::peaks::MEMORY;
use super::spells::Spells;

/// The most labels that a series follows. Past that, the rarest makes room.
pub const MOST_LABELS: usize = 256;
/// The absences that a label must have had before it can be missed, unless it is seldom away.
const LEAST_ABSENCES: f64 = 20.0;
/// The shortest absence that can be an incident, and the rows before any is judged.
const LEAST_ROWS: f64 = 12.0;
/// New labels are ordinary while there have been more than this of late.
const FREQUENT: f64 = 5.0;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Label {
    /// The series' own count of rows when it last came, and that row.
    last_row: f64,
    last: Moment,
    count: f64,
    absences: Spells,
    has_vanished: f64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Labels {
    rows: f64,
    len: f64,
    /// The last row with a new label that was no incident.
    last_new: f64,
    recent_incidents: f64,
    /// The rows whose label differed from the one before.
    changes: f64,
    codes: [f64; MOST_LABELS],
    /// The row after which each label is missed, or 0 if it will not be.
    due: [f64; MOST_LABELS],
    labels: [Label; MOST_LABELS],
    record: Record,
}

impl Labels {
    pub fn is_ready(&self) -> bool {
        self.rows >= LEAST_ROWS
    }

    /// The codes of the labels that it follows.
    pub fn codes(&self) -> &[f64] {
        &self.codes[..(self.len as usize).min(MOST_LABELS)]
    }

    pub fn update(&mut self, code: f64, moment: Moment, threshold: f64) -> Finding<'_> {
        self.rows += 1.0;
        self.recent_incidents *= 1.0 - 5.0 / MEMORY;
        let (rows, len) = (self.rows, self.codes().len());
        let Some(place) = self.codes().iter().position(|&known| known == code) else {
            return self.add(code, moment, threshold);
        };
        // The labels share one part of alpha.
        let needed = threshold + (len as f64).ln() - 1.0;
        let label = &mut self.labels[place];
        let absence = rows - label.last_row - 1.0;
        if absence > 0.0 {
            self.changes += 1.0;
            label.absences.learn(absence, label.has_vanished > 0.0, absence);
        }
        label.count += 1.0;
        (label.last_row, label.last, label.has_vanished) = (rows, moment, 0.0);
        // Labels often come in runs, so only its absences say how long it may stay away.
        let absences = &label.absences;
        let span = label.count + absences.mean() * absences.count();
        if absences.count() >= LEAST_ABSENCES {
            self.due[place] = rows + absences.bound(needed, absences.mean(), span).max(LEAST_ROWS);
        } else if label.count >= 200.0 {
            self.due[place] =
                rows + absences.bound(needed, absences.mean().max(1.0), span).max(2.0 * LEAST_ROWS);
        }
        let Some(gone) = self.due[..len].iter().position(|&due| due > 0.0 && rows > due) else {
            return Finding::default();
        };
        let label = &mut self.labels[gone];
        (self.due[gone], label.has_vanished) = (0.0, 1.0);
        self.record = Record::new(Kind::VanishedLabel, label.last, self.codes[gone], code);
        self.record.severity = ((rows - label.last_row) / (label.absences.mean() + 1.0)).min(10.0);
        Finding { score: threshold, record: Some(&mut self.record) }
    }

    /// A new label is an incident if the list had long looked complete.
    fn add(&mut self, code: f64, moment: Moment, threshold: f64) -> Finding<'_> {
        let count = |place: &usize| self.labels[*place].count;
        let place = match self.codes().len() {
            MOST_LABELS => {
                (0..MOST_LABELS).min_by(|a, b| count(a).total_cmp(&count(b))).unwrap_or(0)
            }
            len => len,
        };
        self.len = self.len.max(place as f64 + 1.0);
        (self.codes[place], self.due[place]) = (code, 0.0);
        self.labels[place] =
            Label { count: 1.0, last_row: self.rows, last: moment, ..Label::zeroed() };
        let quiet = self.rows - self.last_new;
        let is_settled = quiet >= (self.rows / 2.0).min(MEMORY) && self.recent_incidents < FREQUENT;
        // Where labels come in runs, a row is less of a chance for a new one.
        let run =
            if self.changes < 3.0 { 1.0 } else { clip(self.rows / self.changes / 4.0, 1.0, 5.0) };
        let score = if is_settled { 2.0 * (quiet / run / 2.0).ln() } else { 0.0 };
        if score <= threshold {
            self.last_new = self.rows;
            return Finding { score, record: None };
        }
        self.recent_incidents += 1.0;
        self.record = Record::new(Kind::NewLabel, moment, code, code);
        self.record.severity = 1.0;
        Finding { score, record: Some(&mut self.record) }
    }
}
