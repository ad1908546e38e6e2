//! Verifying signatures on all cores, while the entries before them are being judged in order.

use std::sync::mpsc::sync_channel;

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

/// Entries whose signatures have been verified.
struct Batch<T> {
    entries: Vec<(T, Checked)>,
    /// How the source ended after them, if it has. A failure of it comes last, so that an earlier fault is reported.
    end: Option<Result<(), Failure>>,
}

/// Hands `take` each entry of `source` in order. It stops at the first failure of either.
pub fn for_each_checked<T: Send>(
    mut source: impl Iterator<Item = Tagged<T>> + Send,
    mut take: impl FnMut(T, Checked) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let mut take_batch = |batch: Batch<T>| {
        batch.entries.into_iter().try_for_each(|(tag, checked)| take(tag, checked))?;
        batch.end.unwrap_or(Ok(()))
    };
    let verifier = Verifier::default();
    let first = next_batch(&mut source, &verifier);
    // Most logs fit in one batch, and an audit of thousands of them would otherwise start a thread for each.
    if first.end.is_some() {
        return take_batch(first);
    }
    let (sender, later) = sync_channel(1);
    std::thread::scope(|scope| {
        scope.spawn(move || {
            loop {
                let batch = next_batch(&mut source, &verifier);
                let is_last = batch.end.is_some();
                if sender.send(batch).is_err() || is_last {
                    return;
                }
            }
        });
        std::iter::once(first).chain(later).try_for_each(take_batch)
    })
}

fn next_batch<T>(source: &mut impl Iterator<Item = Tagged<T>>, verifier: &Verifier) -> Batch<T> {
    let mut tags = Vec::new();
    let mut entries = Vec::new();
    let mut bytes = 0;
    let mut end = None;
    while bytes < BATCH_BYTES && end.is_none() {
        match source.next() {
            Some(Ok((tag, entry))) => {
                bytes += entry.len().max(LEAST_ENTRY_BYTES).max(json::parsed_bytes(&entry) / USUAL_GROWTH);
                tags.push(tag);
                entries.push(entry);
            }
            Some(Err(error)) => end = Some(Err(error)),
            None => end = Some(Ok(())),
        }
    }
    Batch { entries: tags.into_iter().zip(Checked::all(entries, verifier)).collect(), end }
}

#[cfg(test)]
mod tests {
    use ledger::Fault;

    use super::*;

    const BATCH: usize = BATCH_BYTES / LEAST_ENTRY_BYTES;
    const COUNTS: [usize; 7] = [0, 1, BATCH - 1, BATCH, BATCH + 1, 2 * BATCH, 3 * BATCH + 1];

    fn numbered() -> impl Iterator<Item = Tagged<usize>> + Send {
        (0..).map(|number| Ok((number, b"{}".to_vec())))
    }

    /// The tags that were handed over, and the failure, if there was one.
    fn taken(source: impl Iterator<Item = Tagged<usize>> + Send) -> (Vec<usize>, Option<String>) {
        let mut tags = Vec::new();
        let outcome = for_each_checked(source, |tag, _| {
            tags.push(tag);
            Ok(())
        });
        (tags, outcome.err().map(|failure| failure.to_string()))
    }

    #[test]
    fn every_entry_is_taken_once_and_in_order_wherever_a_batch_ends() {
        for count in COUNTS {
            assert_eq!(taken(numbered().take(count)), ((0..count).collect(), None), "{count} entries");
        }
    }

    #[test]
    fn a_failure_of_the_source_follows_the_entries_before_it() {
        for count in COUNTS {
            let source = numbered().take(count).chain([Err(Fault::whole("cut off").into())]).chain(numbered());
            assert_eq!(taken(source), ((0..count).collect(), Some("cut off".to_owned())), "{count} entries");
        }
    }

    #[test]
    fn a_refused_entry_stops_an_endless_source() {
        for refused in COUNTS {
            let refuse = |tag, _| if tag == refused { Err(Fault::whole(tag).into()) } else { Ok(()) };
            assert_eq!(for_each_checked(numbered(), refuse).unwrap_err().to_string(), refused.to_string());
        }
    }
}
