//! `referee backup` and `referee migrate`.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use ledger::Notary;
use ledger::store::postgres::PostgresStore;
use ledger::store::{DataFolder, Imported, Store, StoreError};
use serde_json::json;
use service::copies::{CopyError, Destination};
use wording::count;

use super::place::Place;
use crate::outcome::{Outcome, usage};
use crate::terminal;

#[derive(Args)]
struct Ends {
    /// A data folder, or a postgres:// URL
    from: String,
    /// The same. It is new, or what an earlier run left, which is brought up to date
    to: String,
    /// The referee's private key, where FROM is a database
    #[arg(long, value_name = "FILE", default_value = DataFolder::KEY_FILE)]
    key: PathBuf,
}

/// Copy every log, even while it is served. The copy opens read-only: see `restore`
#[derive(Args)]
pub struct Backup {
    #[command(flatten)]
    ends: Ends,
}

/// Move a stopped referee's logs to another store, with the same roots. The old one becomes read-only
#[derive(Args)]
pub struct Migrate {
    #[command(flatten)]
    ends: Ends,
}

impl Ends {
    fn resolve(&self) -> Result<(Place, Place, Notary)> {
        let from = Place::parse(&self.from)?;
        let to = Place::parse(&self.to)?;
        if self.from == self.to {
            return Err(usage("the source and the destination are the same; name two places"));
        }
        let notary = from.notary(&self.key)?;
        Ok((from, to, notary))
    }
}

fn destination<'a>(store: &'a dyn Store, place: &Place) -> Result<Destination<'a>> {
    Destination::new(store).map_err(|error| match error {
        CopyError::InUse => {
            anyhow!("{place} has logs and is no read-only copy, so a referee may depend on it; copy to a new place")
        }
        other => other.into(),
    })
}

/// Runs `copy`, and shows how often it has called the function that it is given.
fn with_spinner<T>(copy: impl FnOnce(&dyn Fn()) -> Result<T, StoreError>) -> Result<T> {
    let style = ProgressStyle::with_template("{spinner} {human_pos} entries read")?;
    let spinner = ProgressBar::no_length().with_style(style);
    let copied = copy(&|| spinner.inc(1));
    spinner.finish_and_clear();
    Ok(copied?)
}

fn report(imported: Imported, to: &Place, advice: &str, json: bool) -> Outcome {
    let Imported { logs, entries, new_entries } = imported;
    if json {
        terminal::json(&json!({"to": to.to_string(), "logs": logs, "entries": entries, "new_entries": new_entries}));
    } else {
        let logs = count(logs, "log");
        let entries = count(entries, "entry");
        say!("{to} has {logs} and {entries}, {new_entries} of them new; every root matches");
    }
    note!("{advice}");
    Ok(true)
}

impl Backup {
    pub fn run(self, json: bool) -> Outcome {
        let (from, to, notary) = self.ends.resolve()?;
        let store = to.open_alone(&notary)?;
        let destination = destination(&*store, &to)?;
        let imported = with_spinner(|on_entry| match &from {
            Place::Folder(path) => destination.back_up_folder(&DataFolder::peek(path)?, on_entry),
            Place::Database(database) => destination.back_up(&PostgresStore::open((**database).clone())?, on_entry),
        })?;
        let advice = match to {
            Place::Folder(_) => "it holds the referee's private key too, so keep it private",
            Place::Database(_) => "it does not hold the referee's private key, so keep a copy of that file",
        };
        report(imported, &to, advice, json)
    }
}

impl Migrate {
    pub fn run(self, json: bool) -> Outcome {
        let (from, to, notary) = self.ends.resolve()?;
        let old = from.open_alone(&notary)?;
        let new = to.open_alone(&notary)?;
        let destination = destination(&*new, &to)?;
        let migration = with_spinner(|on_entry| destination.migrate(&*old, &to.to_string(), on_entry))?;
        let key = match &from {
            Place::Folder(path) => path.join(DataFolder::KEY_FILE),
            Place::Database(_) => self.ends.key,
        };
        let advice = match &to {
            _ if migration.was_held => format!(
                "{from} was read-only, so {to} is too, but for the logs that were released; see `referee restore --help`"
            ),
            Place::Folder(_) => format!("{from} is now read-only; go on with `referee serve --data {to}`"),
            Place::Database(_) => {
                format!("{from} is now read-only; go on with `referee serve --store URL --key {}`", key.display())
            }
        };
        report(migration.imported, &to, &advice, json)
    }
}
