//! Test files: the members and state that a contract starts with, and what its author expects of it.

mod claim;
mod contents;
mod read;
mod scenario;

pub use crate::analysis::made_up_key::key_of;
pub use claim::Assertion;
pub use contents::TestFile;
pub use scenario::{Commit, Expectation, Scenario};
