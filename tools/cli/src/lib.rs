//! The two command lines: `contract` for rule authors and signers, and `referee` for operators and auditors.

#[macro_use]
mod terminal;

mod check_report;
pub mod contract_cli;
mod describe;
mod gating;
mod input;
mod model_flags;
mod outcome;
mod progress;
pub mod referee_cli;
mod remote_source;
mod roster;
mod rows;

/// Where a referee listens, and clients look for one, unless told otherwise.
const DEFAULT_ADDRESS: &str = "127.0.0.1:7300";

/// Unguessable hex digits, two for each of `N` bytes.
fn random_hex<const N: usize>() -> anyhow::Result<String> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|error| anyhow::anyhow!("the system gives no randomness: {error}"))?;
    Ok(hex::encode(bytes))
}
