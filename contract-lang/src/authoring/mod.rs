//! The files that the author of a contract writes, and the tools that format and check them.

#[cfg(feature = "analysis")]
pub mod check;
pub mod format;
pub mod rule_file;
#[cfg(feature = "analysis")]
pub mod testfile;
pub mod toml_reader;
