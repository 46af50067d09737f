//! Many series in one stream, and the list of their incidents.

use std::hash::Hash;

use super::forecaster::{self, Checks};
use super::incident::{Incident, Moment};
use super::numbers::Size;
use super::report::{Batch, Reporter};
use super::series::{Counts, Layout, Row};
use super::settings::{Settings, Timing};
use super::silences::Silences;
use crate::data::buffer::zeros;
use crate::data::calendar::Clock;
use crate::data::groups::Groups;
use crate::data::key::Key;
use crate::data::outputs::Outputs;
use crate::data::rows::{Buffers, Input, Positions, Rows};
use crate::data::run::Run;
use crate::error::{Error, Result};
use crate::store::document::Contents;
use crate::store::{By, Store};

/// Watches one series, or one for each key, in constant memory for each.
///
/// NaN is a missing value. With times, a row that is no later than those already seen in its
/// series is skipped. Any error leaves the monitor as it was.
///
/// ```
/// use flatleader::monitor::{Kind, Monitor, Settings};
///
/// let mut load: Vec<f64> = (0..1000).map(|t| 50.0 + f64::from(t * t % 37) / 10.0).collect();
/// load[900] = 90.0;
/// let incidents = Monitor::new(Settings::default())?.update(&load)?;
/// assert_eq!((incidents.len(), incidents[0].row, incidents[0].kind), (1, 900, Kind::Spike));
/// # Ok::<(), flatleader::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Monitor<K = Key> {
    pub(crate) store: Store<K>,
    layout: Layout,
    rows: u64,
    silences: Silences,
}

impl Monitor {
    /// A monitor of one series.
    pub fn new(settings: Settings) -> Result<Self> {
        Self::with(&settings, false)
    }
}

impl<K> Monitor<K> {
    /// A monitor of one series for each key.
    pub fn keyed(settings: Settings) -> Result<Self> {
        Self::with(&settings, true)
    }

    fn with(settings: &Settings, is_keyed: bool) -> Result<Self> {
        let store = Store::new(forecaster::build(settings)?, is_keyed);
        Ok(Self { store, layout: Layout::new(settings), rows: 0, silences: Silences::default() })
    }

    fn reporter(&mut self) -> Reporter<'_, K> {
        Reporter { store: &mut self.store, layout: &self.layout, silences: &mut self.silences }
    }

    /// What saved state holds besides the series.
    pub(crate) fn origins(&self) -> [u64; 2] {
        [self.rows, self.silences.lag.to_bits()]
    }

    pub(crate) fn holding(contents: Contents<K, f64>) -> Result<Self> {
        let Contents { series: mut store, origins } = contents;
        let layout = Layout::new(&forecaster::settings(store.bank.model.spec())?);
        let &[rows @ 0..0x20_0000_0000_0000, lag] = &origins[..] else {
            return Err(Error::State("it is damaged: it has no count of rows".into()));
        };
        let mut silences = Silences::default();
        silences.lag = f64::from_bits(lag);
        for (series, state) in store.bank.states.chunks_exact_mut(layout.state_len()).enumerate() {
            if let Some(wait) = layout.arrivals(state).and_then(|arrivals| arrivals.wait()) {
                silences.resume(series, wait);
            }
        }
        Ok(Self { store, layout, rows, silences })
    }

    /// The keys in order of first appearance, if it has any.
    pub fn keys(&self) -> Option<&[K]> {
        self.store.keys()
    }

    /// The rows so far, skipped ones included. The next row gets this number.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// Numbers the next row `row`, as for a monitor that joins a stream late.
    pub fn number_from(&mut self, row: u64) {
        self.rows = row;
    }

    /// The rows that were skipped because they had been seen.
    pub fn skipped(&self) -> u64 {
        self.store.states().map(|state| Counts::of(state).skipped).sum::<f64>() as u64
    }

    /// The bytes of state for each series.
    pub fn state_bytes(&self) -> usize {
        self.layout.state_len() * size_of::<f64>()
    }

    /// Whether its values are the codes of labels.
    pub fn has_labels(&self) -> bool {
        self.layout.has_labels
    }

    /// The codes of the labels that its series follow.
    pub fn labels(&self) -> impl Iterator<Item = f64> {
        self.store.states().flat_map(|state| self.layout.labels(state)).copied()
    }
}

