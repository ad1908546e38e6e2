//! Two teams of sixteen agents play chess, each with its own way of keeping to a plan.
//!
//! Every move is a signed commit that a real referee judges, in this process or over HTTP. [`play`] runs one game, and
//! [`experiments`] many.
//!
//! - The *plan* is the move that a team means to play. Each agent signs it, or *strays* and signs a move of its own.
//! - A *fault* (amnesia, panic or greed) strikes an agent at random, and gives it an *urge* to stray.
//! - A *retro*, short for retrospective, follows a move that was off the plan. In it the team writes itself one rule.
//! - *Rogues* are agents that turn on their team during the game.
//!
//! A seed decides a whole game. Published results therefore depend on the order and the number of draws from every
//! random generator here.

pub mod agents;
mod error;
pub mod experiments;
mod faults;
mod files;
mod played;
mod released;
mod setup;
mod side;
mod simulation;
mod table;
mod team;
mod writer;

pub use error::Error;
pub use faults::{Cause, Urge};
pub use played::{Outcome, Played, Tally};
pub use setup::{Setup, Tools};
pub use side::{Cosigning, Kind, Side, Way};
pub use simulation::play;
pub use table::{Venue, notary};
pub use writer::Writer;
