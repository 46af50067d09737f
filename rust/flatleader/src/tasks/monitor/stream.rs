//! Many series in one stream, and the list of their incidents.

use std::hash::Hash;

use hashbrown::HashMap;

use super::forecaster::{self, OUTPUTS, PUBLIC};
use super::incident::{Incident, Kind, Moment, Record, Wait};
use super::series::{Counts, Layout};
use super::settings::{Settings, Timing};
use super::silences::Silences;
use crate::data::buffer::zeros;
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

    /// Reports the series that are late at the time `now`, though no row says so.
    pub fn advance(&mut self, now: f64) -> Vec<Incident<K>> {
        let moment = Moment { row: self.rows.saturating_sub(1) as f64, time: now };
        let late = self.silences.overdue(now);
        late.into_iter()
            .map(|(series, wait)| self.fall_silent(series, wait, moment, moment))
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
        if self.layout.time != Timing::None && times.is_none() {
            return Err(Error::argument("this monitor needs the time of each row"));
        }
        let mut own = (PUBLIC..OUTPUTS.len()).map(|_| zeros(len)).collect::<Result<Vec<_>>>()?;
        let mut spare = Vec::new();
        let alerts = match outputs.take("alert") {
            Some(alerts) => alerts,
            None => {
                spare.resize(len, 0.0);
                &mut spare[..]
            }
        };
        let mut wanted = outputs.rows(0..len).with("alert", alerts);
        for (name, column) in OUTPUTS[PUBLIC..].iter().zip(&mut own) {
            wanted = wanted.with(name, column);
        }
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
        let moment = |row: usize| Moment {
            row: (first + row) as f64,
            time: times.map_or(0.0, |all| all[row]),
        };
        Ok(self.collect(&own, alerts, &series, moment))
    }

    /// Gathers the incidents from the per-row outputs after the public ones, and adds the silences
    /// that other series' rows make clear.
    fn collect(
        &mut self,
        outputs: &[Vec<f64>],
        alerts: &mut [f64],
        series: &[u32],
        moment: impl Fn(usize) -> Moment,
    ) -> Vec<Incident<K>> {
        let (mut incidents, mut places) = (Vec::<Incident<K>>::new(), HashMap::new());
        let (mut silent, mut clock) = (HashMap::new(), 0.0);
        for (row, alert) in alerts.iter_mut().enumerate().filter(|(_, alert)| !alert.is_nan()) {
            let (own, now) = (series.get(row).map_or(0, |&own| own as usize), moment(row));
            let silence = if silent.is_empty() { None } else { silent.remove(&own) };
            if outputs[1][row] > 0.0 {
                let [_, opened, opened_time, start, start_time, kind, expected, seen, severity] =
                    std::array::from_fn(|output| outputs[output][row]);
                let start = Moment { row: start, time: start_time };
                let mut opened = Moment { row: opened - 1.0, time: opened_time };
                let mut place = *places
                    .get(&(own, opened.row.to_bits(), start.row.to_bits()))
                    .unwrap_or(&incidents.len());
                let mut is_new =
                    incidents.get(place).map_or(*alert > 0.0, |earlier| earlier.is_new);
                if let Some((earlier, _, reported)) =
                    silence.filter(|_| Kind::of(kind) == Kind::Silence)
                {
                    (place, opened, is_new, *alert) = (earlier, reported, true, 0.0);
                }
                let record = Record {
                    opened,
                    severity,
                    ..Record::new(Kind::of(kind), start, expected, seen)
                };
                let incident = self.incident(own, &record, now, is_new);
                places.insert((own, opened.row.to_bits(), start.row.to_bits()), place);
                match incidents.get_mut(place) {
                    Some(earlier) => *earlier = incident,
                    None => incidents.push(incident),
                }
            }
            if self.layout.time != Timing::None {
                clock = self.silences.arrive(own, Wait { last: now, due: outputs[0][row] });
                for (late, wait) in self.silences.overdue(clock) {
                    silent.insert(late, (incidents.len(), wait, now));
                    incidents.push(self.incident(late, &Record::silence(wait, now), now, true));
                    *alert = 1.0;
                }
            }
        }
        for (late, (place, wait, opened)) in silent {
            let end = Moment { time: clock.max(opened.time), ..moment(alerts.len() - 1) };
            incidents[place] = self.fall_silent(late, wait, opened, end);
        }
        incidents
    }

    /// Notes in a series' state that its silence has been reported.
    fn fall_silent(
        &mut self,
        series: usize,
        wait: Wait,
        opened: Moment,
        end: Moment,
    ) -> Incident<K> {
        let (record, len) =
            (Record { opened, ..Record::silence(wait, end) }, self.layout.state_len());
        if let Some(arrivals) =
            self.layout.arrivals(&mut self.store.bank.states[series * len..][..len])
        {
            arrivals.fall_silent(record);
        }
        self.incident(series, &record, end, true)
    }

    fn incident(&self, series: usize, record: &Record, end: Moment, is_new: bool) -> Incident<K> {
        let times = [record.opened, record.start, end]
            .map(|moment| (self.layout.time != Timing::None).then_some(moment.time));
        Incident {
            key: self.keys().map(|keys| keys[series].clone()),
            kind: Kind::of(record.kind),
            is_new,
            row: record.opened.row as u64,
            start: record.start.row as u64,
            end: end.row as u64,
            time: times[0],
            start_time: times[1],
            end_time: times[2],
            expected: record.expected,
            seen: record.seen,
            severity: record.severity,
        }
    }
}
