//! Runs rules over commits.
//!
//! A `rule` is compiled to a `program`. Running that over one commit either refuses the commit or gives a `remainder`:
//! what the rule still demands of later commits. A `monitor` keeps the remainders of one rule, so no history is ever
//! read again. It also keeps the `totals` of the rule's tallies, and the `deadlines` of its names.

pub mod action;
pub mod change;
mod choices;
mod deadlines;
pub mod monitor;
pub mod names;
mod naming;
mod node;
pub mod program;
pub mod remainder;
pub mod rule;
pub mod run;
pub mod state;
pub mod stored;
pub mod terms;
pub mod totals;
mod touching;
pub mod truth;
pub mod verbatim;
#[cfg(feature = "analysis")]
mod work;
