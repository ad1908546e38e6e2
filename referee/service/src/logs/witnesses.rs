//! Asking several witnesses at once, so that a slow one does not hold up the others.

use ledger::LogId;
use ledger::store::Store;
use ledger::tree::StoredTree;
use parking_lot::MutexGuard;

use super::remote_witness::RemoteWitness;

/// Some of the witnesses of a referee.
#[derive(Clone, Copy)]
pub struct Witnesses<'a>(pub &'a [RemoteWitness]);

impl<'a> Witnesses<'a> {
    /// Takes [`RemoteWitness::lock`] of each.
    pub fn lock(self, log: LogId) -> Vec<MutexGuard<'a, ()>> {
        self.0.iter().map(|witness| witness.lock(log)).collect()
    }

    /// What `ask` gives for each, in their order.
    pub fn ask_each<T: Send>(self, ask: impl Fn(&'a RemoteWitness) -> T + Sync) -> Vec<T> {
        let Some((first, others)) = self.0.split_first() else { return Vec::new() };
        std::thread::scope(|scope| {
            let threads: Vec<_> = others.iter().map(|witness| scope.spawn(|| ask(witness))).collect();
            let own_answer = ask(first);
            let answers = threads.into_iter().map(|thread| thread.join());
            let answers = answers.map(|answer| answer.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            [own_answer].into_iter().chain(answers).collect()
        })
    }

    /// The cosignature lines that can be had now for `note`, which is the checkpoint of `log` at `size`.
    pub fn cosignatures(self, store: &dyn Store, log: LogId, size: u64, note: &str) -> Vec<String> {
        let lines = self.ask_each(|witness| {
            let line = witness.cosign(log, &StoredTree::new(store, log), size, note);
            if line.is_none() && witness.is_down() && log != LogId::REGISTER {
                witness.note_growth(log);
            }
            line
        });
        lines.into_iter().flatten().collect()
    }
}
