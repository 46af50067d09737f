//! A pass over a column: each component scores a window of rows, and the results are averaged.

use super::average::Average;
use super::{Mixture, flag};
use crate::column::{Column, Window};
use crate::engine::{Coder, Pass, Workspace, read_rows};
use crate::error::{Error, Result};
use crate::forecast::Forecast;
use crate::outputs::{KINDS, Outputs, put};
use crate::run::Run;
use crate::tails::Tails;

/// The rows whose results are held for every component at once. It is no power of two, since that
/// would make the components' columns collide in cache.
const WINDOW: usize = 2008;

impl Mixture {
    pub(super) fn feed_in_windows(&self, state: &mut [f64], pass: Pass<'_>) -> Result<()> {
        let Pass { column, mut outputs, run, workspace } = pass;
        let Some(outputs) = outputs.as_mut().filter(|outputs| !outputs.is_empty()) else {
            return self.feed_components(state, column, outputs, run, workspace);
        };
        let (width, mut results, mut buffer) = (self.about.width, Default::default(), Vec::new());
        let (rows, mut first) = (column.size() / width, 0);
        while first < rows {
            let end = rows.min(first + if self.is_ready(state) { WINDOW } else { 1 });
            let values = read_rows(column, first..end, width, &mut buffer)?;
            let pass =
                Pass { column: &values, outputs: Some(outputs.rows(first..end)), run, workspace };
            self.feed_window(state, pass, &mut results)
                .map_err(|error| error.at_row(|row| first + row))?;
            first = end;
        }
        Ok(())
    }

    /// Scores rows that all lie after the warm-up, or one row within it.
    fn feed_window(
        &self,
        state: &mut [f64],
        pass: Pass<'_>,
        results: &mut [Vec<f64>; KINDS],
    ) -> Result<()> {
        let Pass { column, outputs, run, workspace } = pass;
        let mut outputs = outputs.unwrap_or_default();
        let rows = column.size() / self.about.width;
        let scores = self.is_ready(state).then(|| self.scores(state)).transpose()?;

        let mut wanted = outputs.slots().map(|slot| slot.is_some());
        (wanted[0], wanted[1], wanted[2]) = (true, false, outputs.wants_totals());
        let mut wanted = wanted.into_iter();
        let mut results = Outputs::from_slots(results.each_mut().map(|result| {
            wanted.next()?.then(|| {
                result.resize(rows * self.components.len(), 0.0);
                result.as_mut_slice()
            })
        }));
        let shares = results.rows(0..rows * self.components.len());
        self.feed_components(state, column, Some(shares), run, workspace)?;

        let Some(scores) = scores else {
            outputs.columns().for_each(|column| column.fill(f64::NAN));
            if results.hindsights.is_some_and(|all| !all.iter().any(|value| value.is_nan())) {
                let score = self.score(state)?;
                put(&mut outputs.regrets, 0, score.regret);
                put(&mut outputs.hindsights, 0, score.hindsight);
            }
            return Ok(());
        };
        run.instructions.run(Average { grid: self.grid, scores: &scores, results, outputs, rows });
        Ok(())
    }

    /// Feeds each live component, writing its results to its share of `results`.
    fn feed_components(
        &self,
        state: &mut [f64],
        column: &dyn Column,
        mut results: Option<Outputs<'_>>,
        run: Run<'_>,
        workspace: &mut Workspace,
    ) -> Result<()> {
        let (rows, width) = (column.size() / self.about.width, self.about.width);
        let (mut last_out, mut saved) = (None::<(usize, Error)>, Vec::new());
        for (coder, range) in &self.components {
            let mut share = results.as_mut().map(|results| results.take_front(rows));
            let (mut scored, mut parting) = (0, None);
            if state[flag(range)] == 0.0 {
                let own = &mut state[range.clone()];
                own.clone_into(&mut saved);
                let mut feed = |own: &mut [f64], rows: usize| {
                    let column = &Window { column, range: 0..rows * width };
                    let outputs = share.as_mut().map(|share| share.rows(0..rows));
                    coder.feed(own, Pass { column, outputs, run, workspace })
                };
                scored = match feed(own, rows) {
                    Ok(()) => rows,
                    Err(Error::Value(invalid)) if invalid.outside_support => {
                        let row = invalid.row;
                        own.copy_from_slice(&saved);
                        feed(own, row)?;
                        if share.as_ref().is_some_and(Outputs::wants_tails) && coder.is_ready(own) {
                            parting = Some(parting_tails(&**coder, own, column, row)?);
                        }
                        state[flag(range)..range.end].fill(0.0);
                        state[flag(range)] = 1.0;
                        if last_out.as_ref().is_none_or(|(last, _)| row >= *last) {
                            last_out = Some((row, Error::Value(invalid)));
                        }
                        row
                    }
                    Err(error) => return Err(error),
                };
            }
            share
                .iter_mut()
                .flat_map(Outputs::columns)
                .for_each(|column| column[scored..].fill(f64::INFINITY));
            if let (Some(share), Some(Tails { lower, upper })) = (&mut share, parting) {
                put(&mut share.lower_tails, scored, lower);
                put(&mut share.upper_tails, scored, upper);
            }
        }
        match last_out {
            Some((_, error)) if self.live(state).next().is_none() => Err(error),
            _ => Ok(()),
        }
    }
}

/// At the outcome that puts a component out, its forecast still counts towards the tails.
fn parting_tails(
    coder: &dyn Coder,
    state: &[f64],
    column: &dyn Column,
    row: usize,
) -> Result<Tails> {
    let x = column.read(row..row + 1, &mut Vec::new())?[0];
    Forecast::new(coder.description(), coder.laws(state)?).tails(x)
}
