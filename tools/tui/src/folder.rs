//! What the board keeps on disk besides the logs. Several boards may use it at once.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ledger::{LogId, SecretKey};
use player::{Link, Remote, Spec};

#[derive(Clone)]
pub struct Folder(pub PathBuf);

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

impl Folder {
    pub fn key(&self, whose: &str) -> Result<SecretKey> {
        Ok(SecretKey::load_or_create(&self.0.join(format!("{whose}.key")))?)
    }

    fn last_file(&self, remote: &Remote) -> PathBuf {
        self.0.join(format!("last-{:.16}", remote.identity.public_key))
    }

    /// What was last open at this referee.
    pub fn last(&self, remote: &Remote) -> Option<Link> {
        Link::load(&self.last_file(remote), remote)
    }

    pub fn keep_last(&self, remote: &Remote, link: &Link) -> Result<()> {
        let path = self.last_file(remote);
        link.save(&path).with_context(|| cannot_write(&path))
    }

    fn opponents(&self) -> Result<PathBuf> {
        let path = self.0.join("opponents");
        std::fs::create_dir_all(&path).with_context(|| cannot_write(&path))?;
        Ok(path)
    }

    /// The machine that last played this game. It is kept here and not in the log, since it may name a program to run.
    pub fn opponent(&self, log: LogId) -> Option<Spec> {
        serde_json::from_slice(&std::fs::read(self.opponents().ok()?.join(format!("{log}.json"))).ok()?).ok()
    }

    pub fn keep_opponent(&self, log: LogId, spec: &Spec) -> Result<()> {
        let path = self.opponents()?.join(format!("{log}.json"));
        ledger::files::replace_private(&path, &serde_json::to_vec(spec)?).with_context(|| cannot_write(&path))
    }

    /// Runs `work` once no other board is running any under this name.
    pub fn alone<T>(&self, name: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let path = self.opponents()?.join(format!("{name}.lock"));
        let _lock =
            File::create(&path).and_then(|file| file.lock().map(|()| file)).with_context(|| cannot_write(&path))?;
        let done = work();
        let _ = std::fs::remove_file(&path);
        done
    }
}
