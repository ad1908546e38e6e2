//! A player's folder: its key, and a record of each challenge that it made or got. A running peer and the commands of an
//! outside agent use it at once.

use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use ledger::{Charter, LogId, PublicKey, SecretKey};
use serde::{Deserialize, Serialize};

const VERSION: u64 = 1;
const KEY: &str = "player.key";
/// A challenge that has no answer after this many milliseconds is declined.
const PATIENCE: u64 = 10 * 60 * 1000;

/// How far a challenge to this player has got.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Asked,
    Declined(String),
    Canceled,
    Accepted,
    Completed,
}

/// Where a peer is reached.
#[derive(Clone, Serialize, Deserialize)]
pub struct Address {
    pub url: String,
    pub token: Option<String>,
}

/// A challenge to this player.
#[derive(Clone, Serialize, Deserialize)]
pub struct Hosted {
    pub context: String,
    /// Of the game that it asks for, if it said enough.
    pub charter: Option<Charter>,
    pub phase: Phase,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Hosted(Hosted),
    /// A challenge by this player, and its opponent's key once the game has begun.
    Made {
        peer: Address,
        opponent: Option<PublicKey>,
    },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    version: u64,
    pub id: LogId,
    /// In Unix milliseconds.
    pub updated: u64,
    /// Whether this player has no more to do or to hear about it.
    pub settled: bool,
    pub role: Role,
}

impl Record {
    pub fn new(id: LogId, settled: bool, role: Role) -> Self {
        Self { version: VERSION, id, updated: referee::system_time(), settled, role }
    }

    pub fn hosted(&self) -> Option<&Hosted> {
        if let Role::Hosted(hosted) = &self.role { Some(hosted) } else { None }
    }

    pub fn phase(&self) -> Option<&Phase> {
        self.hosted().map(|hosted| &hosted.phase)
    }

    pub fn set_phase(&mut self, phase: Phase) {
        if let Role::Hosted(hosted) = &mut self.role {
            (hosted.phase, self.updated) = (phase, referee::system_time());
        }
    }
}

/// One player's own files.
#[derive(Clone)]
pub struct Folder {
    path: PathBuf,
    pub(crate) key: SecretKey,
}

fn cannot(verb: &str, path: &Path) -> String {
    format!("cannot {verb} {}", path.display())
}

fn write(path: &Path, content: &impl Serialize) -> Result<()> {
    ledger::files::replace_private(path, &serde_json::to_vec_pretty(content)?).with_context(|| cannot("write", path))
}

impl Folder {
    /// Whether a player has been made there.
    pub fn exists(path: &Path) -> bool {
        path.join(KEY).exists()
    }

    /// Opens it. A new one gets a key.
    pub fn open(path: &Path) -> Result<Self> {
        std::fs::create_dir_all(path.join("games"))
            .with_context(|| format!("{}; name another folder with --data", cannot("use", path)))?;
        Ok(Self { path: path.into(), key: SecretKey::load_or_create(&path.join(KEY))? })
    }

    /// The player's public key.
    pub fn public_key(&self) -> PublicKey {
        self.key.public()
    }

    /// Says where this player's own peer is running.
    pub fn announce(&self, url: String, token: Option<String>) -> Result<()> {
        write(&self.path.join("peer.json"), &Address { url, token })
    }

    pub(crate) fn own_peer(&self) -> Result<Address> {
        let path = self.path.join("peer.json");
        let read =
            std::fs::read(&path).map_err(anyhow::Error::from).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
        read.with_context(|| format!("{}; start `referee peer` again", cannot("read", &path)))
    }

    pub(crate) fn file(&self, id: LogId, extension: &str) -> PathBuf {
        self.path.join(format!("games/{id}.{extension}"))
    }

    /// While it is held, nobody else changes a record.
    pub(crate) fn lock(&self) -> Result<File> {
        let path = self.path.join("games/lock");
        File::create(&path).and_then(|file| file.lock().map(|()| file)).with_context(|| cannot("lock", &path))
    }

    pub(crate) fn record(&self, id: LogId) -> Result<Option<Record>> {
        let path = self.file(id, "json");
        let bytes = match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.with_context(|| cannot("read", &path))?,
        };
        let json: serde_json::Value = serde_json::from_slice(&bytes).unwrap_or_default();
        ensure!(
            json["version"].as_u64() <= Some(VERSION),
            "{} was written by a later release; upgrade",
            path.display()
        );
        let Ok(mut record) = Record::deserialize(json) else {
            bail!("{} is damaged; remove it. The game's log is not in it", path.display())
        };
        if record.phase() == Some(&Phase::Asked) && referee::system_time() > record.updated.saturating_add(PATIENCE) {
            let asked = record.updated;
            record.set_phase(Phase::Declined("nobody answered within ten minutes".into()));
            (record.updated, record.settled) = (asked + PATIENCE, true);
        }
        Ok(Some(record))
    }

    /// All of them, the latest first.
    pub(crate) fn records(&self) -> Result<Vec<Record>> {
        let path = self.path.join("games");
        let names =
            std::fs::read_dir(&path).with_context(|| cannot("read", &path))?.flatten().map(|entry| entry.file_name());
        let ids = names.filter_map(|name| name.to_str()?.strip_suffix(".json")?.parse().ok());
        let mut records = ids.filter_map(|id| self.record(id).transpose()).collect::<Result<Vec<_>>>()?;
        records.sort_by_key(|record| std::cmp::Reverse(record.updated));
        Ok(records)
    }

    pub(crate) fn keep(&self, record: &Record) -> Result<()> {
        write(&self.file(record.id, "json"), record)
    }

    /// Changes a record, unless `change` fails.
    pub(crate) fn update(&self, id: LogId, change: impl FnOnce(&mut Record) -> Result<()>) -> Result<()> {
        let _lock = self.lock()?;
        let mut record = self.record(id)?.with_context(|| cannot("find", &self.file(id, "json")))?;
        change(&mut record)?;
        self.keep(&record)
    }
}
