//! All the candidates of a selection, as one [`Forecaster`].

use std::sync::Arc;

use super::Standing;
use super::candidates::Candidates;
use super::series::{MOST_KEPT, Row, Series};
use super::state::State;
use crate::combine::Ensemble;
use crate::data::outputs::Outputs;
use crate::data::rows::{Buffers, Chunk, INPUTS, Input};
use crate::data::run::Run;
use crate::data::score::{Parameters, Score};
use crate::engine::{Forecaster, Merge, Pass, Workspace};
use crate::error::{Error, Result};
use crate::family::Description;

/// The numbers that are converted at once, and then shown to every candidate.
const CHUNK: usize = 1 << 20;
/// A larger state than this many bytes is too dear to build again for each look at a short series.
const MOST_REBUILT: usize = 1 << 14;

impl Candidates {
    /// The state of a series, which for a short one is built from its rows.
    pub(super) fn state(&self, series: &Series) -> Arc<State> {
        let (rows, unscored) = match series {
            Series::Long(state) => return state.clone(),
            Series::Short { rows, unscored } => (rows, usize::from(*unscored)),
        };
        let (mut state, workspace) = (State::default(), &mut Workspace::default());
        for (rows, is_scored) in [(&rows[..unscored], false), (&rows[unscored..], true)] {
            if rows.is_empty() {
                continue;
            }
            let outcomes: Vec<f64> = rows.iter().map(|row| row.1.unwrap_or(f64::NAN)).collect();
            let (inputs, len) = ([None; INPUTS], rows.len());
            let chunk = Chunk { outcomes: &outcomes, inputs, labels: None, width: 1, len };
            let (outputs, run) = (is_scored.then(Outputs::default), Run::on_threads(1));
            let pass = Pass { rows: chunk.rows(), outputs, run, workspace };
            // Plain numbers only ever end a candidate, and nothing can interrupt this pass.
            let _ = self.feed_chunk(&mut state, &chunk, &|row| rows[row].0, pass);
        }
        Arc::new(state)
    }

    /// Changes the state of a series, which is long from then on.
    fn change<R>(&self, series: &mut Series, change: impl FnOnce(&mut State) -> R) -> R {
        let mut state = self.state(&std::mem::take(series));
        let result = change(Arc::make_mut(&mut state));
        *series = Series::Long(state);
        result
    }

    fn model_bytes(&self) -> usize {
        (self.models.state_len() + self.tests.state_len()) * size_of::<f64>()
    }

    fn keeps_rows(&self) -> bool {
        self.about.width == 1 && self.model_bytes() <= MOST_REBUILT
    }

    /// The rows of a pass, if they are a few plain numbers.
    fn few(&self, pass: &Pass<'_>) -> Result<Option<Vec<Row>>> {
        let is_plain = pass.rows.inputs().all(|(input, ..)| input == Input::Position);
        if !(is_plain && self.keeps_rows() && pass.rows.len() <= MOST_KEPT) {
            return Ok(None);
        }
        let mut buffers = Buffers::default();
        let chunk = pass.rows.chunk(0..pass.rows.len(), &mut buffers)?;
        let is_plain = chunk.labels.is_none() && !chunk.outcomes.iter().any(|x| x.is_infinite());
        let positions = chunk.inputs[Input::Position as usize].filter(|_| is_plain);
        let row = |(&row, &x): (&f64, &f64)| (row as usize, (!x.is_nan()).then_some(x));
        Ok(positions.map(|positions| positions.iter().zip(chunk.outcomes).map(row).collect()))
    }

    fn winner(&self, series: &Series) -> Option<Standing> {
        self.rank(&self.state(series), |_| true, Run::on_threads(1)).ok()?.into_winner()
    }
}

impl Forecaster<Series> for Candidates {
    fn description(&self) -> &Description {
        &self.about
    }

    fn state_len(&self) -> usize {
        1
    }

    /// A series gets its models only once it has enough rows, so many keys need not be large.
    fn state_bytes(&self) -> usize {
        let bytes = self.model_bytes() + size_of::<State>();
        if self.keeps_rows() { bytes.min(1 << 10) + 1 } else { bytes }
    }

