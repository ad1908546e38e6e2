//! Many games, defined in a file, and what they add up to.

mod elo;
mod file;
mod page;
mod plot;
mod report;
mod results;
mod run;
mod score;

pub use elo::{Rating, Ratings};
pub use file::{BUILT_IN, Experiment, Published, Sweep, read};
pub use results::{Results, Row};
pub use run::{OnGamePlayed, Run};
pub use score::Estimate;

pub use crate::released::Progress;
