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

pub mod analysis;
mod change;
mod check;
mod contract;
mod diagnostic;
mod english;
pub mod limits;
mod made_up_key;
mod monitor;
mod path;
mod predicate;
mod program;
mod remainder;
mod rule;
mod source;
mod state;
pub mod syntax;
pub mod testfile;
pub mod toml_reader;
mod value;
mod verbatim;
mod why;
mod work;

pub use change::{Action, Change, Malformed, Signers};
pub use check::{Check, TestResult};
pub use contract::{Contract, Denial, Progress, Refusal};
pub use diagnostic::{Diagnostic, Severity, Span};
pub use path::{Path, PathError, Pattern};
pub use predicate::{Comparison, Operand, Predicate, TextTest};
pub use rule::{Rule, RuleFile};
pub use source::Source;
pub use state::State;
pub use value::Type;
pub use verbatim::Verbatim;
pub use wording as text;

// The unit tests share the adversary of the property tests, which knows this crate by its name.
#[cfg(test)]
extern crate self as contract_lang;
#[cfg(test)]
#[allow(dead_code)]
#[path = "../tests/adversary/mod.rs"]
mod adversary;
