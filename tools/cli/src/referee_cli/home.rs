//! A folder of the user's own, with a referee inside this process.

use std::fs::File;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use client::Client;
use ledger::store::{DataFolder, SledStore};
use player::Remote;
use referee::Referee;
use referee::http::{Access, Limits, Server};

use super::daemon;
use crate::input;
use crate::outcome::usage;

/// Processes that can each have a folder at once.
const FOLDERS: u32 = 32;
/// How long another process may take to start serving a folder, or to let go of it.
const HANDOVER: Duration = Duration::from_secs(20);
/// How long a process that was just told to stop is given to let go of a folder.
const STOPPING: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(50);

/// The folder of this name among the user's data.
pub fn users_folder(name: &str) -> Result<PathBuf> {
    let users = input::xdg_folder("XDG_DATA_HOME", ".local/share");
    Ok(users.ok_or_else(|| usage("there is no home folder; name a folder with --data"))?.join(name))
}

pub fn make_folder(path: &Path) -> Result<()> {
    std::fs::create_dir_all(path)
        .with_context(|| format!("cannot use {}; name another folder with --data", path.display()))
}

/// The port on which the folder was last served.
fn last_port(path: &Path) -> Option<u16> {
    std::fs::read_to_string(path.join("port")).ok()?.trim().parse().ok()
}

/// A folder that this process has to itself.
pub struct Home {
    pub path: PathBuf,
    _lock: File,
}

impl Home {
    /// `None` if another process has it.
    fn try_take(path: &Path) -> Result<Option<Self>> {
        make_folder(path)?;
        let lock = File::create(path.join("lock")).with_context(|| format!("cannot write in {}", path.display()))?;
        Ok(lock.try_lock().is_ok().then(|| Self { path: path.into(), _lock: lock }))
    }

    /// `given`, or the first folder for `purpose` in the user's data folder that no other process has.
    pub fn take(given: Option<&Path>, purpose: &str) -> Result<Self> {
        let in_use = |what: String| {
            format!("{what} is in use by another process; stop that one, or name another folder with --data")
        };
        let Some(path) = given else {
            let numbered = |number| Self::try_take(&users_folder(&format!("{purpose}-{number}"))?);
            return (1..=FOLDERS)
                .find_map(|number| numbered(number).transpose())
                .context(in_use("every usual folder".into()))?;
        };
        let started = Instant::now();
        loop {
            match Self::try_take(path)? {
                None if started.elapsed() < STOPPING => std::thread::sleep(POLL),
                taken => return taken.with_context(|| in_use(path.display().to_string())),
            }
        }
    }

    pub fn referee(&self) -> Result<Arc<Referee>> {
        let folder = DataFolder::open_or_create(&self.path.join("referee"), None)?;
        Ok(Arc::new(Referee::new(folder.notary()?, Arc::new(SledStore::open(folder)?))))
    }

    /// Serves the folder's logs on loopback. It keeps its port if it can, since a browser keeps its keys by port.
    pub fn serve(&self) -> Result<Server> {
        let at = |port| daemon::bind(SocketAddr::from((Ipv4Addr::LOCALHOST, port)));
        let mut server = at(last_port(&self.path).unwrap_or(0)).or_else(|_| at(0))?;
        input::write(&self.path.join("port"), format!("{}\n", server.address().port()).as_bytes())?;
        server.serve(self.referee()?, Access::default(), Limits::default());
        Ok(server)
    }
}

/// The referee of a folder that several processes use. One of them serves it, and when that one ends, the next that needs
/// it takes over. Dropping this stops the serving.
pub struct Shared {
    path: PathBuf,
    /// The server comes first, so that it has stopped when the folder is let go.
    serving: Mutex<Option<(Server, Home)>>,
}

impl Shared {
    pub fn new(path: &Path) -> Arc<Self> {
        Arc::new(Self { path: path.into(), serving: Mutex::new(None) })
    }

    /// Reaches the referee, for as long as it is not dropped.
    pub fn connect(this: &Weak<Self>) -> Result<Remote> {
        let (this, started) = (this.upgrade().context("the board is closing")?, Instant::now());
        let mut serving = this.serving.lock().unwrap_or_else(PoisonError::into_inner);
        while started.elapsed() < HANDOVER {
            if serving.is_none()
                && let Some(home) = Home::try_take(&this.path)?
            {
                *serving = Some((home.serve()?, home));
            }
            if let Some(remote) = this.running() {
                return Ok(remote);
            }
            std::thread::sleep(POLL);
        }
        bail!(
            "another process has {} and does not answer; if it is a suspended board, resume or end it",
            this.path.display()
        )
    }

    /// Whatever is on the folder's port, if it has the folder's key.
    fn running(&self) -> Option<Remote> {
        let (port, folder) = (last_port(&self.path)?, DataFolder::peek(&self.path.join("referee")).ok()?);
        let remote = Remote::new(Client::new(&format!("http://127.0.0.1:{port}")).ok()?.with_retries(1)).ok()?;
        (remote.identity.public_key == folder.public_key()).then_some(remote)
    }
}
