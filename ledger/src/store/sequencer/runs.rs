//! Entering many commits with one sync.
//!
//! A *run* is the commits of a batch that are for one log. Each is judged as if those before it had been entered, so
//! the log in memory gets ahead of the store. Nobody can see that, since the sequencer is borrowed until the sync is
//! over. If the sync fails, the log is unloaded, and comes back from the store.

use std::time::{Duration, Instant};

use super::{Acknowledgement, Sequencer};
use crate::crypto::Verified;
use crate::log::{Game, Pending, Verdict};
use crate::tlog::Record;

/// After a run has failed, a log does not get ahead of the store until it has grown by so many entries. Otherwise two
/// processes that write to one log would load it again at every race.
const CAREFUL_ENTRIES: u64 = 1024;
/// No further commit of a run is judged after this long, so that the first ones are not kept waiting.
const LONGEST_RUN: Duration = Duration::from_millis(20);

/// A run that has been judged, and is not durable yet.
struct JudgedRun<G: Game> {
    /// One for each commit. That of `last` is still missing.
    acknowledgements: Vec<Option<Acknowledgement>>,
    /// A commit that has passed and is not applied yet. That is put off until another has to be judged, so a run of one
    /// never gets ahead of the store.
    last: Option<Passed<G>>,
    has_entries: bool,
}

struct Passed<G: Game> {
    /// Its place in the run.
    place: usize,
    pending: Pending<G>,
    took: Duration,
}

impl<G: Game> Sequencer<G> {
    /// Enters the commits that pass as they were sent, each in its log and in order, with one sync for them all. The
    /// others are `None`, and are left for [`Self::submit`]. All the logs must be over one store.
    pub fn accept_runs(mut runs: Vec<(&mut Self, Vec<&Verified>)>, now: u64) -> Vec<Vec<Option<Acknowledgement>>> {
        let Some(store) = runs.first().map(|(sequencer, _)| sequencer.store.clone()) else { return Vec::new() };
        let mut judged_runs = Vec::with_capacity(runs.len());
        let mut appends = Vec::with_capacity(runs.len());
        for (sequencer, commits) in &mut runs {
            let (judged, records) = sequencer.judge_run(commits, now);
            if judged.has_entries {
                appends.push((sequencer.log.id(), records));
            }
            judged_runs.push(judged);
        }
        // There is one outcome for each run that has an entry, in the same order.
        let mut outcomes = store.append_all(appends).into_iter();
        let conclude = |((sequencer, commits), judged): ((&mut Self, Vec<&Verified>), JudgedRun<G>)| {
            let JudgedRun { mut acknowledgements, last, has_entries } = judged;
            if !has_entries {
                return acknowledgements;
            }
            if outcomes.next() == Some(Ok(())) {
                sequencer.reached = None;
                if let Some(Passed { place, pending, took }) = last {
                    acknowledgements[place] = Some(sequencer.apply_accepted(commits[place].commit(), pending, took));
                }
                sequencer.snapshots.save_if_due(&*store, &sequencer.log);
                return acknowledgements;
            }
            if let Some(durable) = &sequencer.reached {
                sequencer.careful_until = durable.size() + CAREFUL_ENTRIES;
                sequencer.unload();
            }
            vec![None; commits.len()]
        };
        runs.into_iter().zip(judged_runs).map(conclude).collect()
    }

    /// Judges a run, and gives the records that must be made durable for it.
    fn judge_run(&mut self, commits: &[&Verified], now: u64) -> (JudgedRun<G>, Vec<Record>) {
        let mut run = JudgedRun { acknowledgements: vec![None; commits.len()], last: None, has_entries: false };
        let mut records = Vec::new();
        if !self.is_loaded() {
            return (run, records);
        }
        let run_started = Instant::now();
        let is_careful = self.log.size() < self.careful_until;
        for (place, sent) in commits.iter().enumerate() {
            if run_started.elapsed() > LONGEST_RUN || (is_careful && run.last.is_some()) {
                break;
            }
            if let Some(Passed { place, pending, took }) = run.last.take() {
                // The log counts as not loaded for as long as it is ahead, so not even a panic can leave it in use.
                self.reached.get_or_insert_with(|| self.log.tree().clone());
                run.acknowledgements[place] = Some(self.apply_accepted(commits[place].commit(), pending, took));
            }
            let started = Instant::now();
            if let Some(pending) = self.entry_if_accepted_as_sent(sent, now) {
                records.push(pending.record.clone());
                run.has_entries = true;
                run.last = Some(Passed { place, pending, took: started.elapsed() });
            }
        }
        (run, records)
    }

    /// The entry that accepts `sent`, if no forfeit must come first and it needs no pooled signature.
    fn entry_if_accepted_as_sent(&self, sent: &Verified, now: u64) -> Option<Pending<G>> {
        if self.log.forfeit(now).is_some() || !self.has_memory_for(sent, now) {
            return None;
        }
        match self.log.judge(sent, now) {
            Verdict::Accepted(pending) => Some(pending),
            Verdict::Logged(..) | Verdict::Dropped(_) => None,
        }
    }
}
