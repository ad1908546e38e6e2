//! What `referee gate` and `contract run` share: the flags of a gate, and its folder.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use gate::{Gate, Settings};
use ledger::limits::LIFETIME_MILLISECONDS;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::input;
use crate::outcome::usage;

/// The signals that ask a program to stop.
pub const STOP_SIGNALS: [i32; 3] = [SIGINT, SIGTERM, SIGHUP];

#[derive(Args)]
pub struct Gating {
    /// The contract [default: the log's only one]
    #[arg(long, value_name = "NAME")]
    contract: Option<String>,
    /// How long a call may wait for its signatures
    #[arg(long, value_name = "PERIOD", default_value = "1h", value_parser = lifetime)]
    expires: Duration,
    /// The referee's public key, or a file with it [default: the one that it gives, which may then never change]
    #[arg(long, value_name = "KEY")]
    referee_key: Option<String>,
    /// Run nothing unless the log extends this checkpoint, as from `contract export --checkpoint`
    #[arg(long, value_name = "FILE")]
    checkpoint: Vec<PathBuf>,
}

/// For clap: how long a call may wait.
pub fn lifetime(text: &str) -> Result<Duration, &'static str> {
    let period = input::period(text).filter(|period| *period < Duration::from_millis(LIFETIME_MILLISECONDS));
    period.ok_or("write a whole number and s, m, h or d, like `90m`, for less than 30 days")
}

impl Gating {
    /// Opens a gate with `settings` and these flags.
    pub fn open(&self, mut settings: Settings) -> Result<Gate> {
        settings.contract.clone_from(&self.contract);
        settings.lifetime = self.expires;
        if let Some(key) = &self.referee_key {
            settings.referee_key = Some(input::public_key(key)?);
        }
        for path in &self.checkpoint {
            let (note, _) = input::saved_note(path, "checkpoint")?;
            settings.checkpoints.push(note);
        }
        Ok(Gate::open(settings)?)
    }
}

/// Where a gate keeps its record of calls.
pub fn records_folder(given: Option<&Path>) -> Result<PathBuf> {
    let usual = || Some(input::xdg_folder("XDG_DATA_HOME", ".local/share")?.join("calls"));
    given.map(Path::to_owned).or_else(usual).ok_or_else(|| usage("there is no home folder; name a folder with --data"))
}
