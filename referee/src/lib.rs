//! Chess over a ledger of signed commits.
//!
//! [`chess`] says what a commit means on the board. A [`Referee`] runs any number of logs over a store, and [`http`]
//! serves one. [`audit`] checks what a referee wrote, trusting none of it. [`replay`] shows a log
//! in a browser, and [`protocol`] seats people and agents at a board.

pub mod audit;
pub mod chess;
pub mod http;
mod metrics;
mod open_logs;
pub mod protocol;
pub mod replay;
mod service;
pub mod view;
mod witnesses;

pub use service::{Clock, Error, Referee, system_time};
pub use witnesses::RemoteWitness;

/// A log as a referee keeps it: a game of chess, or stand-alone contracts.
pub type Log = ledger::Log<chess::Game>;
