//! Two arms, compared while their outcomes come in.

use crate::data::column::Column;
use crate::data::design::Design;
use crate::data::outputs::Outputs;
use crate::data::rows::{Input, Rows};
use crate::data::run::Run;
use crate::data::score::Parameter;
use crate::engine::model::Model;
use crate::error::{Error, Result};
use crate::store::Predictor;

/// What is known of the mean of arm 1 less that of arm 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Difference {
    /// The difference of the means so far. It is NaN until both arms have an outcome.
    pub estimate: f64,
    /// The lower bound. All the bounds hold at once with the comparison's level.
    pub lower: f64,
    /// The upper bound.
    pub upper: f64,
    /// The log e-value against no difference. It passes log(1/(1 − level)) as the bounds leave 0.
    pub log_e: f64,
}

/// Evidence and bounds for the difference between two arms. Stop whenever you like.
///
/// The arms may be unequal and come in any order. A row whose outcome or arm is NaN is missing.
/// For keys, trials or exposure, see [`Model::comparison`].
///
/// ```
/// use flatleader::Comparison;
///
/// let is_new: Vec<bool> = (0..4000).map(|visitor| visitor % 2 == 1).collect();
/// let bought: Vec<bool> = (0..4000).map(|visitor| [0, 1, 11].contains(&(visitor % 20))).collect();
/// let mut comparison = Comparison::new(None, 0.95)?;
/// let last = comparison.extend(&bought, &is_new)?[3999];
/// assert!(0.0 < last.lower && last.lower < 0.1 && 0.1 < last.upper);
/// assert!(comparison.p_value() < 1e-6);
/// # Ok::<(), flatleader::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison(Predictor);

impl Comparison {
    /// A comparison at a `level` such as 0.95. Without a family, outcomes are conversions while
    /// all are 0 or 1, and otherwise anything with a finite variance.
    pub fn new(family: Option<&Model>, level: f64) -> Result<Self> {
        Ok(Self(Model::comparison(family, level, &Design::default())?.predictor()))
    }

    /// Learns one outcome of arm 0 or arm 1.
    pub fn update(&mut self, x: f64, arm: u8) -> Result<Difference> {
        Ok(self.extend(&[x], &[arm])?[0])
    }

    /// Learns a chunk, whose `arms` are 0 and 1, and returns what is known after each row.
    pub fn extend(
        &mut self,
        values: &(impl Column + ?Sized),
        arms: &(impl Column + ?Sized),
    ) -> Result<Vec<Difference>> {
        let mut columns = [(); 4].map(|()| vec![0.0; values.size()]);
        let named = ["difference", "lower", "upper", "log_e"].into_iter().zip(&mut columns);
        let outputs: Outputs<'_> = named.map(|(name, column)| (name, &mut column[..])).collect();
        self.0.feed(Rows::from(&values).with(Input::Arm, &arms), outputs, Run::default())?;
        let row = |row: usize| {
            let [estimate, lower, upper, log_e] = columns.each_ref().map(|column| column[row]);
            Difference { estimate, lower, upper, log_e }
        };
        Ok((0..values.size()).map(row).collect())
    }

    /// One over the greatest e-value so far, and at most 1.
    pub fn p_value(&self) -> f64 {
        match self.0.parameters().into_iter().find(|(name, _)| *name == "p_value") {
            Some((_, Parameter::Number(p_value))) => p_value,
            _ => 1.0,
        }
    }

    /// The predictor that holds the state, for a checkpoint. `try_from` takes it back.
    pub fn predictor(&self) -> &Predictor {
        &self.0
    }
}

impl TryFrom<Predictor> for Comparison {
    type Error = Error;

    fn try_from(predictor: Predictor) -> Result<Self> {
        predictor.of_kind("comparison").map(Self)
    }
}
