//! What the board keeps on disk besides the logs. Several boards may use it at once.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ledger::{LogId, SecretKey};
use player::{Link, Remote, Spec};

#[derive(Clone)]
pub struct Folder {
    path: PathBuf,
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

impl Folder {
    pub fn new(path: PathBuf) -> Self {
        Self { path }
    }

    /// The key of the "person" or of the "machine". It is made on first use.
    pub fn key(&self, whose: &str) -> Result<SecretKey> {
        Ok(SecretKey::load_or_create(&self.path.join(format!("{whose}.key")))?)
    }

    fn last_file(&self, remote: &Remote) -> PathBuf {
        self.path.join(format!("last-{:.16}", remote.identity.public_key))
    }

    /// What was last open at this referee.
    pub fn last(&self, remote: &Remote) -> Option<Link> {
        Link::load(&self.last_file(remote), remote)
    }

    pub fn keep_last(&self, remote: &Remote, link: &Link) -> Result<()> {
        let path = self.last_file(remote);
        link.save(&path).with_context(|| cannot_write(&path))
    }

    fn opponents_folder(&self) -> Result<PathBuf> {
        let path = self.path.join("opponents");
        std::fs::create_dir_all(&path).with_context(|| cannot_write(&path))?;
        Ok(path)
    }

    fn opponent_file(&self, log: LogId) -> Result<PathBuf> {
        Ok(self.opponents_folder()?.join(format!("{log}.json")))
    }

    /// The machine that last played this game. It is kept here and not in the log, since it may name a program to run.
    pub fn opponent(&self, log: LogId) -> Option<Spec> {
        let path = self.opponent_file(log).ok()?;
        let bytes = std::fs::read(path).ok()?;
        serde_json::from_slice(&bytes).ok()
    }

    pub fn keep_opponent(&self, log: LogId, spec: &Spec) -> Result<()> {
        let path = self.opponent_file(log)?;
        ledger::files::replace_private(&path, &serde_json::to_vec(spec)?).with_context(|| cannot_write(&path))
    }

    /// Runs `work` while it holds the lock called `name`. It waits for any other board that holds that lock.
    pub fn with_lock<T>(&self, name: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let path = self.opponents_folder()?.join(format!("{name}.lock"));
        let lock = File::create(&path).with_context(|| cannot_write(&path))?;
        lock.lock().with_context(|| cannot_write(&path))?;
        let outcome = work();
        // A lock file that is left behind does no harm.
        let _ = std::fs::remove_file(&path);
        outcome
    }
}