    fn is_state(&self, series: &[Series]) -> bool {
        let State { profile, models, exits, tests, sketch, censored, .. } = match &series[0] {
            Series::Long(state) => &**state,
            Series::Short { rows, unscored } => {
                let most = if self.keeps_rows() { MOST_KEPT } else { 0 };
                return (usize::from(*unscored)..=most).contains(&rows.len());
            }
        };
        let suits = |ensemble: &Ensemble, own: &[f64]| {
            (own.is_empty() && profile.count == 0)
                || (own.len() == ensemble.state_len() && ensemble.is_state(own))
        };
        profile.is_valid()
            && sketch.is_valid()
            && censored.is_valid()
            && suits(&self.models, models)
            && suits(&self.tests, tests)
            && exits.is_sorted_by(|a, b| a.0 < b.0)
    }

    fn takes(&self, input: Input) -> bool {
        matches!(input, Input::Position | Input::Weights | Input::Upper)
    }

    fn outputs(&self) -> &[&'static str] {
        &[]
    }

    fn rows(&self, series: &[Series]) -> u64 {
        match &series[0] {
            Series::Short { rows, .. } => rows.len() as u64,
            Series::Long(own) => {
                (own.profile.count + own.profile.missing) / self.about.width as u64
            }
        }
    }

    fn is_ready(&self, series: &[Series]) -> bool {
        self.state(&series[0]).profile.count > 0
    }

    fn feed(&self, series: &mut [Series], pass: Pass<'_>) -> Result<()> {
        if self.few(&pass)?.is_some_and(|rows| series[0].keep(&rows, pass.outputs.is_some())) {
            return Ok(());
        }
        let (all, mut first) = (pass.rows, 0);
        // Positions are read only for a row that ends a candidate.
        let rows = all.without(Input::Position);
        self.change(&mut series[0], |state| {
            Pass { rows, ..pass }.in_chunks(CHUNK, |chunk, pass| {
                self.feed_chunk(state, chunk, &|row| all.position(first + row), pass)?;
                first += chunk.len;
                Ok(())
            })
        })
    }

    /// The winner's.
    fn score(&self, series: &[Series]) -> Result<Score> {
        let winner = self.winner(&series[0]);
        winner.map(|winner| winner.score).ok_or_else(|| Error::argument("there is no winner"))
    }

    fn parameters(&self, series: &[Series]) -> Parameters {
        self.winner(&series[0]).map_or(Vec::new(), |winner| winner.parameters)
    }

    /// A test reads a series in order.
    fn merging(&self) -> Option<&dyn Merge<Series>> {
        let merges = self.models.members().all(|member| member.merging().is_some());
        (merges && self.tests.len() == 0).then_some(self)
    }
}

impl Merge<Series> for Candidates {
    fn merge(&self, series: &mut [Series], later: &[Series]) -> Result<()> {
        if matches!(&later[0], Series::Short { rows, .. } if series[0].keep(rows, false)) {
            return Ok(());
        }
        let later = self.state(&later[0]);
        self.change(&mut series[0], |own| {
            own.add(&later.profile, later.declared, &later.labels)?;
            own.sketch.merge(&later.sketch);
            own.censored.merge(&later.censored);
            own.lacks_sketch |= later.lacks_sketch;
            own.is_weighted |= later.is_weighted;
            later.exits.iter().for_each(|(member, why)| own.note_exit(*member, why.clone()));
            if !later.models.is_empty() {
                self.prepare(own);
                for member in 0..self.models.len() {
                    if let Err(error) = self.models.merge(member, &mut own.models, &later.models) {
                        own.note_exit(member, error.into());
                    }
                }
            }
            Ok(())
        })
    }

    fn append(&self, series: &mut [Series], later: &[Series]) {
        let later = match &later[0] {
            Series::Long(later) => later,
            // It began at this series' summary, so it holds every row.
            Series::Short { rows, .. } => {
                return series[0] = Series::Short { rows: rows.clone(), unscored: 0 };
            }
        };
        self.change(&mut series[0], |own| {
            (own.profile, own.declared) = (later.profile.clone(), later.declared.or(own.declared));
            (own.sketch, own.censored) = (later.sketch.clone(), later.censored.clone());
            (own.lacks_sketch, own.is_weighted) = (later.lacks_sketch, later.is_weighted);
            own.labels.merge(&later.labels);
            later.exits.iter().for_each(|(member, why)| own.note_exit(*member, why.clone()));
            if !later.models.is_empty() {
                self.prepare(own);
                self.models.append(&mut own.models, &later.models);
            }
        });
    }
}
