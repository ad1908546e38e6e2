//! `referee backup` and `referee migrate`.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use clap::Args;
use wording::count;
use indicatif::{ProgressBar, ProgressStyle};
use ledger::Notary;
use ledger::store::postgres::PostgresStore;
use ledger::store::{DataFolder, Import, Imported, Store};
use serde_json::json;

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
        let (from, to) = (Place::parse(&self.from)?, Place::parse(&self.to)?);
        if self.from == self.to {
            return Err(usage("the source and the destination are the same; name two places"));
        }
        let notary = from.notary(&self.key)?;
        Ok((from, to, notary))
    }
}

/// Opens the destination and holds it, so that a copy which is cut short is never taken for the whole.
fn destination(to: &Place, notary: &Notary) -> Result<Arc<dyn Store>> {
    let store = to.open_alone(notary)?;
    ensure!(
        store.is_held(None)? || store.logs(0, 1)?.is_empty(),
        "{to} has logs and is no read-only copy, so a referee may depend on it; copy to a new place"
    );
    store.hold()?;
    Ok(store)
}

fn copy(to: &dyn Store, feed: impl FnOnce(&mut Import<'_>, &dyn Fn()) -> Result<()>) -> Result<Imported> {
    let bar = ProgressBar::no_length().with_style(ProgressStyle::with_template("{spinner} {human_pos} entries read")?);
    let mut import = Import::new(to);
    let fed = feed(&mut import, &|| bar.inc(1));
    bar.finish_and_clear();
    fed.and_then(|()| Ok(import.finish()?))
}

fn report(done: Imported, to: &Place, advice: String, json: bool) -> Outcome {
    let Imported { logs, entries, new_entries } = done;
    match json {
        true => {
            terminal::json(&json!({"to": to.to_string(), "logs": logs, "entries": entries, "new_entries": new_entries}))
        }
        false => say!(
            "{to} has {} and {}, {new_entries} of them new; every root matches",
            count(logs as usize, "log"),
            count(entries, "entry")
        ),
    }
    note!("{advice}");
    Ok(true)
}

impl Backup {
    pub fn run(self, json: bool) -> Outcome {
        let (from, to, notary) = self.ends.resolve()?;
        let done = copy(&*destination(&to, &notary)?, |import, tick| match &from {
            Place::Folder(path) => DataFolder::peek(path)?.acknowledged_records()?.try_for_each(|frame| {
                tick();
                Ok(frame.and_then(|frame| import.push(frame.log, frame.record))?)
            }),
            Place::Database(database) => Ok(import.push_all(&PostgresStore::open((**database).clone())?, tick)?),
        })?;
        let advice = match to {
            Place::Folder(_) => "it holds the referee's private key too, so keep it private",
            Place::Database(_) => "it does not hold the referee's private key, so keep a copy of that file",
        };
        report(done, &to, advice.into(), json)
    }
}

impl Migrate {
    pub fn run(self, json: bool) -> Outcome {
        let (from, to, notary) = self.ends.resolve()?;
        let (old, new) = (from.open_alone(&notary)?, destination(&to, &notary)?);
        let done = copy(&*new, |import, tick| Ok(import.push_all(&*old, tick)?))?;
        // At no moment may both take commits.
        let was_a_copy = old.is_held(None)?;
        old.hold()?;
        if !was_a_copy {
            new.release(None)?;
        }
        let key = match &from {
            Place::Folder(path) => path.join(DataFolder::KEY_FILE),
            Place::Database(_) => self.ends.key,
        };
        let advice = match &to {
            _ if was_a_copy => format!("{from} was read-only, so {to} is too; see `referee restore --help`"),
            Place::Folder(_) => format!("{from} is now read-only; go on with `referee serve --data {to}`"),
            Place::Database(_) => {
                format!("{from} is now read-only; go on with `referee serve --store URL --key {}`", key.display())
            }
        };
        report(done, &to, advice, json)
    }
}
