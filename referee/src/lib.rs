//! Chess on the referee's service.
//!
//! The `service` crate runs logs for any game, and the [`chess`] crate says what a commit means on the board. [`Chess`]
//! is the plug that joins them. It adds the game's routes, the web pages, the [`replay`] of a log in a browser, and the
//! [`protocol`] that seats people and agents at a board.

pub mod audit;
pub mod http;
mod plug;
mod released;
pub mod replay;
mod routes;

pub use chess;
pub use plug::Chess;
pub use protocol;
pub use released::view;
pub use service::{Clock, ClockLimits, Error, RemoteWitness, system_time};

/// Judges and keeps logs, each of which is a game of chess or holds stand-alone contracts.
pub type Referee = service::Referee<chess::Game>;

/// A log as a referee keeps it.
pub type Log = ledger::Log<chess::Game>;
