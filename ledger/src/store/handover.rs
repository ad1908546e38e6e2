//! Passing the right to take commits from one store to another that has the same entries.
//!
//! The old store is held before the new one is released, so at no moment do both take commits. A crash in between must
//! not lose which logs were to be released. So in the very step that holds it, the old store gets a *mark* for each of
//! them. A mark is a release of an id that no log has, and names the new store. The new store has a mark too, so that
//! another store under the same name is not taken for it.

use super::import::each_log;
use super::{Store, StoreError};
use crate::format::LogId;

/// A handover to one store.
pub struct Handover<'a> {
    to: &'a dyn Store,
    /// Whether an earlier handover to it may have been cut short.
    is_resumed: bool,
}

/// The mark that `log` is being handed to the store called `name`. `None` stands for every log.
fn mark_of_giver(name: &str, log: Option<LogId>) -> LogId {
    LogId(blake3::derive_key(
        "countersign handover mark of the giver v1",
        format!("{name}\n{}", log.map(|log| log.to_string()).unwrap_or_default()).as_bytes(),
    ))
}

fn mark_of_taker() -> LogId {
    LogId(blake3::derive_key("countersign handover mark of the taker v1", &[]))
}

fn has_mark(store: &dyn Store, mark: LogId) -> Result<bool, StoreError> {
    Ok(store.is_held(None)? && !store.is_held(Some(&mark))?)
}

impl<'a> Handover<'a> {
    /// Holds every log of `to`, but for those that an earlier handover has released.
    pub fn begin(to: &'a dyn Store) -> Result<Self, StoreError> {
        let is_resumed = has_mark(to, mark_of_taker())?;
        if !is_resumed {
            to.hold()?;
        }
        Ok(Self { to, is_resumed })
    }

    /// Holds `from`, and releases in the new store what `from` did not hold. The new store is called `name` in every
    /// try. No referee may be serving either.
    pub fn finish(&self, from: &dyn Store, name: &str) -> Result<(), StoreError> {
        let is_free = |log: Option<LogId>| -> Result<bool, StoreError> {
            Ok(!from.is_held(log.as_ref())? || (self.is_resumed && has_mark(from, mark_of_giver(name, log))?))
        };
        let mut free = Vec::new();
        if is_free(None)? {
            free.push(None);
        } else {
            let mut take_if_free = |log| {
                free.extend(is_free(Some(log))?.then_some(Some(log)));
                Ok(())
            };
            take_if_free(LogId::REGISTER)?;
            each_log(from, take_if_free)?;
        }
        if free.is_empty() {
            return Ok(());
        }
        self.to.release(Some(&mark_of_taker()))?;
        from.hold_all_but(&free.iter().map(|log| mark_of_giver(name, *log)).collect::<Vec<_>>())?;
        for log in &free {
            self.to.release(log.as_ref())?;
        }
        from.hold()
    }
}
