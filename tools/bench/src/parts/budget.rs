//! Whether a daily budget for each of many names makes a commit, or the audit, cost more as the log grows.

use std::path::Path;

use anyhow::Result;
use ledger::SecretKey;
use ledger::store::DataFolder;
use referee::system_time;

use super::audit::export_and_audit;
use crate::allowance::{self, Allowance};
use crate::connection::{self, Connection};
use crate::figure::{Figure, Target};
use crate::launcher::Launcher;
use crate::long_log::{BATCH, LogWriter};
use crate::timing::{median, microseconds};

const NAMES: usize = 10_000;
const DAY: u64 = 24 * 60 * 60 * 1000;
/// The long log covers this many days, so that for most of it each payment also pushes an old one out of the window.
const DAYS: u64 = 10;
/// More payments than this in a day would come close to the limit on what a contract remembers.
const MOST_IN_A_DAY: u64 = 200_000;
/// In each round, a new log and the long log both get `UNTIMED` payments, and then `TIMED` ones that count.
const ROUNDS: u64 = 10;
const UNTIMED: u64 = 900;
const TIMED: u64 = 200;

/// Compares a log of `payments` payments with new ones, and its audit with that of its first day.
pub fn measure(launcher: &dyn Launcher, folder: &Path, payments: u64) -> Result<Vec<Figure>> {
    let agents = allowance::agents(NAMES);
    let export = folder.join("export");
    let in_a_day = (payments / DAYS).min(MOST_IN_A_DAY);

    let one_day_data = folder.join("day");
    let one_day = fill(&one_day_data, &agents, in_a_day, in_a_day)?;
    let one_day_audit = export_and_audit(launcher, launcher.start_referee(&one_day_data)?, one_day.log, &export)?;

    let long_data = folder.join("long");
    let long = fill(&long_data, &agents, payments, in_a_day)?;
    let long_referee = launcher.start_referee(&long_data)?;
    let new_referee = launcher.start_referee(&folder.join("new"))?;
    let origin = new_referee.client().identity()?.origin;
    let mut early = Vec::new();
    let mut late = Vec::new();
    // The two referees take turns, so that whatever else the machine does slows both alike.
    for round in 0..ROUNDS {
        let short = Allowance::new(&origin, &format!("short {round}"), &agents)?;
        new_referee.client().create(&short.charter)?;
        for envelope in short.founding()? {
            new_referee.client().submit(&envelope)?;
        }
        early.extend(payment_times(&short, 0, Connection::to(new_referee.client())?)?);
        let next_number = payments + round * (UNTIMED + TIMED);
        late.extend(payment_times(&long, next_number, Connection::to(long_referee.client())?)?);
    }
    let long_audit = export_and_audit(launcher, long_referee, long.log, &export)?;

    Ok(vec![
        Figure {
            work: format!("payment {payments} under a daily budget for each of {NAMES} names"),
            value: median(late),
            unit: "µs",
            reference: median(early),
            against: "payment 1000 of a new log in a new store".into(),
            target: Some(Target::AtMost(1.2)),
        },
        Figure {
            work: format!("the audit's memory, {payments} such payments"),
            value: long_audit.peak_megabytes,
            unit: "MB",
            reference: one_day_audit.peak_megabytes,
            against: format!("that with one day's {in_a_day}"),
            target: Some(Target::AtMost(1.25)),
        },
    ])
}

/// Writes a log of `payments` payments in the data folder at `path`. They are evenly spaced, and the last is made now.
fn fill<'a>(path: &Path, agents: &'a [SecretKey], payments: u64, in_a_day: u64) -> Result<Allowance<'a>> {
    let folder = DataFolder::open_or_create(path, None)?;
    let contract = Allowance::new(folder.origin(), "long", agents)?;
    let start = system_time() - payments * DAY / in_a_day;
    let time_of = |number: u64| start + number * DAY / in_a_day;
    let mut writer = LogWriter::begin(folder, &contract.charter, start)?;
    writer.append(contract.founding()?, |_| start)?;
    for first in (0..payments).step_by(BATCH as usize) {
        let batch = contract.payments(first..(first + BATCH).min(payments), time_of)?;
        writer.append(batch, |place| time_of(first + place))?;
    }
    writer.finish()?;
    Ok(contract)
}

/// Submits one round of payments, and returns the microseconds that each of the timed ones took.
fn payment_times(contract: &Allowance<'_>, first: u64, mut connection: Connection) -> Result<Vec<f64>> {
    let now = system_time();
    let payments = contract.payments(first..first + UNTIMED + TIMED, |_| now)?;
    let mut times = Vec::new();
    for request in payments.iter().map(connection::request) {
        times.push(microseconds(|| connection.submit(&request))?);
    }
    Ok(times.split_off(UNTIMED as usize))
}
