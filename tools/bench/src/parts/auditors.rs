//! An auditor's work on a whole referee, and a question about one long export.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use client::Client;
use ledger::{Checkpoint, LogId};

use super::audit::{AuditCost, export_and_audit, run_and_watch};
use crate::figure::{Figure, Target};
use crate::launcher::Launcher;
use crate::long_log;

const SIGNATURES: usize = 4;
/// The entries in each of the short logs. That is about one game of chess.
const SHORT_LOG_ENTRIES: u64 = 50;
/// The longest wait for a referee to register the logs that were written for it.
const REGISTERING_TIME: Duration = Duration::from_secs(300);

/// Measures the audit of short logs that have so many `entries` in all, beside that of one log which has as many.
pub fn measure(launcher: &dyn Launcher, folder: &Path, entries: u64) -> Result<Vec<Figure>> {
    let logs = entries / SHORT_LOG_ENTRIES;
    let of_short_logs = |logs: u64| -> Result<AuditCost> {
        let data = tempfile::tempdir_in(folder)?;
        long_log::fill_many(data.path(), logs, SHORT_LOG_ENTRIES, SIGNATURES)?;
        audit_all(launcher, launcher.start_referee(data.path())?.client(), logs)
    };
    let of_a_tenth = of_short_logs(logs / 10)?;
    let of_many = of_short_logs(logs)?;

    let data = folder.join("long");
    let log = long_log::fill(&data, entries, SIGNATURES, |_| {})?.log;
    let referee = launcher.start_referee(&data)?;
    let of_one = audit_all(launcher, referee.client(), 1)?;
    let key = referee.client().identity()?.public_key;
    let export = folder.join("export");
    let of_export = export_and_audit(launcher, referee, log, &export)?;
    let mut question = Command::new(launcher.program().with_file_name("contract"));
    question.arg("log").arg(&export).args(["--key", &key.to_string(), "--format", "csv"]);
    question.args(["--verdict", "accepted", "--signer", "king_e1", "--path", "/moves/king_e1.text"]);
    let of_question = run_and_watch(launcher, question)?;

    Ok(vec![
        Figure {
            work: format!("entries audited with --all, in {logs} logs"),
            value: (logs * SHORT_LOG_ENTRIES) as f64 / of_many.seconds,
            unit: "a second",
            reference: entries as f64 / of_one.seconds,
            against: "one long log".into(),
            target: Some(Target::AtLeast(0.8)),
        },
        Figure {
            work: "the memory for that".into(),
            value: of_many.peak_megabytes,
            unit: "MB",
            reference: of_a_tenth.peak_megabytes,
            against: "a tenth of the logs".into(),
            target: Some(Target::AtMost(1.25)),
        },
        Figure {
            work: format!("a question on {entries} entries"),
            value: of_question.seconds * 1000.0,
            unit: "ms",
            reference: of_export.seconds * 1000.0,
            against: "their audit".into(),
            target: Some(Target::AtMost(1.0)),
        },
    ])
}

/// Audits all the `logs` of a referee, once it is as it would be had it written them itself.
fn audit_all(launcher: &dyn Launcher, client: &Client, logs: u64) -> Result<AuditCost> {
    let started = Instant::now();
    // Each log gets two registrations: one of its creation, and one of its size.
    while Checkpoint::unverified(&client.checkpoint(LogId::REGISTER)?)?.size < 2 * logs {
        ensure!(started.elapsed() < REGISTERING_TIME, "the referee has not registered its logs");
        std::thread::sleep(Duration::from_millis(100));
    }
    // Listing the logs once has it save their summaries.
    let mut next = Some(0);
    while let Some(start) = next {
        next = client.brief_logs(start)?.next;
    }
    let mut audit = launcher.audit_command(Path::new(client.url()), &client.identity()?.public_key)?;
    audit.arg("--all");
    run_and_watch(launcher, audit)
}
