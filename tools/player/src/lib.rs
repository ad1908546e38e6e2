//! One side of a game at a referee: reading the game, signing for it, and the machines that choose its moves.

mod choice;
mod error;
mod language;
mod link;
mod machine;
mod remote;
mod spec;

pub use error::{Error, referee_is_away};
pub use link::Link;
pub use machine::Machine;
pub use remote::Remote;
pub use spec::{ModelSpec, Spec, UciSpec};
