//! Names of the first release for things that have since been renamed or moved. New code uses the name before each `as`.

pub use wording as text;

#[cfg(feature = "analysis")]
pub use crate::analysis::Evidence as Witness;
pub use crate::contract::RulesAfter as Progress;
