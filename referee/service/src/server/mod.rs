//! Sockets, threads and stopping.

mod connections;
mod guard;
mod running;
mod witness;

pub use running::Server;
