//! Letting requests in, so that no client can starve the others of threads or memory.

mod caller;
mod commit_queue;
mod connection;
mod room;
mod shares;

pub use caller::{Caller, Shared};
pub use commit_queue::{BatchOutcome, Queued};
pub use connection::Connection;
pub use shares::{Shares, client_of};
