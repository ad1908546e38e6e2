//! Test files: the members and state that a contract starts with, and what its author expects of it.

mod claim;
mod contents;
mod read;
mod scenario;
mod suite;

pub use crate::analysis::made_up_key::key_of;
pub use claim::{Assertion, Statement};
pub use contents::TestFile;
pub use scenario::{Commit, Expectation, Scenario, TimedScenario};
pub use suite::Suite;
