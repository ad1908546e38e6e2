//! Copies of a referee's logs: making them, and checking one before it takes commits.
//!
//! A copy may lack entries that its original has signed for, and a commit on top of it would then fork the log. So a
//! copy is *held*: its logs are read-only until each is *released*.

mod copying;
mod restore;

pub use copying::{CopyError, Destination, Migration};
pub use restore::{Finding, Restoration, Restored, Standing};
