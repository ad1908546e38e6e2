//! Hearing that a player's folder has a new or a changed record, which another process may have written.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

/// The changes to a folder's records since this was made.
pub struct Changes {
    events: File,
}

impl Changes {
    pub(crate) fn of(folder: &Path) -> io::Result<Self> {
        let events = inotify::init(CreateFlags::CLOEXEC)?;
        // A record is always written under another name, and then moved into its place.
        inotify::add_watch(&events, folder, WatchFlags::MOVED_TO)?;
        Ok(Self { events: events.into() })
    }

    /// Returns once there has been a change since the last call.
    pub fn wait(&mut self) -> io::Result<()> {
        self.events.read(&mut [0; 4096]).map(drop)
    }
}
