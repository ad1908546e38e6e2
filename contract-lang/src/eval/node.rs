//! The parts of a compiled rule.

use crate::eval::remainder::Duty;

/// An atom of the program, by index, and the truth value wanted of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Test {
    pub atom: usize,
    pub wanted: bool,
}

/// What the next commit must satisfy.
#[derive(Clone, Debug)]
pub enum Node {
    Constant(bool),
    Test(Test),
    All(Vec<Node>),
    Any(Vec<Node>),
    /// Demands nothing of this commit. The duty binds from the commit after it.
    Later(Duty),
    /// The duty binds from this commit on.
    Now(Duty),
}
