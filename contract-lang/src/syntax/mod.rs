//! From text to formulas and back.

mod call;
mod file;
mod formula;
mod grammar;
mod layout;
mod print;
mod token;
mod validate;

pub(crate) use file::{Declaration, parse_file};
pub use formula::{Formula, Kind, Literal};
pub(crate) use grammar::parse_formula;
pub use layout::format;
pub(crate) use validate::validate;
