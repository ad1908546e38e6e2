//! The offline audit, as a process of its own.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use ledger::LogId;

use crate::ceiling::Ceiling;
use crate::figure::{Figure, Target};
use crate::launcher::{Launcher, RunningReferee};
use crate::long_log;

/// How often the audit is looked at. Its memory can be read only while it runs.
const POLL: Duration = Duration::from_millis(10);

/// What one audit took.
pub struct AuditCost {
    pub seconds: f64,
    pub peak_megabytes: f64,
}

pub fn measure(launcher: &dyn Launcher, folder: &Path, entries: u64) -> Result<Figure> {
    let data = folder.join("data");
    let mut envelopes = Vec::new();
    // The one entry more is the charter, which has no signatures.
    let log = long_log::fill(&data, entries + 1, 16, |batch| envelopes.extend_from_slice(batch))?.log;
    let ceiling = Ceiling::of(&envelopes)?;
    let ceiling_before = ceiling.rate()?;
    let cost = export_and_audit(launcher, launcher.start_referee(&data)?, log, &folder.join("export"))?;
    let ceiling_after = ceiling.rate()?;
    Ok(Figure {
        work: "entries audited, 16 signatures".into(),
        value: entries as f64 / cost.seconds,
        unit: "a second",
        reference: ceiling_before.max(ceiling_after),
        against: "verify_strict alone".into(),
        target: Some(Target::AtLeast(1.7)),
    })
}

/// Exports a log to `file`, stops its referee, and audits the export.
pub fn export_and_audit(
    launcher: &dyn Launcher,
    referee: Box<dyn RunningReferee>,
    log: LogId,
    file: &Path,
) -> Result<AuditCost> {
    let key = referee.client().identity()?.public_key;
    let export = referee.client().export(log)?;
    ledger::files::replace(file, export).with_context(|| format!("cannot write {}", file.display()))?;
    drop(referee);
    run_and_watch(launcher, launcher.audit_command(file, &key)?)
}

/// Runs a `command` that audits something, and must find it sound.
pub fn run_and_watch(launcher: &dyn Launcher, mut command: Command) -> Result<AuditCost> {
    let started = Instant::now();
    let mut audit = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let mut peak_megabytes = 0.0;
    loop {
        if let Some(megabytes) = launcher.peak_memory(&audit) {
            peak_megabytes = megabytes;
        }
        if let Some(status) = audit.try_wait()? {
            ensure!(status.success(), "the audit failed");
            return Ok(AuditCost { seconds: started.elapsed().as_secs_f64(), peak_megabytes });
        }
        std::thread::sleep(POLL);
    }
}
