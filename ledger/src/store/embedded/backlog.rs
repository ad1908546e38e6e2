//! The frames that are durable in the journal and not yet in sled. No answer to a commit waits for sled.

use parking_lot::Mutex;

use super::frame::Frame;
use super::mirror::{Mirror, MirrorError};

/// The journal bytes by which sled may lag before writers wait for it.
const MOST_BYTES: u64 = 16 << 20;

/// Locks are taken in the order of these fields.
#[derive(Default)]
pub struct Backlog {
    /// Being put in sled. Whoever needs them there waits for this lock.
    taken: Mutex<Vec<Frame>>,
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
        waiting.first().zip(waiting.last()).is_some_and(|(first, last)| last.end() - first.offset > MOST_BYTES)
    }

    /// Puts every frame in sled. If it fails, they are all kept for the next try.
    pub fn drain(&self, mirror: &Mirror) -> Result<(), MirrorError> {
        let mut taken = self.taken.lock();
        taken.append(&mut self.waiting.lock());
        taken.iter().try_for_each(|frame| mirror.put(frame))?;
        taken.last().map(|last| mirror.set_end(last.end())).transpose()?;
        taken.clear();
        Ok(())
    }
}
