//! A gate runs a tool call or a command only once a contract has accepted it, and then at most once.
//!
//! A [`Call`] is what is asked for, as the actions of a commit. A [`Gate`] signs and proposes that commit, waits for
//! the other signatures, and judges the log again itself before it gives a [`Permit`]. The module [`mcp`] puts a gate in
//! front of an MCP server, and [`starter`] writes the first rules for one.
//!
//! The referee is trusted to put commits in order, and for nothing else. Every doubt ends in a [`Denial`].

mod call;
mod declared;
mod denial;
mod journal;
mod keeper;
pub mod mcp;
mod misnamed;
mod replica;
pub mod starter;
mod unknown;

pub use call::{Call, Fingerprint};
pub use declared::Declared;
pub use denial::Denial;
pub use keeper::{Gate, Permit, Settings, Ticket};
pub use misnamed::misnamed;
pub use replica::Waiting;

/// Unguessable hex digits.
fn random_hex() -> std::io::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| std::io::Error::other(error.to_string()))?;
    Ok(hex::encode(bytes))
}