impl<K: Hash + Eq + Clone + Sync> Monitor<K> {
    /// Learns a batch of rows, and returns the incidents that it opens or continues.
    pub fn update<'a>(&mut self, rows: impl Into<Rows<'a>>) -> Result<Vec<Incident<K>>> {
        self.feed(None, rows.into(), Outputs::default(), Run::default())
    }

    /// As [`update`](Self::update), given the key of each row.
    pub fn update_by<'a>(
        &mut self,
        keys: &[K],
        rows: impl Into<Rows<'a>>,
    ) -> Result<Vec<Incident<K>>> {
        let groups = Groups::of(keys, Run::default())?;
        self.feed(Some(&By::rows(&groups, keys)), rows.into(), Outputs::default(), Run::default())
    }

    /// Learns one row, many times faster than a batch of one. `time` has the seconds, and their
    /// offset from UTC. Returns the five outputs of [`feed`](Self::feed), and the incidents.
    pub fn step(
        &mut self,
        key: Option<&K>,
        value: f64,
        time: Option<[f64; 2]>,
    ) -> Result<([f64; 5], Vec<Incident<K>>)> {
        self.check_time(time.is_some())?;
        let [time, utc_offset] = time.unwrap_or_default();
        // Nothing can fail after this, so the state changes in place.
        Clock::default().check(time, utc_offset)?;
        let moment = Moment { row: self.rows as f64, time };
        let row = Row {
            value,
            size: Size::One,
            moment,
            utc_offset,
            begins_batch: true,
            wants_band: true,
        };
        let known = match (&self.store.index, key) {
            (None, None) => Some(0),
            (Some(index), Some(key)) => index.get(key),
            _ => None,
        };
        let series = known.map_or_else(|| self.admit(key), Ok)?;
        let len = self.layout.state_len();
        let state = &mut self.store.bank.states[series as usize * len..][..len];
        let report = self.layout.update(state, &row, Run::default().instructions)?;
        self.rows += 1;
        let (mut results, odd) = (report.results(), report.incident.map(|own| (moment.row, own)));
        let batch = Batch {
            first: moment.row,
            times: Some(&[time]),
            due: &[report.due],
            series: &[series],
            odd: odd.as_slice(),
        };
        let incidents = self.reporter().collect(&batch, &mut results[..1]);
        Ok((results, incidents))
    }

    /// Gives a new key its series.
    fn admit(&mut self, key: Option<&K>) -> Result<u32> {
        let (groups, keys) = (Groups::of_sizes([0]), Vec::from_iter(key));
        let by = key.map(|_| By { groups: &groups, keys });
        let nothing: [f64; 0] = [];
        self.store.feed(
            by.as_ref(),
            Rows::from(&nothing),
            Some(Outputs::default()),
            Run::default(),
        )?;
        Ok(self.store.bank.len() as u32 - 1)
    }

    fn check_time(&self, is_given: bool) -> Result<()> {
        match (self.layout.time != Timing::None, is_given) {
            (true, false) => Err(Error::argument("this monitor needs the time of each row")),
            (false, true) => Err(Error::argument("this monitor takes no time")),
            _ => Ok(()),
        }
    }

    /// Reports the series that are late at the time `now`, though no row says so.
    pub fn advance(&mut self, now: f64) -> Vec<Incident<K>> {
        let moment = Moment { row: self.rows.saturating_sub(1) as f64, time: now };
        let late = if self.keys().is_some() {
            self.silences.overdue(now)
        } else {
            let wait = self.layout.arrivals(&mut self.store.bank.states).and_then(|own| own.wait());
            Vec::from_iter(wait.filter(|wait| wait.due < now).map(|wait| (0, wait)))
        };
        late.into_iter()
            .map(|(series, wait)| self.reporter().fall_silent(series, wait, moment, moment))
            .collect()
    }

    /// As [`update`](Self::update), with any of the per-row [outputs](Outputs::with) `alert` (1 or
    /// 0, and NaN for a skipped row), `expected`, `lower`, `upper` and `tail`.
    pub fn feed(
        &mut self,
        by: Option<&By<'_, K>>,
        rows: Rows<'_>,
        mut outputs: Outputs<'_>,
        run: Run<'_>,
    ) -> Result<Vec<Incident<K>>> {
        let (first, len, mut buffers) = (self.rows as usize, rows.len(), Buffers::default());
        let rows = self.store.bank.model.check(rows, Some(&mut outputs))?;
        let chunk = rows.chunk(0..len, &mut buffers)?;
        let times = chunk.inputs[Input::Time as usize];
        self.check_time(times.is_some())?;
        // Only other keys' rows need to know when a series is due.
        let mut due = zeros(if times.is_some() && by.is_some() { len } else { 0 })?;
        let mut spare = Vec::new();
        let alerts = match outputs.take("alert") {
            Some(alerts) => alerts,
            None => {
                spare.resize(len, 0.0);
                &mut spare[..]
            }
        };
        let mut wanted = outputs.rows(0..len).with("alert", alerts);
        if !due.is_empty() {
            wanted = wanted.with("due", &mut due);
        }
        // Copies of a monitor share its model, but each call needs a list of odd rows of its own.
        let checks = Checks::new(self.store.bank.model.description().clone(), self.layout.clone());
        self.store.bank.model.forecaster = checks.clone();
        let positions = Positions(first..first + len);
        self.store.feed(by, chunk.rows().with(Input::Position, &positions), Some(wanted), run)?;
        self.rows += len as u64;

        let series = match (by, &self.store.index) {
            (Some(by), Some(index)) => {
                let numbers: Vec<u32> =
                    by.keys.iter().map(|key| index.get(key).unwrap_or(0)).collect();
                by.groups.codes().into_iter().map(|group| numbers[group as usize]).collect()
            }
            _ => Vec::new(),
        };
        let batch = Batch {
            first: first as f64,
            times,
            due: &due,
            series: &series,
            odd: &checks.take_odd(),
        };
        Ok(self.reporter().collect(&batch, alerts))
    }
}
