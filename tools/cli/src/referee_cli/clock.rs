//! `referee clock`.

use std::path::Path;

use anyhow::{Result, ensure};
use clap::Args;
use jiff::Timestamp;
use ledger::store::postgres::PostgresStore;
use ledger::store::{ClockRecord, DataFolder, Store};
use serde_json::json;
use service::{system_time, time_text};

use super::place::Place;
use crate::outcome::{Outcome, usage};
use crate::terminal;

/// A confirmation must name the clock's time to within so many minutes. One that is left in a script soon does nothing.
const CONFIRM_MINUTES: u64 = 10;

/// Show when a referee last trusted its clock, or confirm a clock that has jumped. It works while the referee runs
#[derive(Args)]
pub struct Clock {
    /// A data folder, or a postgres:// URL
    #[arg(value_name = "STORE")]
    store: String,
    /// Confirm that this machine's clock is right. TIME is the present, to within 10 minutes, like 2027-03-01T09:00Z
    #[arg(long, value_name = "TIME", value_parser = unix_milliseconds)]
    confirm: Option<u64>,
}

fn unix_milliseconds(text: &str) -> Result<u64, &'static str> {
    let time = text.parse::<Timestamp>().ok().and_then(|time| u64::try_from(time.as_millisecond()).ok());
    time.ok_or("expected a date and a time with its zone, like 2027-03-01T09:00Z or 2027-03-01T10:00+01:00")
}

/// The command that confirms the present time for the data folder `folder`, ready to be pasted into a shell.
pub fn confirming_command(folder: &Path) -> String {
    let folder = folder.display().to_string().replace('\'', r"'\''");
    format!("referee clock '{folder}' --confirm {}", time_text(system_time()))
}

impl Clock {
    pub fn run(self, json: bool) -> Outcome {
        let place = Place::parse(&self.store)?;
        if let Some(named) = self.confirm {
            check_is_present(named)?;
        }
        let record = self.confirm_and_read(&place)?;
        let now = system_time();
        if json {
            terminal::json(&json!({
                "clock": now,
                "trusted": record.trusted,
                "refused": record.refused,
                "database": record.present,
                "confirmed": self.confirm.is_some(),
            }));
        } else if self.confirm.is_some() {
            say!("confirmed {} for {place}; a referee whose clock agrees takes commits again", time_text(now));
        } else {
            print_record(now, &record);
        }
        Ok(true)
    }

    /// Saves the present time as trusted, if that was asked for, and then gives the store's record.
    fn confirm_and_read(&self, place: &Place) -> Result<ClockRecord> {
        match place {
            Place::Folder(path) => {
                let folder = DataFolder::peek(path)?;
                if self.confirm.is_some() {
                    folder.save_trusted_time(system_time())?;
                }
                Ok(folder.clock_record()?)
            }
            Place::Database(database) => {
                ensure!(database.identity()?.is_some(), "no referee has used {database}; check the URL");
                let store = PostgresStore::open((**database).clone())?;
                if self.confirm.is_some() {
                    store.save_trusted_time(system_time())?;
                }
                Ok(store.clock_record()?)
            }
        }
    }
}

fn check_is_present(named: u64) -> Result<()> {
    let now = system_time();
    if named.abs_diff(now) <= CONFIRM_MINUTES * 60_000 {
        return Ok(());
    }
    Err(usage(format!(
        "nothing is confirmed, because this machine's clock says {}, which is over {CONFIRM_MINUTES} minutes from {}; \
         put the clock right, or give the present time",
        time_text(now),
        time_text(named)
    )))
}

fn print_record(now: u64, record: &ClockRecord) {
    say!("this machine's clock: {}", time_text(now));
    if let Some(present) = record.present {
        say!("by the database:      {}", time_text(present));
    }
    say!("last trusted:         {}", record.trusted.map_or("no time has been saved".into(), time_text));
    if let Some(refused) = record.refused {
        say!("then jumped to:       {}", time_text(refused));
    }
}
