//! Boolean circuits on a SAT solver, and the budget that bounds all work on them. Nothing here knows of contracts.

mod arithmetic;
mod budget;
mod circuit;
mod counting;
mod shrinking;

pub use arithmetic::binary;
pub use budget::{Budget, Exhausted, Stop};
pub use circuit::{Bit, Circuit, FALSE, TRUE};
