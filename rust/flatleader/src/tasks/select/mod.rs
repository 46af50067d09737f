//! Which of several models explains a column best?
//!
//! [`select`] ranks models on a whole column. [`Selector`] does the same for a stream, and for
//! many series at once.
//!
//! A density is never ranked against a probability mass as they stand. Where any candidate is
//! [fitted](crate::fit) from the sketch, as by default, each codes the cell that a value was
//! recorded in. Among models alone, a density that faces a mass on whole numbers is divided by its
//! sum Z over the integers, and is charged hindsight + n·log Z + (k/2)·log n.

mod candidate;
mod candidates;
mod contest;
mod criterion;
mod exclusion;
mod forecaster;
mod integers;
mod labels;
mod outliers;
mod priors;
mod profile;
mod ranking;
mod rules;
mod scored;
mod selection;
mod selector;
mod series;
mod spec;
mod standing;
mod state;
mod tallied;
mod version1;
mod weighted;

pub use candidate::Candidate;
pub use criterion::Criterion;
pub use exclusion::Exclusion;
pub use profile::Profile;
pub use rules::ColumnKind;
pub use selection::Selection;
pub use selector::Selector;
pub(crate) use spec::from_spec;
pub use standing::Standing;
pub use tallied::categorical;

use crate::data::column::Column;
use crate::data::run::Run;
use crate::engine::model::Model;
use crate::error::Result;

/// Ranks `models` on a column. A model that cannot score it is excluded, and the rest go on.
///
/// ```
/// use flatleader::family::{Geometric, Normal, Poisson};
/// use flatleader::{Criterion, Model, select};
///
/// let heights = [171, 168, 175, 180, 166, 173, 177, 170, 169, 174, 172, 178];
/// let models = [Model::new(Poisson), Model::new(Geometric), Model::new(Normal)];
/// let selection = select(&heights, &models, Criterion::Mdl)?;
/// assert_eq!(selection.best(), Some(2));
/// assert!(selection.margin() > Some(3.0));
/// # Ok::<(), flatleader::Error>(())
/// ```
pub fn select(
    values: &(impl Column + ?Sized),
    models: &[Model],
    criterion: Criterion,
) -> Result<Selection> {
    let mut selector: Selector =
        Selector::new(models.iter().cloned().map(Candidate::Model), criterion)?;
    selector.feed(None, &values, Run::default())?;
    selector.selection(0, |_| true)
}
