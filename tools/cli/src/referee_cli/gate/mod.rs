//! `referee gate`.

mod folder;
mod init;
mod server_flags;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use client::Client;
use ledger::LogId;

use self::folder::GateFolder;
use self::server_flags::ServerFlags;
use super::daemon;
use crate::gating::{self, Gating};
use crate::input;
use crate::outcome::{Outcome, usage};

/// Stand in front of an MCP server, and run a tool only once a contract has accepted the call
#[derive(Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
#[command(after_help = "\
Give this command to an MCP client in the place of the server's own. `referee gate init` sets everything up.

Examples:
  referee gate init -- npx -y @modelcontextprotocol/server-filesystem ~/notes
  referee gate --url URL --log ID --key agent.key -- COMMAND")]
pub struct Gate {
    #[command(subcommand)]
    task: Option<Task>,
    /// The folder that `referee gate init` made. With --log, where to keep the record of calls [default: in the user's data folder]
    #[arg(long, value_name = "DIR", required_unless_present = "log")]
    data: Option<PathBuf>,
    /// The referee
    #[arg(long, requires = "log")]
    url: Option<String>,
    /// The log's id
    #[arg(long, value_name = "ID", requires_all = ["url", "key"], value_parser = input::log_id)]
    log: Option<LogId>,
    /// The agent's key, which signs each call
    #[arg(long, value_name = "FILE", requires = "log")]
    key: Option<PathBuf>,
    #[command(flatten)]
    token: input::Token,
    #[command(flatten)]
    gating: Gating,
    #[command(flatten)]
    server: ServerFlags,
}

#[derive(Subcommand)]
enum Task {
    Init(Box<init::Init>),
    /// Print the link to a gate's page, and serve it until Ctrl-C even while no agent is running
    Page {
        /// The folder that `referee gate init` made
        #[arg(long, value_name = "DIR")]
        data: PathBuf,
    },
}

impl Gate {
    pub fn run(self, json: bool) -> Outcome {
        daemon::log_warnings();
        match self.task {
            Some(Task::Init(init)) => init.run(json),
            Some(Task::Page { data }) => serve_page(&GateFolder::new(&data)?),
            None => self.serve().map(|()| true),
        }
    }

    fn serve(self) -> Result<()> {
        // A referee of our own serves for as long as this variable lives.
        let own_referee;
        let settings = match (&self.url, self.log, &self.key, &self.data) {
            (Some(url), Some(log), Some(key), data) => {
                let client = self.token.given_to(Client::new(url).map_err(usage)?);
                gate::Settings::new(client, log, input::secret_key(key)?, gating::records_folder(data.as_deref())?)
            }
            (.., Some(data)) => {
                let folder = GateFolder::new(data)?;
                let log = folder.log()?;
                own_referee = folder.start_referee()?;
                let key = input::secret_key(&folder.agent_key())?;
                let mut settings = gate::Settings::new(own_referee.client.clone(), log, key, folder.records());
                settings.referee_key = Some(own_referee.key);
                settings
            }
            _ => return Err(usage("give --data, or --url, --log and --key")),
        };
        let gate = self.gating.open(settings)?;
        Ok(gate::mcp::serve_stdio(gate, &self.server.target(), self.server.allowed(), self.server.secret)?)
    }
}

fn serve_page(folder: &GateFolder) -> Outcome {
    let log = folder.log()?;
    let mut signals = signal_hook::iterator::Signals::new(gating::STOP_SIGNALS)?;
    let referee = folder.start_referee()?;
    say!("{}", referee.page(log));
    signals.forever().next();
    Ok(true)
}
