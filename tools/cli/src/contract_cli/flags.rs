//! The flags that several commands share.

use std::time::Duration;

use anyhow::Result;
use clap::Args;
use client::Client;
use contract_lang::analysis::Options;
use ledger::LogId;

use crate::input;
use crate::outcome::usage;

/// For so long a command that waits goes on trying to reach the referee.
pub const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Args)]
pub struct Remote {
    /// The referee
    #[arg(long, env = "COUNTERSIGN_URL", default_value_t = format!("http://{}", crate::DEFAULT_ADDRESS), display_order = 800)]
    url: String,
    #[command(flatten)]
    token: input::Token,
}

impl Remote {
    pub fn client(&self) -> Result<Client> {
        Ok(self.token.given_to(Client::new(&self.url).map_err(usage)?))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Bounds on the analysis")]
pub struct Bounds {
    /// The longest history to search where nothing can be proved [default: by the rules' delays and flags]
    #[arg(long, value_name = "COMMITS")]
    depth: Option<u8>,
    /// Multiply the limit on work
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    effort: u32,
}

impl Bounds {
    pub fn options(&self) -> Options {
        Options { depth: self.depth.map(usize::from), effort: self.effort, ..Default::default() }
    }
}

#[derive(Args)]
pub struct RemoteLog {
    #[command(flatten)]
    pub remote: Remote,
    /// The log's id, as `contract create` printed it
    #[arg(long, env = "COUNTERSIGN_LOG", value_name = "ID", value_parser = input::log_id, display_order = 801)]
    pub log: LogId,
}

/// The same for a command that can also do without a log.
#[derive(Args)]
pub struct MaybeLog {
    #[command(flatten)]
    pub remote: Remote,
    /// The log's id, as `contract create` printed it
    #[arg(long, env = "COUNTERSIGN_LOG", value_name = "ID", value_parser = input::log_id, display_order = 801)]
    pub log: Option<LogId>,
}

impl MaybeLog {
    pub fn log(&self) -> Result<LogId> {
        self.log.ok_or_else(|| usage("say which log with --log, or in COUNTERSIGN_LOG"))
    }
}
