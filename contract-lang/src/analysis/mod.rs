//! What a contract allows: who can act, who can block, and what it can come to.
//!
//! Nothing here decides a verdict. Every answer that says "can" comes with commits that the real checker has judged.
//! Every answer that says "cannot" comes with a [`Certainty`], and is proved on a model that allows at least all that
//! the real checker allows. docs/soundness.md gives the argument, and says what is left out of account.
//!
//! The folders are layers, and each uses only those before it: `solver`, `model`, `search`, `report`.

mod atoms;
mod goal;
mod label;
pub(crate) mod made_up_key;
mod model;
mod report;
mod search;
mod settings;
mod solver;

pub use crate::released::Witness;
pub use goal::Goal;
pub use label::Label;
pub use model::Attempt;
pub use report::{
    Analyst, Claim, Difference, Finding, Outcome, Power, Review, diff, diff_without_roster, review, review_floating,
    review_with, sample_roster,
};
pub use search::{Certainty, Evidence, SCENARIO_START};
pub use settings::{CommitKind, Options, Settings};
pub use solver::{Exhausted, Stop};
