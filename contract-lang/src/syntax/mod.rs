//! From text to formulas and back.

mod argument;
pub(crate) mod atom;
mod call;
pub(crate) mod diagnostic;
mod file;
mod formula;
mod grammar;
pub(crate) mod layout;
pub(crate) mod path;
pub(crate) mod pattern;
pub(crate) mod predicate;
mod print;
pub(crate) mod source;
pub(crate) mod span;
pub mod time;
mod token;
mod validate;
pub(crate) mod value_type;
pub(crate) mod version;

pub use crate::authoring::format::format;
pub use atom::{Atom, Condition, Constant, Tally, Term};
pub(crate) use file::{Declaration, parse_file};
pub use formula::{Formula, Kind, Literal};
pub(crate) use grammar::parse_formula;
#[cfg(feature = "analysis")]
pub(crate) use grammar::parse_label;
pub(crate) use validate::validate;
