//! Working out an answer once, for all who wait for it.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::OnceCell;

use super::admission::Caller;
use super::problem::Problem;

type Cell<T> = OnceCell<Result<T, Problem>>;

/// The work that requests wait to do. A key says what they wait for, such as a log that grows past a size.
pub struct SharedWork<K, T> {
    /// The work that has not begun.
    cells: Arc<Mutex<HashMap<K, Weak<Cell<T>>>>>,
}

/// A request's part in one piece of [`SharedWork`].
pub struct Ticket<K, T> {
    work: SharedWork<K, T>,
    key: K,
    cell: Arc<Cell<T>>,
}

impl<K, T> Default for SharedWork<K, T> {
    fn default() -> Self {
        Self { cells: Arc::default() }
    }
}

impl<K, T> Clone for SharedWork<K, T> {
    fn clone(&self) -> Self {
        Self { cells: self.cells.clone() }
    }
}

impl<K: Clone + Eq + Hash, T> SharedWork<K, T> {
    /// Joins those who wait for `key`. Take the ticket before the wait, and redeem it afterwards.
    pub fn ticket(&self, key: K) -> Ticket<K, T> {
        let mut cells = self.cells.lock();
        let cell = cells.get(&key).and_then(Weak::upgrade).unwrap_or_else(|| {
            // The work for which nobody waits any more is cleared out whenever the map would otherwise grow.
            if cells.len() == cells.capacity() {
                cells.retain(|_, cell| cell.strong_count() > 0);
            }
            let cell = Arc::default();
            cells.insert(key.clone(), Arc::downgrade(&cell));
            cell
        });
        Ticket { work: self.clone(), key, cell }
    }
}

impl<K: Eq + Hash, T: Clone + Send + 'static> Ticket<K, T> {
    /// The outcome of `work`, or of the work of another who waited for the same key. Either began after this ticket was
    /// taken, so the outcome is never older than the request.
    pub async fn redeem(
        self,
        caller: &Caller,
        work: impl FnOnce() -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let begin = || {
            self.work.cells.lock().remove(&self.key);
            caller.resume_for_many(work)
        };
        self.cell.get_or_init(begin).await.clone()
    }
}
