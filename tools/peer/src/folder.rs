//! A player's folder: its key, and a record of each challenge that it made or got. A running peer and the commands of
//! an outside agent use it at once.

use std::cmp::Reverse;
use std::ffi::OsStr;
use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use contract_lang::Verbatim;
use ledger::{LogId, PublicKey, SecretKey};
use serde::{Deserialize, Serialize};

use crate::changes::Changes;
use crate::record::{self, Address, Record};

const KEY_FILE: &str = "player.key";
const OWN_PEER_FILE: &str = "peer.json";

/// One player's own files.
#[derive(Clone)]
pub struct Folder {
    path: PathBuf,
    pub(crate) key: SecretKey,
}

fn cannot(verb: &str, path: &Path) -> String {
    format!("cannot {verb} {}", path.display())
}

fn write_json(path: &Path, content: &impl Serialize) -> Result<()> {
    ledger::files::replace_private(path, &serde_json::to_vec_pretty(content)?).with_context(|| cannot("write", path))
}

fn id_of_record_file(name: &OsStr) -> Option<LogId> {
    name.to_str()?.strip_suffix(".json")?.parse().ok()
}

fn read_address(path: &Path) -> Result<Address> {
    let bytes = std::fs::read(path)?;
    Ok(serde_json::from_slice(&bytes)?)
}

impl Folder {
    /// Whether a player has been made there.
    pub fn exists(path: &Path) -> bool {
        path.join(KEY_FILE).exists()
    }

    /// Opens the folder at `path`. A new one gets a key.
    pub fn open(path: &Path) -> Result<Self> {
        std::fs::create_dir_all(path.join("games"))
            .with_context(|| format!("{}; name another folder with --data", cannot("use", path)))?;
        Ok(Self { path: path.into(), key: SecretKey::load_or_create(&path.join(KEY_FILE))? })
    }

    /// The player's public key.
    pub fn public_key(&self) -> PublicKey {
        self.key.public()
    }

    /// Begins to listen for new and changed records.
    pub fn changes(&self) -> Result<Changes> {
        let games = self.path.join("games");
        Changes::of(&games).with_context(|| cannot("watch", &games))
    }

    /// Notes where this player's own peer is running, so that the commands of an outside agent can find it.
    pub fn announce(&self, url: String, token: Option<String>) -> Result<()> {
        write_json(&self.path.join(OWN_PEER_FILE), &Address { url, token })
    }

    pub(crate) fn own_peer(&self) -> Result<Address> {
        let path = self.path.join(OWN_PEER_FILE);
        read_address(&path).with_context(|| format!("{}; start `referee peer` again", cannot("read", &path)))
    }

    /// The path of one of a challenge's files. Its record has the extension `json`.
    pub(crate) fn file(&self, id: LogId, extension: &str) -> PathBuf {
        self.path.join(format!("games/{id}.{extension}"))
    }

    /// Writes one of a challenge's files, and returns its path.
    pub(crate) fn keep_file(&self, id: LogId, extension: &str, bytes: &[u8]) -> Result<PathBuf> {
        let path = self.file(id, extension);
        ledger::files::replace(&path, bytes).with_context(|| cannot("write", &path))?;
        Ok(path)
    }

    /// Takes the folder's lock. Until the file is dropped, nobody else changes a record.
    pub(crate) fn lock(&self) -> Result<File> {
        let path = self.path.join("games/lock");
        let file = File::create(&path).with_context(|| cannot("lock", &path))?;
        file.lock().with_context(|| cannot("lock", &path))?;
        Ok(file)
    }

    pub(crate) fn record(&self, id: LogId) -> Result<Option<Record>> {
        let path = self.file(id, "json");
        let bytes = match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.with_context(|| cannot("read", &path))?,
        };
        // The version is read first, since a later release's record may not fit this one's types.
        let json = serde_json::from_slice(&bytes).map(|Verbatim(json)| json).unwrap_or_default();
        let is_later = json["version"].as_u64().is_some_and(|version| version > record::VERSION);
        ensure!(!is_later, "{} was written by a later release; upgrade", path.display());
        let Ok(mut record) = Record::deserialize(json) else {
            bail!("{} is damaged; remove it. The game's log is not in it", path.display())
        };
        record.decline_if_overdue();
        Ok(Some(record))
    }

    /// All the records, the latest first.
    pub(crate) fn records(&self) -> Result<Vec<Record>> {
        let path = self.path.join("games");
        let entries = std::fs::read_dir(&path).with_context(|| cannot("read", &path))?;
        let mut records = Vec::new();
        for entry in entries.flatten() {
            if let Some(id) = id_of_record_file(&entry.file_name())
                && let Some(record) = self.record(id)?
            {
                records.push(record);
            }
        }
        records.sort_by_key(|record| Reverse(record.updated));
        Ok(records)
    }

    pub(crate) fn keep(&self, record: &Record) -> Result<()> {
        write_json(&self.file(record.id, "json"), record)
    }

    /// Changes a record, unless `change` fails.
    pub(crate) fn update(&self, id: LogId, change: impl FnOnce(&mut Record) -> Result<()>) -> Result<()> {
        let _lock = self.lock()?;
        let mut record = self.record(id)?.with_context(|| cannot("find", &self.file(id, "json")))?;
        change(&mut record)?;
        self.keep(&record)
    }
}
