//! A referee for any game, or for none: its logs, its HTTP interface, its witnesses, and the audit of what it wrote.
//!
//! A game joins in through the trait [`Plug`]. `examples/tic_tac_toe.rs` is a whole one, and [`ledger::NoGame`] is the
//! plug of a referee that keeps only stand-alone contracts.
//!
//! The modules are layers, and each uses only those before it: `filter`, `logs`, [`http`], `plug`, [`audit`], [`copies`],
//! `routes`, `server`.

pub mod audit;
pub mod copies;
mod filter;
pub mod http;
mod logs;
mod plug;
mod routes;
mod server;

pub use filter::{Filter, Outcome};
pub use logs::{Clock, ClockLimits, Error, Referee, RemoteWitness, system_time, time_text};
pub use plug::{BackedMove, GameRoutes, Plug, Tallied};
pub use routes::all_routes;
pub use server::Server;
