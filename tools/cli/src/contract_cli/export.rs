//! `contract export`.

use std::io::{Cursor, Read};
use std::path::PathBuf;

use anyhow::Context;
use clap::Args;
use ledger::LogId;
use serde_json::json;
use wording::{count, printable};

use super::export_all;
use super::flags::MaybeLog;
use crate::outcome::Outcome;
use crate::{input, terminal};

/// Download a log for `referee audit`, or its checkpoint or PGN; or all that a referee has
#[derive(Args)]
pub struct Export {
    #[command(flatten)]
    log: MaybeLog,
    /// The referee's register and every log, into the folder --out, for `referee audit --all`
    #[arg(long, requires = "out", conflicts_with_all = ["checkpoint", "pgn", "register"])]
    all: bool,
    /// The referee's register, in the place of a log
    #[arg(long, conflicts_with = "pgn")]
    register: bool,
    /// Only the signed checkpoint, to hold the referee to later
    #[arg(long, conflicts_with = "pgn")]
    checkpoint: bool,
    /// The game as PGN
    #[arg(long)]
    pgn: bool,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Export {
    pub fn run(self, json: bool) -> Outcome {
        let client = self.log.remote.client()?;
        if let Some(folder) = self.out.as_deref().filter(|_| self.all) {
            return export_all::run(client, folder, json);
        }
        let log = if self.register { LogId::REGISTER } else { self.log.log()? };
        let mut content: Box<dyn Read> = if self.checkpoint {
            Box::new(Cursor::new(client.checkpoint(log)?))
        } else if self.pgn {
            Box::new(Cursor::new(client.pgn(log)?))
        } else {
            Box::new(client.export(log)?)
        };
        let Some(path) = &self.out else {
            std::io::copy(&mut content, &mut std::io::stdout()).context("the export was cut short")?;
            return Ok(true);
        };
        input::write(path, content)?;
        let bytes = path.metadata()?.len();
        if json {
            terminal::json(&json!({"file": path.to_string_lossy(), "bytes": bytes}));
        } else {
            say!("wrote {} ({})", printable(&path.to_string_lossy()), count(bytes, "byte"));
        }
        Ok(true)
    }
}
