//! `referee restore`.

use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use ledger::store::DataFolder;
use ledger::{Checkpoint, LogId, PublicKey, Receipt, export};
use referee::Chess;
use service::audit::monitor::{ExportFolder, Source};
use service::copies::{Finding, Restoration, Standing};
use wording::count;

use super::evidence::bad_evidence;
use super::place::Place;
use crate::input;
use crate::input::open_export;
use crate::input::saved_note;
use crate::outcome::Outcome;
use crate::terminal::{self, bad, good};

/// Check a stopped copy against what its referee signed last, so that its logs can take commits again
///
/// A copy may lack entries that the original signed for, and a commit on top of it would then fork the log. So its logs
/// are read-only until this command, a witness (`serve --witness`), or `serve --accept-rollback` releases them. Run it
/// with no FILE to make read-only a store that was restored by other means, such as pg_restore.
#[derive(Args)]
#[command(after_help = "Exit status: 0 every log that a FILE speaks of is released, 1 not, 2 usage.")]
pub struct Restore {
    /// The copy: a data folder, or a postgres:// URL
    store: String,
    /// The latest checkpoint, receipt or export of a log or of the register, or a folder from `contract export --all`.
    /// An export also brings back the entries that the copy lacks
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The referee's private key, where the copy is a database
    #[arg(long, value_name = "FILE", default_value = DataFolder::KEY_FILE)]
    key: PathBuf,
}

/// A file with something that the referee has signed.
struct Signed<'a> {
    path: &'a Path,
    checkpoint: Checkpoint,
    is_export: bool,
}

/// The checkpoint at the end of a file, if the file is an export. A checkpoint that was saved as JSON has no entries.
fn note_of_export(path: &Path) -> std::io::Result<Option<String>> {
    let mut file = open_export(path)?;
    let note = export::read_note(&mut file)?;
    Ok(note.filter(|_| export::Lines::new(BufReader::new(file)).nth(1).is_some()))
}

/// `path` itself or, if it is a folder of exports, each export in it.
fn files_at(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let folder = ExportFolder::new(path);
    let logs = [Ok((LogId::REGISTER, 0))].into_iter().chain(folder.logs(false));
    let files = logs.map(|listed| listed.map(|(log, _)| folder.file_of(log)));
    files.collect::<Result<_, _>>().map_err(|error| input::cannot_read(path, &error))
}

/// The checkpoint in a file that holds a receipt or a checkpoint.
fn note_of_receipt_or_checkpoint(path: &Path) -> Result<String> {
    let (text, _) = saved_note(path, "receipt")?;
    if let Ok(receipt) = Receipt::parse(&text) {
        return Ok(receipt.note);
    }
    let (note, _) = saved_note(path, "checkpoint")?;
    Ok(note)
}

fn read<'a>(path: &'a Path, key: &PublicKey) -> Result<Signed<'a>> {
    let of_export = note_of_export(path).map_err(|error| input::cannot_read(path, &error))?;
    let is_export = of_export.is_some();
    let note = of_export.map_or_else(|| note_of_receipt_or_checkpoint(path), Ok)?;
    let checkpoint = Checkpoint::open(&note, key).map_err(|error| bad_evidence(path, &error))?;
    Ok(Signed { path, checkpoint, is_export })
}

fn print(finding: &Finding) {
    let Finding { size, signed_size, recovered, .. } = finding;
    let log = if finding.log == LogId::REGISTER { "register".to_owned() } else { finding.log.to_string() };
    let why = match finding.standing {
        Standing::Whole => {
            return say!("{log} {}: {}, {recovered} of them recovered", good("released"), count(*size, "entry"));
        }
        Standing::Unproved => {
            format!("the checkpoint of {signed_size} entries is older than the copy's {size}; give the latest")
        }
        Standing::Behind => {
            format!(
                "the referee signed for {signed_size} entries and the copy has {size}; give an export that extends it"
            )
        }
        Standing::Forked => "the copy is not the history that the referee signed; restore another copy".into(),
    };
    say!("{log} {}: {why}", bad("not released"));
}

impl Restore {
    pub fn run(self, json: bool) -> Outcome {
        let place = Place::parse(&self.store)?;
        let notary = place.notary(&self.key)?;
        let key = notary.public_key();
        let store = place.open_alone(&notary)?;
        let paths = self.files.iter().map(|path| files_at(path)).collect::<Result<Vec<_>>>()?.concat();
        let files = paths.iter().map(|path| read(path, &key)).collect::<Result<Vec<_>>>()?;

        let mut restoration = Restoration::begin(&*store)?;
        for Signed { path, checkpoint, is_export } in files {
            if is_export {
                let audited = match checkpoint.log {
                    LogId::REGISTER => restoration.add_register(open_export(path)?, &key)?,
                    log => restoration.add_export::<Chess>(log, open_export(path)?, &key)?,
                };
                audited.with_context(|| format!("{} is not sound", path.display()))?;
            } else {
                restoration.add_checkpoint(checkpoint);
            }
        }
        let restored = restoration.finish()?;

        if let Some(log) = restored.released_in_error {
            note!("{} had been released in error, so all earlier releases are withdrawn", log.in_words());
        }
        if json {
            let (register, logs): (Vec<&Finding>, Vec<&Finding>) =
                restored.findings.iter().partition(|finding| finding.log == LogId::REGISTER);
            terminal::json(&serde_json::json!({"logs": logs, "register": register.first()}));
        } else {
            restored.findings.iter().for_each(print);
        }
        note!("logs in {place} that are not released, and new ones, wait for a witness or `serve --accept-rollback`");
        if store.is_held(Some(&LogId::REGISTER))? {
            note!("so does the register, which records nothing meanwhile; give its latest export too, if you have one");
        }
        Ok(restored.findings.iter().all(|finding| finding.standing == Standing::Whole))
    }
}
