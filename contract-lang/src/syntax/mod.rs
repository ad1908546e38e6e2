//! From text to formulas and back.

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
mod token;
mod validate;
pub(crate) mod value_type;

pub use crate::authoring::format::format;
pub(crate) use file::{Declaration, parse_file};
pub use formula::{Formula, Kind, Literal};
pub(crate) use grammar::parse_formula;
pub(crate) use validate::validate;
