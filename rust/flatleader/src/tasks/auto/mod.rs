//! The adaptive model: a fixed panel of cheap forecasters, weighed by their record.
//!
//! A forecast is made in two stages. The [`members`] of the mean smooth the level, the trend and
//! the [`seasons`] at several rates. A [`mixture`] of laws is then centred on their weighted mean:
//! [`counts`], [`continuous`] laws with a [`calibration`], [`proportions`], and a member for
//! [`independent`] outcomes. [`ahead`] carries both to later rows, and [`panel`] lets series borrow.

mod ahead;
mod calibration;
mod classical;
mod continuous;
mod counts;
mod covariates;
mod forecaster;
mod independent;
mod law;
mod layout;
mod learning;
mod levels;
mod members;
mod mixture;
mod noise;
mod panel;
mod pool;
mod pooling;
mod profile;
mod proportions;
mod quantiles;
mod report;
mod seasons;
mod series;
mod shared_season;
mod smoothers;
mod state;
mod variogram;
mod weights;

pub(crate) use forecaster::{Adaptive, NAME};
pub(crate) use panel::Panel;
