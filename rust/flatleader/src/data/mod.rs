//! What goes into a pass and what comes out of it.

pub mod buffer;
pub mod calendar;
pub mod censored;
pub mod column;
pub mod design;
pub mod groups;
pub mod key;
pub mod key_index;
pub mod missing;
pub mod outputs;
pub mod pages;
pub mod rows;
pub mod run;
pub mod score;
pub mod sketch;
