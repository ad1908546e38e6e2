//! Runs rules over commits.
//!
//! A `rule` is compiled to a `program`. Running that over one commit either refuses the commit or gives a `remainder`:
//! what the rule still demands of later commits. A `monitor` keeps the remainders of one rule, so no history is ever
//! read again.

pub mod action;
pub mod change;
pub mod monitor;
pub mod program;
pub mod remainder;
pub mod rule;
pub mod run;
pub mod state;
pub mod truth;
pub mod verbatim;
#[cfg(feature = "analysis")]
mod work;
