//! The audit of a whole referee: its register, and every log in that.
//!
//! A witness sees only that the register grows. A [`Monitor`] is what checks that each registration is true, that every
//! registered log can be had, and that the referee shows no log beside them.

mod finding;
mod inspector;
mod notebook;
mod register_copy;
mod rounds;
mod shown;
mod source;
mod workers;

pub use finding::{Finding, Wrong};
pub use rounds::{Event, Listener, Monitor, Round};
pub use source::{ExportFolder, Source, Stream};
