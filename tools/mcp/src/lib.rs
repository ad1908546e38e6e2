//! The board's tools over MCP, on standard input and output or over Streamable HTTP.

mod handler;
mod seat;
mod server;
mod short;
mod watcher;

pub use seat::Seat;
pub use server::{serve_http, serve_stdio};
