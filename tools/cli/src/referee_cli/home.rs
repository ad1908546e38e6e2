//! A folder of the user's own, with a referee inside this process.

use std::fs::File;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use backon::{BlockingRetryable, ConstantBuilder};
use client::Client;
use ledger::store::{DataFolder, SledStore};
use player::Remote;
use referee::http::{Access, Limits, Server};
use referee::{ClockLimits, Referee};

use super::{clock, daemon};
use crate::input;
use crate::outcome::usage;

/// How many numbered folders there are for one purpose, and so how many processes can each have one at once.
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
    let text = std::fs::read_to_string(path.join("port")).ok()?;
    text.trim().parse().ok()
}

/// Why an attempt that depends on another process gave nothing.
enum Setback {
    /// The other process is not ready, so a later attempt may succeed.
    NotYet,
    Failed(anyhow::Error),
}

/// Repeats `attempt` for as long as it gives `None`, but not after `deadline`. An error ends it at once.
fn retry_until<T>(deadline: Instant, mut attempt: impl FnMut() -> Result<Option<T>>) -> Result<Option<T>> {
    let once = || match attempt() {
        Ok(Some(found)) => Ok(found),
        Ok(None) => Err(Setback::NotYet),
        Err(error) => Err(Setback::Failed(error)),
    };
    let pauses = ConstantBuilder::new().with_delay(POLL).without_max_times();
    let is_worth_retrying = |setback: &Setback| matches!(setback, Setback::NotYet) && Instant::now() < deadline;
    match once.retry(pauses).when(is_worth_retrying).call() {
        Ok(found) => Ok(Some(found)),
        Err(Setback::NotYet) => Ok(None),
        Err(Setback::Failed(error)) => Err(error),
    }
}

/// A folder that this process has to itself.
pub struct Home {
    pub path: PathBuf,
    _lock: File,
}

impl Home {
    /// `None` if another process has it.
    pub fn try_take(path: &Path) -> Result<Option<Self>> {
        make_folder(path)?;
        let lock = File::create(path.join("lock")).with_context(|| format!("cannot write in {}", path.display()))?;
        if lock.try_lock().is_err() {
            return Ok(None);
        }
        Ok(Some(Self { path: path.into(), _lock: lock }))
    }

    /// `given`, or the first folder for `purpose` in the user's data folder that no other process has.
    pub fn take(given: Option<&Path>, purpose: &str) -> Result<Self> {
        let in_use = |what: &str| {
            format!("{what} is in use by another process; stop that one, or name another folder with --data")
        };
        match given {
            Some(path) => {
                let taken = retry_until(Instant::now() + STOPPING, || Self::try_take(path))?;
                taken.with_context(|| in_use(&path.to_string_lossy()))
            }
            None => Self::first_free(purpose)?.with_context(|| in_use("every usual folder")),
        }
    }

    fn first_free(purpose: &str) -> Result<Option<Self>> {
        for number in 1..=FOLDERS {
            let path = users_folder(&format!("{purpose}-{number}"))?;
            if let Some(home) = Self::try_take(&path)? {
                return Ok(Some(home));
            }
        }
        Ok(None)
    }

    /// The folder's referee. It fails if the clock is doubted, since nobody may be reading this process's log.
    pub fn referee(&self) -> Result<Arc<Referee>> {
        let path = self.path.join("referee");
        let folder = DataFolder::open_or_create(&path, None)?;
        let notary = folder.notary()?;
        let store = Arc::new(SledStore::open(folder)?);
        let referee = Referee::new(notary, store).with_system_clock(ClockLimits::PERSONAL);
        if let Err(error) = referee.check_clock() {
            bail!("{error}. If the date is right, run this and try again: {}", clock::confirming_command(&path));
        }
        Ok(Arc::new(referee))
    }

    /// Serves the folder's logs on loopback. It keeps its port if it can, since a browser keeps its keys by port.
    pub fn serve(&self) -> Result<Server> {
        const ANY_PORT: u16 = 0;
        let bind = |port| daemon::bind(SocketAddr::from((Ipv4Addr::LOCALHOST, port)));
        let preferred = last_port(&self.path).unwrap_or(ANY_PORT);
        let mut server = bind(preferred).or_else(|_| bind(ANY_PORT))?;
        input::write(&self.path.join("port"), format!("{}\n", server.address().port()).as_bytes())?;
        server.serve(self.referee()?, Access::default(), Limits::default());
        Ok(server)
    }
}

/// The referee of a folder that several processes use. One of them serves it, and when that one ends, the next that
/// needs it takes over. Dropping this stops the serving.
pub struct Shared {
    path: PathBuf,
    /// The server comes first, so that it has stopped when the folder is let go.
    serving: Mutex<Option<(Server, Home)>>,
}

impl Shared {
    pub fn new(path: &Path) -> Arc<Self> {
        Arc::new(Self { path: path.into(), serving: Mutex::new(None) })
    }

    /// Connects to the folder's referee, and starts serving it first if no other process does.
    pub fn connect(this: &Weak<Self>) -> Result<Remote> {
        let this = this.upgrade().context("the board is closing")?;
        let deadline = Instant::now() + HANDOVER;
        let mut serving = this.serving.lock().unwrap_or_else(PoisonError::into_inner);
        let remote = retry_until(deadline, || {
            if serving.is_none()
                && let Some(home) = Home::try_take(&this.path)?
            {
                let server = home.serve()?;
                *serving = Some((server, home));
            }
            Ok(this.running())
        })?;
        remote.with_context(|| {
            format!(
                "another process has {} and does not answer; if it is a suspended board, resume or end it",
                this.path.display()
            )
        })
    }

    /// The referee on the folder's port. Another program may have taken that port, so its key must be the folder's.
    fn running(&self) -> Option<Remote> {
        let port = last_port(&self.path)?;
        let folder = DataFolder::peek(&self.path.join("referee")).ok()?;
        let client = Client::new(&format!("http://127.0.0.1:{port}")).ok()?;
        let remote = Remote::new(client.with_retries(1)).ok()?;
        (remote.identity.public_key == folder.public_key()).then_some(remote)
    }
}
