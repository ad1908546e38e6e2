//! A folder of the user's own, with a referee inside this process.

use std::fs::File;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use ledger::store::{DataFolder, SledStore};
use referee::Referee;
use referee::http::{Access, Limits, Server};

use super::daemon;
use crate::input;
use crate::outcome::usage;

/// Processes that can each have a folder at once.
const FOLDERS: u32 = 32;

/// A folder that this process has to itself.
pub struct Home {
    pub path: PathBuf,
    _lock: File,
}

impl Home {
    /// `given`, or the first folder for `purpose` in the user's data folder that no other process has.
    pub fn take(given: Option<&Path>, purpose: &str) -> Result<Self> {
        let users = std::env::var_os("XDG_DATA_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
        let candidates: Vec<PathBuf> = match (given, users.or_else(|| Some(std::env::home_dir()?.join(".local/share"))))
        {
            (Some(path), _) => vec![path.to_owned()],
            (None, Some(users)) => {
                (1..=FOLDERS).map(|number| users.join(format!("countersign/{purpose}-{number}"))).collect()
            }
            (None, None) => return Err(usage("there is no home folder; name a folder with --data")),
        };
        for path in candidates {
            let lock = std::fs::create_dir_all(&path).and_then(|()| File::create(path.join("lock")));
            let lock =
                lock.with_context(|| format!("cannot use {}; name another folder with --data", path.display()))?;
            if lock.try_lock().is_ok() {
                return Ok(Self { path, _lock: lock });
            }
        }
        bail!("the folder is in use by another process; stop that one, or name another with --data")
    }

    /// Serves the folder's logs on loopback. It keeps its port if it can, since a browser keeps its keys by port.
    pub fn serve(&self) -> Result<Server> {
        let (port_file, at) =
            (self.path.join("port"), |port| daemon::bind(SocketAddr::from((Ipv4Addr::LOCALHOST, port))));
        let usual = std::fs::read_to_string(&port_file).ok().and_then(|port| port.trim().parse().ok());
        let mut server = at(usual.unwrap_or(0)).or_else(|_| at(0))?;
        input::write(&port_file, format!("{}\n", server.address().port()).as_bytes())?;
        let folder = DataFolder::open_or_create(&self.path.join("referee"), None)?;
        let referee = Referee::new(folder.notary()?, Arc::new(SledStore::open(folder)?));
        server.serve(Arc::new(referee), Access::default(), Limits::default());
        Ok(server)
    }
}
