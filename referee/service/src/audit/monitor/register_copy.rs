//! A monitor's own copy of the register. With it, the monitor needs no help from the referee to prove what that signed.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::os::unix::fs::FileExt;

use ledger::tree::Frontier;
use ledger::{Checkpoint, Fault, HashFile, LogId, ProvedEntry, PublicKey, Receipt, RegisterEntry, Statement, export};
use serde::{Deserialize, Serialize};

use super::finding::Wrong;
use super::notebook::Notebook;
use super::source::Source;
use crate::audit::fork::ForkProof;
use crate::audit::register::register_entry;

/// Each entry is on a line of this length, filled up with spaces, so that it can be found by its index.
const LINE_BYTES: usize = RegisterEntry::MOST_BYTES + 1;
const PROGRESS: &str = "progress.json";

/// How much of the files is good. What follows that was cut short or did not verify, and is written over.
#[derive(Default, Serialize, Deserialize)]
struct Progress {
    tree: Frontier,
    checkpoint: Option<String>,
    audited: Place,
}

/// A place in the register.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Place {
    /// The number of entries before it.
    pub size: u64,
    /// The latest time, in Unix milliseconds, up to which those entries claim to be complete.
    pub complete_before: u64,
}

pub struct RegisterCopy {
    lines: File,
    hashes: HashFile,
    /// The checkpoint of all that it has. It is `None` until the first has been taken.
    signed: Option<Statement>,
    /// The place up to which the logs of all entries have passed.
    pub audited: Place,
}

impl RegisterCopy {
    pub fn open(notebook: &Notebook, key: &PublicKey) -> io::Result<Self> {
        let progress: Progress = match std::fs::read(notebook.file(PROGRESS)) {
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(|_| notebook.damaged())?,
            Err(error) if error.kind() == ErrorKind::NotFound => Progress::default(),
            Err(error) => return Err(error),
        };
        let open = |name| File::options().read(true).write(true).create(true).truncate(false).open(notebook.file(name));
        let signed = progress.checkpoint.map(|note| Statement::open(&note, key)).transpose();
        let signed = signed.map_err(|_| notebook.damaged())?;
        if signed.as_ref().is_some_and(|signed| signed.checkpoint.root != progress.tree.root()) {
            return Err(notebook.damaged());
        }
        let hashes = HashFile::resume(open("register.hashes")?, progress.tree).map_err(|_| notebook.damaged())?;
        Ok(Self { lines: open("register.lines")?, hashes, signed, audited: progress.audited })
    }

    pub fn save(&self, notebook: &Notebook) -> io::Result<()> {
        self.lines.sync_data()?;
        self.hashes.sync()?;
        let checkpoint = self.signed.as_ref().map(|signed| signed.text.clone());
        let progress = Progress { tree: self.hashes.tree().clone(), checkpoint, audited: self.audited };
        notebook.write(&notebook.file(PROGRESS), &serde_json::to_vec(&progress)?)
    }

    pub fn size(&self) -> u64 {
        self.hashes.tree().size()
    }

    pub fn signed(&self) -> io::Result<&Statement> {
        self.signed.as_ref().ok_or_else(|| io::Error::other("the register has not been read yet"))
    }

    /// Brings the copy up to `latest`, which must extend it.
    pub fn extend(&mut self, latest: Statement, source: &dyn Source, key: &PublicKey) -> io::Result<Result<(), Wrong>> {
        if let Some(own) = self.signed.clone().filter(|_| latest.checkpoint.size < self.size()) {
            let shrunk = Wrong::Withheld { size: self.size(), statement: own.text, shown: None };
            return Ok(Err(self.compare(&latest, key)?.unwrap_or(shrunk)));
        }
        let before = self.hashes.tree().clone();
        let taken = self.take(source, &latest.checkpoint);
        if matches!(taken, Ok(Ok(()))) && self.hashes.tree().root() == latest.checkpoint.root {
            self.signed = Some(latest);
            return Ok(Ok(()));
        }
        self.hashes.rewind(before);
        if let Err(fault) = taken? {
            return Ok(Err(Wrong::Unsound(fault)));
        }
        // The entries may be those of a second history, which would then differ from its start on.
        let mut served = HashFile::temporary()?;
        for entry in source.entries(LogId::REGISTER, 0..latest.checkpoint.size) {
            served.push(&entry?)?;
        }
        let fork = self.signed.as_ref().and_then(|own| contradiction(own, &latest, &served, key));
        Ok(Err(match fork {
            Some(fork) => fork,
            None if source.is_live() => {
                Wrong::Withheld { size: latest.checkpoint.size, statement: latest.text, shown: None }
            }
            None => damaged_file(),
        }))
    }

    fn take(&mut self, source: &dyn Source, latest: &Checkpoint) -> io::Result<Result<(), Fault>> {
        for entry in source.entries(LogId::REGISTER, self.size()..latest.size) {
            let entry = entry?;
            if let Err(fault) = register_entry(self.size(), &entry) {
                return Ok(Err(fault));
            }
            let mut line = [b' '; LINE_BYTES];
            line[..entry.len()].copy_from_slice(&entry);
            line[LINE_BYTES - 1] = b'\n';
            self.lines.write_all_at(&line, self.size() * LINE_BYTES as u64)?;
            self.hashes.push(&entry)?;
        }
        Ok(Ok(()))
    }

    /// What is wrong, unless the copy extends `other`, which is a checkpoint of the register.
    pub fn compare(&self, other: &Statement, key: &PublicKey) -> io::Result<Option<Wrong>> {
        let size = other.checkpoint.size;
        if size > self.size() {
            return Ok(Some(Wrong::Withheld { size, statement: other.text.clone(), shown: None }));
        }
        Ok(contradiction(other, self.signed()?, &self.hashes, key))
    }

    pub fn entry(&self, index: u64) -> io::Result<RegisterEntry> {
        let mut line = [0; LINE_BYTES];
        self.lines.read_exact_at(&mut line, index * LINE_BYTES as u64)?;
        let damaged =
            || io::Error::other("the audit's copy of the register is damaged; use a new folder for its state");
        RegisterEntry::parse(line.trim_ascii_end()).ok_or_else(damaged)
    }

    /// The receipt of the entry `index`, which holds that entry.
    pub fn receipt(&self, index: u64) -> io::Result<String> {
        let proof = self.hashes.inclusion(self.size(), index)?;
        let receipt = Receipt { index, proof, note: self.signed()?.text.clone() };
        Ok(ProvedEntry { entry: self.entry(index)?.to_bytes(), receipt }.to_string())
    }

    /// The copy as an export.
    pub fn export(&self) -> io::Result<impl Read + use<>> {
        let mut file = io::BufWriter::new(tempfile::tempfile()?);
        for index in 0..self.size() {
            file.write_all(&[&self.entry(index)?.to_bytes()[..], b"\n"].concat())?;
        }
        file.write_all(export::trailer(&self.signed()?.text).as_bytes())?;
        let mut file = file.into_inner()?;
        file.rewind()?;
        Ok(file)
    }
}

/// The finding for a saved register that does not match its own checkpoint, or has none.
pub fn damaged_file() -> Wrong {
    Wrong::Unsound(Fault::whole("its file is cut off or damaged; export again, to another folder"))
}

/// The proof that `longer`, whose history has these `hashes`, does not extend `shorter`, if that is so.
pub fn contradiction(shorter: &Statement, longer: &Statement, hashes: &HashFile, key: &PublicKey) -> Option<Wrong> {
    ForkProof::between(shorter, longer, hashes, key).map(|proof| Wrong::Contradiction(Box::new(proof)))
}
