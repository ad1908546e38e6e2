//! Answers to questions about a contract: a proof from the proof model, or an example from the sample model.

mod certainty;
mod confirm;
mod evidence;
mod examples;
mod frames;
mod frozen;
mod next_commit;
mod question;
mod replay;
mod searcher;
mod sighting;
mod toml_form;

pub use certainty::Certainty;
pub use evidence::{Evidence, SCENARIO_START};
pub use examples::Example;
pub use next_commit::{Rights, When};
pub use question::{Question, Target};
pub use replay::Replay;
pub use searcher::Searcher;
