//! Working on many logs at once. Each may wait for the network, so this takes threads of its own.

use std::io;

use parking_lot::Mutex;

/// So many logs are audited at once for each core, so that some are verified while others are on their way.
const LOGS_PER_CORE: usize = 2;

/// Does `work` on each of `items`, until one fails.
pub fn in_parallel<T>(
    items: impl Iterator<Item = T> + Send,
    work: impl Fn(T) -> io::Result<()> + Sync,
) -> io::Result<()> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let workers = items.size_hint().1.unwrap_or(usize::MAX).min(cores * LOGS_PER_CORE);
    let waiting = Mutex::new(Some(items));
    let take_next = || waiting.lock().as_mut()?.next();
    let worker = || std::iter::from_fn(take_next).try_for_each(&work).inspect_err(|_| *waiting.lock() = None);
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..workers).map(|_| scope.spawn(worker)).collect();
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
