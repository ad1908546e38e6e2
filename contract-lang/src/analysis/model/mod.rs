//! A contract as machines over bits. There are two, and a mistake in either cannot make a false statement alone.
//!
//! - The [`ProofModel`] allows at least all that the real checker allows. What it cannot do is impossible.
//! - The [`SampleModel`] allows only some real commits. What it does is replayed on the real checker.
//!
//! Both are built from a [`Slice`], the part of the contract that one question depends on.

mod baseline;
mod checks;
mod counters;
mod machine;
mod monitors;
mod progression;
mod proof;
mod sample;
mod slice;
mod subjects;
mod symmetry;
mod values;
mod vocabulary;

pub use baseline::{Baseline, NamedKey, unused};
pub use machine::{Commit, KeyAccess, Later, Model, Verdict, some_members_in_order};
pub use proof::ProofModel;
pub use sample::{Attempt, SampleModel};
pub use slice::{Focus, FormerKeys, Slice};
