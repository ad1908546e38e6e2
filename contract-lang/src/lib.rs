//! Temporal rules over signed commits.
//!
//! A [`Contract`] is a [`State`] and a list of [`Rule`]s. It judges one [`Change`] at a time, at a cost that does not
//! depend on how many came before. Keys are opaque text here: whoever calls has already checked the signatures.
//!
//! ```
//! use contract_lang::{Action, Change, Contract, Signers};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let alice = "a1".repeat(32);
//! let mut contract = Contract::default();
//! let founding = Change::new(vec![
//!     Action::post("/owner.id", alice.as_str())?,
//!     Action::rule("owner_ships", "always([+SHIP -signed_by(/owner.id)] false)"),
//! ])?;
//! contract.commit(&founding, &Signers::new())?;
//!
//! let ship = Change::new(vec![Action::named("SHIP")])?;
//! assert!(contract.judge(&ship, &Signers::new()).is_err());
//! assert!(contract.judge(&ship, &Signers::from([alice])).is_ok());
//! # Ok(())
//! # }
//! ```
//!
//! # Layers
//!
//! Each folder of the source uses only those above it in this table.
//!
//! | folder | what it holds |
//! |---|---|
//! | `syntax` | paths, predicates and formulas: from text to a tree, and back |
//! | `eval` | the state, commits, and the monitors that follow each rule from commit to commit |
//! | `explain` | rules in English, and the words of a refusal |
//! | `contract` | [`Contract`], which gives the verdict |
//! | `analysis` | what a contract allows: who can act, and who can block |
//! | `authoring` | rule files, test files, and `Check` |
//!
//! # Features
//!
//! `analysis`, which is on by default, adds the modules `analysis` and `testfile`, and `Check`. No verdict needs it.

#[cfg(feature = "analysis")]
pub mod analysis;
mod authoring;
mod contract;
mod eval;
mod explain;
pub mod limits;
mod released;
pub mod syntax;

#[cfg(feature = "analysis")]
pub use authoring::check::{Check, TestResult};
pub use authoring::rule_file::RuleFile;
#[cfg(feature = "analysis")]
pub use authoring::testfile;
pub use authoring::toml_reader;
pub use contract::budgets::Budget;
pub use contract::denial::{Denial, Refusal};
pub use contract::gathering::{Prospects, Standing};
pub use contract::reasons::Reason;
pub use contract::trial::Trial;
pub use contract::{Contract, RulesAfter};
pub use eval::action::Action;
pub use eval::change::{Change, Malformed, Signers};
pub use eval::rule::Rule;
pub use eval::state::State;
pub use eval::verbatim::Verbatim;
pub use released::{Progress, text};
pub use syntax::diagnostic::{Diagnostic, Severity};
pub use syntax::path::{Path, PathError};
pub use syntax::pattern::Pattern;
pub use syntax::predicate::{Comparison, Operand, Predicate, TextTest};
pub use syntax::source::Source;
pub use syntax::span::Span;
pub use syntax::value_type::Type;
pub use syntax::version::Version;

// The unit tests share the adversary of the property tests, which knows this crate by its name.
#[cfg(test)]
#[cfg(feature = "analysis")]
extern crate self as contract_lang;
#[cfg(test)]
#[cfg(feature = "analysis")]
#[allow(dead_code)]
#[path = "../tests/adversary/mod.rs"]
mod adversary;
