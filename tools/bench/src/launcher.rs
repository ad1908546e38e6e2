//! What the benchmarks need from the program that runs them.

use std::path::Path;
use std::process::{Child, Command};

use anyhow::Result;
use client::Client;
use ledger::PublicKey;
use ledger::store::postgres::Database;

/// Starts the processes that are measured, and prepares their database.
pub trait Launcher {
    /// The `referee` program.
    fn program(&self) -> &Path;

    /// Starts `referee serve` on the folder `data` and a free port, and waits until it is ready.
    fn start_referee(&self, data: &Path) -> Result<Box<dyn RunningReferee>>;

    /// The same, but it keeps no register.
    fn start_referee_without_register(&self, data: &Path) -> Result<Box<dyn RunningReferee>>;

    /// As [`Self::start_referee`], but its logs are in the PostgreSQL database at `url`. Its key is still in `data`.
    fn start_referee_on_database(&self, data: &Path, url: &str) -> Result<Box<dyn RunningReferee>>;

    /// The command that audits `export` as a log of the referee with `key`.
    fn audit_command(&self, export: &Path, key: &PublicKey) -> Result<Command>;

    /// The most memory that a process has held, in MB. `None` if that cannot be read, as when it has ended.
    fn peak_memory(&self, process: &Child) -> Option<f64>;

    /// The database that `url` names.
    fn database(&self, url: &str) -> Result<Database>;

    /// Sets up an unused database for the key in `key_file`, which is made if it is missing, and returns that key.
    fn set_up_database(&self, database: &Database, key_file: &Path) -> Result<PublicKey>;
}

/// A referee in a process of its own. Dropping it must stop the process, and wait until it has ended.
pub trait RunningReferee {
    /// A client that talks to it.
    fn client(&self) -> &Client;

    /// The most memory that it has held, in MB.
    fn peak_memory(&self) -> Result<f64>;

    /// Ends it as `kill -9` does.
    fn kill(self: Box<Self>) -> Result<()>;
}
