//! From the odd rows of a batch to its list of incidents.

use hashbrown::HashMap;

use super::forecaster::Odd;
use super::incident::{Incident, Kind, Moment, Record, Wait};
use super::series::Layout;
use super::settings::Timing;
use super::silences::Silences;
use crate::store::Store;

/// Rows that have been learnt.
pub struct Batch<'a> {
    /// The position of the first in the stream.
    pub first: f64,
    pub times: Option<&'a [f64]>,
    /// With keys, each row's series, and with times too, when its next row is due.
    pub series: &'a [u32],
    pub due: &'a [f64],
    pub odd: &'a [Odd],
}

impl Batch<'_> {
    fn moment(&self, row: usize) -> Moment {
        Moment { row: self.first + row as f64, time: self.times.map_or(0.0, |all| all[row]) }
    }

    fn series(&self, row: usize) -> usize {
        self.series.get(row).map_or(0, |&own| own as usize)
    }
}

/// The incidents so far, and the place among them of each series, opening row and start.
struct List<K> {
    incidents: Vec<Incident<K>>,
    places: HashMap<(usize, u64, u64), usize>,
}

/// A silence that another series' row has shown: its place in the list, and that row.
type Silence = (usize, Wait, Moment);

/// The parts of a monitor that its reports need.
pub struct Reporter<'a, K> {
    pub store: &'a mut Store<K>,
    pub layout: &'a Layout,
    pub silences: &'a mut Silences,
}

impl<K: Clone> Reporter<'_, K> {
    /// The incidents of the odd rows, and the silences that other series' rows make clear.
    pub fn collect(&mut self, batch: &Batch<'_>, alerts: &mut [f64]) -> Vec<Incident<K>> {
        let mut list = List { incidents: Vec::new(), places: HashMap::new() };
        if self.layout.time == Timing::None || self.store.keys().is_none() {
            for (position, record) in batch.odd {
                let row = (position - batch.first) as usize;
                self.enter(&mut list, batch, row, *record, None, &mut alerts[row]);
            }
            return list.incidents;
        }
        let (mut silent, mut clock) = (HashMap::<usize, Silence>::new(), 0.0);
        let mut odd = batch.odd.iter().peekable();
        for (row, alert) in alerts.iter_mut().enumerate().filter(|(_, alert)| !alert.is_nan()) {
            let (own, now) = (batch.series(row), batch.moment(row));
            let silence = if silent.is_empty() { None } else { silent.remove(&own) };
            if let Some((_, record)) = odd.next_if(|next| next.0 == now.row) {
                self.enter(&mut list, batch, row, *record, silence, alert);
            }
            clock = self.silences.arrive(own, Wait { last: now, due: batch.due[row] });
            for (late, wait) in self.silences.overdue(clock) {
                silent.insert(late, (list.incidents.len(), wait, now));
                list.incidents.push(self.incident(late, &Record::silence(wait, now), now, true));
                *alert = 1.0;
            }
        }
        for (late, (place, wait, opened)) in silent {
            let end = Moment { time: clock.max(opened.time), ..batch.moment(alerts.len() - 1) };
            list.incidents[place] = self.fall_silent(late, wait, opened, end);
        }
        list.incidents
    }

    /// Enters an odd row's incident in the list, or brings its entry up to date.
    fn enter(
        &self,
        list: &mut List<K>,
        batch: &Batch<'_>,
        row: usize,
        mut record: Record,
        silence: Option<Silence>,
        alert: &mut f64,
    ) {
        let own = batch.series(row);
        let identity =
            |record: &Record| (own, record.opened.row.to_bits(), record.start.row.to_bits());
        let mut place = *list.places.get(&identity(&record)).unwrap_or(&list.incidents.len());
        let mut is_new = list.incidents.get(place).map_or(*alert > 0.0, |earlier| earlier.is_new);
        if let Some((earlier, _, reported)) =
            silence.filter(|_| Kind::of(record.kind) == Kind::Silence)
        {
            (place, record.opened, is_new, *alert) = (earlier, reported, true, 0.0);
        }
        let incident = self.incident(own, &record, batch.moment(row), is_new);
        list.places.insert(identity(&record), place);
        match list.incidents.get_mut(place) {
            Some(earlier) => *earlier = incident,
            None => list.incidents.push(incident),
        }
    }

    /// Notes in a series' state that its silence has been reported.
    pub fn fall_silent(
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
            key: self.store.keys().map(|keys| keys[series].clone()),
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
