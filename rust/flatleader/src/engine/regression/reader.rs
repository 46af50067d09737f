//! Turns a chunk into rows, and says what is wrong with any that cannot be one.

use super::response::Row;
use crate::data::design::Design;
use crate::data::rows::{Chunk, Input, Rows};
use crate::error::{Error, Result, show};
use crate::family::Description;

pub(super) const LARGEST_COUNT: f64 = (1_u64 << 53) as f64;

/// Which numbers are outcomes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Domain {
    Real,
    Positive,
    Counts,
    /// Counts up to the row's trials.
    Successes,
}

#[derive(Clone)]
pub(super) struct Reader {
    pub about: Description,
    pub design: Design,
    /// The covariates in a row.
    pub width: usize,
    pub domain: Domain,
    /// The exposure or trials of a row that has none of its own.
    pub size: f64,
}

fn is_count(x: f64) -> bool {
    (0.0..=LARGEST_COUNT).contains(&x) && x as i64 as f64 == x
}

impl Reader {
    /// An error unless `rows` have every input of the design.
    pub fn check(&self, rows: &Rows<'_>) -> Result<()> {
        let (name, wanted) = (self.about.name, self.width);
        for input in [Input::Exposure, Input::Trials, Input::Covariates] {
            let given =
                rows.inputs().find(|&(own, ..)| own == input).map_or(0, |(.., width)| width);
            if rows.len() == 0 || !self.design.takes(input) {
                continue;
            }
            if input == Input::Covariates && given != wanted {
                return Err(Error::argument(format!(
                    "each row needs {wanted} covariates, not {given}"
                )));
            }
            if input != Input::Covariates && given == 0 {
                let cure = match input {
                    Input::Trials => {
                        ". For the winner of a selection, pass its family, not its name"
                    }
                    _ => "",
                };
                return Err(Error::argument(format!("{name} needs the {input} of each row{cure}")));
            }
        }
        Ok(())
    }

    /// Each row's exposure or trials, if they have their own.
    pub fn sizes<'a>(&self, chunk: &Chunk<'a>) -> Option<&'a [f64]> {
        chunk.inputs[Input::Exposure as usize].or(chunk.inputs[Input::Trials as usize])
    }

    /// Whether some row may have the outcome `y`.
    #[inline]
    pub fn supports(&self, y: f64) -> bool {
        match self.domain {
            Domain::Real => y.is_finite(),
            Domain::Positive => y.is_finite() && y > 0.0,
            Domain::Successes if !self.design.trials => is_count(y) && y <= self.size,
            _ => is_count(y),
        }
    }

    /// One row, unless it is missing. An error names it.
    #[inline(always)]
    pub fn row<'a>(&self, chunk: &Chunk<'a>, index: usize) -> Result<Option<Row<'a>>> {
        let all = chunk.inputs[Input::Covariates as usize].unwrap_or_default();
        let covariates = &all[index * self.width..][..self.width];
        let size = self.sizes(chunk).map_or(self.size, |sizes| sizes[index]);
        let row = Row { y: chunk.outcomes[index], size, covariates };
        let is_valid = covariates.iter().fold(true, |all, x| all & x.is_finite())
            && self.supports(row.y)
            && size > 0.0
            && if self.domain == Domain::Successes {
                is_count(size) && row.y <= size
            } else {
                size.is_finite()
            };
        if is_valid {
            Ok(Some(row))
        } else {
            self.excuse(&row).map(|()| None).map_err(|error| error.at_row(|_| index))
        }
    }

    /// An error unless this row, which is not valid, is missing.
    #[cold]
    fn excuse(&self, row: &Row<'_>) -> Result<()> {
        let Row { y, size, covariates } = *row;
        if crate::data::missing::is_void(y, size, covariates) {
            return Ok(());
        }
        let refused = |x: f64, reason: &str| Err(Error::value(&[x], reason.into(), false));
        if let Some(&x) = covariates.iter().find(|x| x.is_infinite()) {
            return refused(x, "cannot be a covariate, which must be finite");
        }
        match self.domain {
            Domain::Successes if !is_count(size) => {
                refused(size, "is no number of trials (whole, from 0 to 2^53)")
            }
            _ if size < 0.0 || size.is_infinite() => {
                refused(size, "is no exposure (finite, from 0 up)")
            }
            _ if !self.supports(y) => Err(self.about.outside_support(&[y])),
            Domain::Successes => Err(Error::value(
                &[y],
                format!("is more than the row's {} trials", show(size)),
                true,
            )),
            _ => Err(Error::value(
                &[y],
                "cannot be the count of a row with no exposure".into(),
                true,
            )),
        }
    }
}
