//! The vector passes over a block. They implement [`Blocks`](crate::family::Blocks), and leave
//! whatever they cannot do to full accuracy to the scalar step.

mod counts;
mod filling;
mod fixed;
mod passes;
mod scanner;
mod step;
mod summarise;
mod symbols;
mod tails;
mod tile;
mod totals;
mod univariate;
