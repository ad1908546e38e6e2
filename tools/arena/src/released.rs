//! Names from earlier releases, kept so that code which uses them still compiles.

pub use crate::experiments::OnGamePlayed as Progress;
