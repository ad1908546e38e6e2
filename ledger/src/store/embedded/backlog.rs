//! The frames that are durable in the journal and not yet in sled. No answer to a commit waits for sled.

use parking_lot::Mutex;

use super::frame::Frame;
use super::mirror::{Mirror, MirrorError};

/// The journal bytes by which sled may lag before writers wait for it.
const MOST_BYTES: u64 = 16 << 20;

/// Locks are taken in the order of these fields.
#[derive(Default)]
pub struct Backlog {
    /// The frames that are being put in sled. Whoever needs them there waits for this lock.
    taken: Mutex<Vec<Frame>>,
    /// The frames that have come since. They have a lock of their own, so that writers do not wait for sled.
    waiting: Mutex<Vec<Frame>>,
}

impl Backlog {
    /// Adds `frames`. A reader who hears of them through `announce` finds them in sled after a [`Self::drain`].
    pub fn push(&self, frames: Vec<Frame>, announce: impl FnOnce(&[Frame])) {
        let mut waiting = self.waiting.lock();
        announce(&frames);
        waiting.extend(frames);
    }

    pub fn is_full(&self) -> bool {
        let waiting = self.waiting.lock();
        match (waiting.first(), waiting.last()) {
            (Some(first), Some(last)) => last.end() - first.offset > MOST_BYTES,
            _ => false,
        }
    }

    /// Puts every frame in sled. If it fails, they are all kept for the next try.
    pub fn drain(&self, mirror: &Mirror) -> Result<(), MirrorError> {
        let mut taken = self.taken.lock();
        taken.append(&mut self.waiting.lock());
        for frame in taken.iter() {
            mirror.put(frame)?;
        }
        if let Some(last) = taken.last() {
            mirror.set_end(last.end())?;
        }
        taken.clear();
        Ok(())
    }
}
