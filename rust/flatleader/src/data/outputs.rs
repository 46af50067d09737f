//! Where per-row results go.

use std::ops::Range;

/// The per-row results that a pass should write. Each needs one slot for every row, and gets NaN
/// at missing rows. The default asks for none, which is the fastest.
#[derive(Debug, Default)]
pub struct Outputs<'a> {
    /// Each outcome's loss under the forecast made from earlier outcomes. NaN in the warm-up.
    pub losses: Option<&'a mut [f64]>,
    /// The regret after each outcome.
    pub regrets: Option<&'a mut [f64]>,
    /// The loss of the best member of the family, after each outcome.
    pub hindsights: Option<&'a mut [f64]>,
    /// log P(X ≤ x) under each forecast. NaN in the warm-up.
    pub lower_tails: Option<&'a mut [f64]>,
    /// log P(X ≥ x) under each forecast. NaN in the warm-up.
    pub upper_tails: Option<&'a mut [f64]>,
    /// Results that only some models have, by name, such as the `log_e` of a test.
    pub others: Vec<(&'a str, &'a mut [f64])>,
}

impl<'a> FromIterator<(&'a str, &'a mut [f64])> for Outputs<'a> {
    fn from_iter<I: IntoIterator<Item = (&'a str, &'a mut [f64])>>(named: I) -> Self {
        named.into_iter().fold(Self::default(), |all, (name, column)| all.with(name, column))
    }
}

impl<'a> Outputs<'a> {
    /// The names of the results that every family has, which are those of the fields.
    pub const STANDARD: [&'static str; 5] =
        ["losses", "regrets", "hindsights", "lower_tails", "upper_tails"];

    /// Asks for the losses alone.
    pub fn losses(losses: &'a mut [f64]) -> Self {
        Self { losses: Some(losses), ..Self::default() }
    }

    /// Asks for the regrets alone.
    pub fn regrets(regrets: &'a mut [f64]) -> Self {
        Self { regrets: Some(regrets), ..Self::default() }
    }

    /// Also asks for the result of this name: one of [`Model::outputs`](crate::Model::outputs).
    #[must_use]
    pub fn with(mut self, name: &'a str, column: &'a mut [f64]) -> Self {
        match Self::STANDARD.iter().position(|&standard| standard == name) {
            Some(place) => *self.parts().0[place] = Some(column),
            None => self.others.push((name, column)),
        }
        self
    }

    /// Takes out one of the [`others`](Self::others), if it was asked for.
    pub(crate) fn take(&mut self, name: &str) -> Option<&'a mut [f64]> {
        let place = self.others.iter().position(|(own, _)| *own == name)?;
        Some(self.others.swap_remove(place).1)
    }

    /// The columns that were asked for, with their names.
    pub(crate) fn named(&mut self) -> impl Iterator<Item = (&'a str, &mut [f64])> {
        let (fields, others) = self.parts();
        let standard = Self::STANDARD.into_iter().zip(fields);
        let standard = standard.filter_map(|(name, field)| Some((name, field.as_deref_mut()?)));
        standard.chain(others.iter_mut().map(|(name, column)| (*name, &mut **column)))
    }

    pub(crate) fn columns(&mut self) -> impl Iterator<Item = &mut [f64]> {
        self.named().map(|(_, column)| column)
    }

    /// Writes NaN to these rows of every column.
    #[inline]
    pub(crate) fn blank(&mut self, rows: Range<usize>) {
        let (fields, others) = self.parts();
        for column in fields.into_iter().flatten() {
            column[rows.clone()].fill(f64::NAN);
        }
        others.iter_mut().for_each(|(_, column)| column[rows.clone()].fill(f64::NAN));
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.others.is_empty()
            && !(self.losses.is_some() || self.wants_totals() || self.wants_tails())
    }

    pub(crate) fn wants_tails(&self) -> bool {
        self.lower_tails.is_some() || self.upper_tails.is_some()
    }

    /// Whether anything is wanted that describes the series so far, not one forecast.
    pub(crate) fn wants_totals(&self) -> bool {
        self.regrets.is_some() || self.hindsights.is_some()
    }

    #[inline]
    pub(crate) fn rows(&mut self, rows: Range<usize>) -> Outputs<'_> {
        self.map(|column| &mut column[rows.clone()])
    }

    /// Splits off the first `rows` rows.
    #[inline]
    pub(crate) fn take_front(&mut self, rows: usize) -> Self {
        self.map(|column| column.split_off_mut(..rows).unwrap_or_default())
    }

    #[inline]
    fn map<'s, 'b>(
        &'s mut self,
        part: impl Fn(&'s mut &'a mut [f64]) -> &'b mut [f64],
    ) -> Outputs<'b>
    where
        'a: 'b,
    {
        let (fields, others) = self.parts();
        let [losses, regrets, hindsights, lower_tails, upper_tails] = fields;
        let others = match others {
            [] => Vec::new(),
            _ => others.iter_mut().map(|(name, column)| (*name, part(column))).collect(),
        };
        Outputs {
            losses: losses.as_mut().map(&part),
            regrets: regrets.as_mut().map(&part),
            hindsights: hindsights.as_mut().map(&part),
            lower_tails: lower_tails.as_mut().map(&part),
            upper_tails: upper_tails.as_mut().map(&part),
            others,
        }
    }

    #[inline]
    fn parts(&mut self) -> ([&mut Field<'a>; 5], &mut [(&'a str, &'a mut [f64])]) {
        let Self { losses, regrets, hindsights, lower_tails, upper_tails, others } = self;
        ([losses, regrets, hindsights, lower_tails, upper_tails], others)
    }
}

type Field<'a> = Option<&'a mut [f64]>;

/// Writes `value` to `row` of a column, if that column was asked for.
#[inline]
pub(crate) fn put(column: &mut Option<&mut [f64]>, row: usize, value: f64) {
    if let Some(column) = column {
        column[row] = value;
    }
}
