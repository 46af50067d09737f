//! The vector passes over a block. They implement [`Blocks`](crate::family::Blocks), and leave
//! whatever they cannot do to full accuracy to the scalar step.

mod counted;
mod fixed;
mod passes;
mod scanner;
mod summarise;
mod tails;
mod univariate;
