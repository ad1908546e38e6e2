//! The offline audit, as a process of its own.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use ledger::LogId;

use super::ceiling::Ceiling;
use super::{Figure, Target, long_log};
use crate::referee_cli::child::{ChildReferee, peak_memory};

/// Exports a log, stops its referee, and audits the export: the seconds that took, and the most memory in MB.
pub fn export_and_audit(referee: ChildReferee, log: LogId, file: &Path) -> Result<(f64, f64)> {
    let key = referee.client.identity()?.public_key;
    crate::input::write(file, referee.client.export(log)?)?;
    drop(referee);
    let (started, mut command, mut memory) = (Instant::now(), Command::new(std::env::current_exe()?), 0.0);
    let mut audit = command
        .args(["audit", "--json", "--key", &key.to_string()])
        .arg(file)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    loop {
        memory = peak_memory(&audit).unwrap_or(memory);
        if let Some(status) = audit.try_wait()? {
            ensure!(status.success(), "the audit failed");
            return Ok((started.elapsed().as_secs_f64(), memory));
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn measure(folder: &Path, entries: u64) -> Result<Figure> {
    let (data, mut envelopes) = (folder.join("data"), Vec::new());
    let log = long_log::fill(&data, entries + 1, 16, |batch| envelopes.extend_from_slice(batch))?.log;
    let ceiling = Ceiling::of(&envelopes)?;
    let before = ceiling.rate()?;
    let (seconds, _) = export_and_audit(ChildReferee::start(&data)?, log, &folder.join("export"))?;
    Ok(Figure {
        work: "entries audited, 16 signatures".into(),
        value: entries as f64 / seconds,
        unit: "a second",
        reference: before.max(ceiling.rate()?),
        against: "verify_strict alone".into(),
        target: Some(Target::AtLeast(0.9)),
    })
}
