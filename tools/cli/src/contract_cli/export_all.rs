//! `contract export --all`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use client::Client;
use ledger::{LogId, RegisterEntry};
use rayon::prelude::*;
use serde_json::json;
use service::audit::audit_register;
use service::audit::monitor::{ExportFolder, Source};
use wording::{count, printable};

use crate::input;
use crate::outcome::Outcome;
use crate::progress::Progress;
use crate::remote_source::RemoteSource;
use crate::terminal::{self, bad};

/// So many logs are fetched between two reports of progress.
const BATCH: usize = 64;
const NO_SUCH_LOG: &str = "the referee says that it has no such log";

/// A register that has been downloaded and verified.
struct FetchedRegister {
    export: File,
    /// The largest size that it has of each log.
    sizes: BTreeMap<LogId, u64>,
}

/// Saves the register and every log in the folder at `path`. A log that is there already, undamaged and at its full size, is left alone.
///
/// The register is saved last, and only if the referee has answered for every log. Otherwise the folder would lack what
/// its register has, and its audit would blame the referee for that.
pub fn run(client: Client, path: &Path, json: bool) -> Outcome {
    let source = RemoteSource::new(client, false);
    let folder = ExportFolder::new(path);
    let logs = folder.logs_folder();
    std::fs::create_dir_all(&logs).with_context(|| format!("cannot make {}", logs.display()))?;

    // The list comes before the register, and that before the logs. So each has all that the one before it speaks of.
    let mut sizes: BTreeMap<LogId, u64> = source.logs(false).collect::<Result<_, _>>()?;
    let mut register = fetch_register(&source, &folder)?;
    let waiting: Vec<LogId> = sizes.keys().filter(|log| !register.sizes.contains_key(log)).copied().collect();
    if !waiting.is_empty() {
        if let Err(error) = waiting.iter().try_for_each(|log| source.ask_to_register(*log)) {
            note!(
                "the referee cannot register every log now, so an audit of this folder will not be complete: {error}"
            );
        }
        register = fetch_register(&source, &folder)?;
    }
    for (log, size) in register.sizes {
        sizes.entry(log).and_modify(|listed| *listed = size.max(*listed)).or_insert(size);
    }

    let sizes: Vec<(LogId, u64)> = sizes.into_iter().collect();
    let mut progress = Progress::new("saved");
    let mut missing = Vec::new();
    for (done, batch) in (0..).step_by(BATCH).zip(sizes.chunks(BATCH)) {
        progress.update(done, sizes.len() as u64);
        let refusals =
            batch.par_iter().map(|(log, size)| Ok(save_log(&source, &folder, *log, *size)?.map(|why| (*log, why))));
        missing.extend(refusals.collect::<Result<Vec<_>>>()?.into_iter().flatten());
    }
    drop(progress);
    let is_answered = missing.iter().all(|(_, why)| why == NO_SUCH_LOG);
    if is_answered {
        input::write(&folder.file_of(LogId::REGISTER), register.export)?;
    }

    let saved = sizes.len() - missing.len();
    if json {
        let missing: Vec<_> = missing.iter().map(|(log, why)| json!({"log": log, "why": why})).collect();
        terminal::json(&json!({"folder": path.to_string_lossy(), "logs": saved, "missing": missing}));
    } else {
        missing.iter().for_each(|(log, why)| say!("{} log {log}: {}", bad("not saved:"), printable(why)));
        let (path, logs) = (path.to_string_lossy(), count(saved, "log"));
        if is_answered {
            say!("{} has the register and {logs}", printable(&path));
        } else {
            say!("{} has {logs}, and not the latest register; run this again", printable(&path));
        }
    }
    Ok(missing.is_empty())
}

/// Downloads the register. It must extend any that is in the folder already, which may be the only evidence of another
/// history.
fn fetch_register(source: &RemoteSource, folder: &ExportFolder) -> Result<FetchedRegister> {
    let key = source.client().identity()?.public_key;
    let path = folder.file_of(LogId::REGISTER);
    let other_folder =
        || format!("the referee's register does not extend {}; keep that, and use another folder", path.display());
    let earlier = match File::open(&path) {
        Ok(file) => Some(audit_register(file, &key, |_, _| {}).with_context(other_folder)?),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(input::cannot_read(&path, &error)),
    };
    let export = source.ask(LogId::REGISTER, |client| client.export(LogId::REGISTER))?;
    let mut export =
        input::spooled(export.ok_or_else(|| anyhow!("this referee keeps no register; it needs an upgrade"))?)?;
    let mut sizes: BTreeMap<LogId, u64> = BTreeMap::new();
    let mut tree = ledger::tree::Frontier::default();
    let mut extends_earlier = earlier.as_ref().is_none_or(|earlier| earlier.size == 0);
    audit_register(&mut export, &key, |entry, record| {
        tree.push(&record.hashes);
        extends_earlier |=
            earlier.as_ref().is_some_and(|earlier| earlier.size == tree.size() && earlier.root == tree.root());
        if let RegisterEntry::Log(registration) = entry {
            let size = sizes.entry(registration.log).or_default();
            *size = registration.size.max(*size);
        }
    })
    .context("the referee's register is not sound")?;
    if !extends_earlier {
        bail!(other_folder());
    }
    std::io::Seek::rewind(&mut export)?;
    Ok(FetchedRegister { export, sizes })
}

/// Saves `log`, unless the folder has `size` entries of it. If the referee does not hand it over, this says why.
fn save_log(source: &RemoteSource, folder: &ExportFolder, log: LogId, size: u64) -> Result<Option<String>> {
    if folder.has_whole(log, size)? {
        return Ok(None);
    }
    match source.ask(log, |client| client.export(log)) {
        Ok(Some(export)) => input::write(&folder.file_of(log), export).map(|()| None),
        Ok(None) => Ok(Some(NO_SUCH_LOG.to_owned())),
        Err(error) if error.kind() == ErrorKind::NotConnected => Err(error.into()),
        Err(error) => Ok(Some(error.to_string())),
    }
}
