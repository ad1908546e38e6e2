//! Verifying signatures on all cores, while the entries before them are being judged in order.

use std::sync::mpsc::{SyncSender, sync_channel};

use ledger::{Checked, Verifier, json};

use super::failure::Failure;

/// The bytes of entries that are verified as one batch. Three batches at most are in memory.
const BATCH_BYTES: usize = 1 << 20;
/// A shorter entry counts as this many bytes, so that a batch of very short ones is not endless.
const LEAST_ENTRY_BYTES: usize = 512;
/// An entry that grows more than this many times when it is parsed counts for more than its bytes.
const USUAL_GROWTH: usize = 8;

/// An entry's bytes, and a tag that its reader wants back with it.
pub type Tagged<T> = Result<(T, Vec<u8>), Failure>;

type Batch<T> = Result<Vec<(T, Checked)>, Failure>;

/// Hands `take` each entry of `source` in order. It stops at the first failure of either.
pub fn for_each_checked<T: Send>(
    source: impl Iterator<Item = Tagged<T>> + Send,
    mut take: impl FnMut(T, Checked) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let (sender, batches) = sync_channel(1);
    std::thread::scope(|scope| {
        scope.spawn(move || send_batches(source, &sender));
        for batch in batches {
            for (tag, checked) in batch? {
                take(tag, checked)?;
            }
        }
        Ok(())
    })
}

/// A failure of `source` is sent after the entries before it, so that an earlier fault is the one to be reported.
fn send_batches<T>(source: impl Iterator<Item = Tagged<T>>, sender: &SyncSender<Batch<T>>) {
    let verifier = Verifier::default();
    let mut source = source.fuse();
    loop {
        let mut tags = Vec::new();
        let mut entries = Vec::new();
        let mut bytes = 0;
        let mut failure = None;
        while bytes < BATCH_BYTES && failure.is_none() {
            match source.next() {
                Some(Ok((tag, entry))) => {
                    bytes += entry.len().max(LEAST_ENTRY_BYTES).max(json::parsed_bytes(&entry) / USUAL_GROWTH);
                    tags.push(tag);
                    entries.push(entry);
                }
                Some(Err(error)) => failure = Some(error),
                None => break,
            }
        }
        let batch = tags.into_iter().zip(Checked::all(entries, &verifier)).collect();
        let is_wanted = sender.send(Ok(batch)).is_ok();
        if let Some(failure) = failure {
            let _ = sender.send(Err(failure));
            return;
        }
        if !is_wanted || bytes < BATCH_BYTES {
            return;
        }
    }
}
