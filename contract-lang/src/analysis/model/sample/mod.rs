//! The model for examples. Each of its commits is a real one, made of a few sample paths, values and keys.
//!
//! It cannot make every commit, so that it finds nothing proves nothing.

mod digits;
mod layout;
mod machine;
mod time;
mod totals;
mod world;

pub use layout::{Attempt, SampleModel};
