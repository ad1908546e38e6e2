//! Group commit: while one thread syncs, the others queue, and one of them then syncs for them all.

use std::sync::mpsc::{SyncSender, sync_channel};

use parking_lot::Mutex;

/// Gathers the jobs of many threads into batches. The thread that does a batch is called its leader.
pub struct Group<Job, Outcome> {
    state: Mutex<State<Job, Outcome>>,
}

struct State<Job, Outcome> {
    has_leader: bool,
    /// The jobs for the next batch, each with the way to wake its thread.
    queue: Vec<(Job, SyncSender<Wake<Outcome>>)>,
}

/// Why a waiting thread is woken.
enum Wake<Outcome> {
    /// Its job has been done.
    Done(Outcome),
    /// It is to lead the next batch.
    Lead,
}

impl<Job, Outcome> Default for Group<Job, Outcome> {
    fn default() -> Self {
        Self { state: Mutex::new(State { has_leader: false, queue: Vec::new() }) }
    }
}

impl<Job, Outcome> Group<Job, Outcome> {
    /// Has `job` done, by this thread's `work` or by another's. `work` gives one outcome for each job, in order.
    /// The result is `None` only if the thread that had the job panicked.
    pub fn run(&self, job: Job, work: impl FnOnce(Vec<Job>) -> Vec<Outcome>) -> Option<Outcome> {
        let (sender, receiver) = sync_channel(1);
        let had_leader = {
            let mut state = self.state.lock();
            state.queue.push((job, sender));
            std::mem::replace(&mut state.has_leader, true)
        };
        if had_leader && let Wake::Done(outcome) = receiver.recv().ok()? {
            return Some(outcome);
        }
        self.lead(work);
        // A leader's own job is in its batch, so the outcome is waiting.
        match receiver.recv().ok()? {
            Wake::Done(outcome) => Some(outcome),
            Wake::Lead => None,
        }
    }

    /// Does every job in the queue, and sends each thread its outcome.
    fn lead(&self, work: impl FnOnce(Vec<Job>) -> Vec<Outcome>) {
        let handover = Handover(self);
        let batch = std::mem::take(&mut self.state.lock().queue);
        let (jobs, waiters): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
        let outcomes = work(jobs);
        // The next batch can start while this one's threads are being woken.
        drop(handover);
        for (waiter, outcome) in waiters.into_iter().zip(outcomes) {
            let _ = waiter.send(Wake::Done(outcome));
        }
    }
}

/// Passes the lead on when it is dropped, and so even if the leader panics.
struct Handover<'a, Job, Outcome>(&'a Group<Job, Outcome>);

impl<Job, Outcome> Drop for Handover<'_, Job, Outcome> {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        state.has_leader = match state.queue.first() {
            Some((_, next)) => next.send(Wake::Lead).is_ok(),
            None => false,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jobs_that_arrive_during_a_sync_share_the_next() {
        let group = Group::<u32, u32>::default();
        let batches = Mutex::new(Vec::new());
        let work = |jobs: Vec<u32>| {
            // The first batch lasts until all eight jobs have arrived.
            while batches.lock().is_empty() && jobs.len() + group.state.lock().queue.len() < 8 {
                std::thread::yield_now();
            }
            batches.lock().push(jobs.len());
            jobs.into_iter().map(|job| job * 10).collect()
        };
        std::thread::scope(|scope| {
            for job in 0..8 {
                let group = &group;
                scope.spawn(move || assert_eq!(group.run(job, work), Some(job * 10)));
            }
        });
        assert!(batches.lock().len() <= 2, "{batches:?}");
    }
}
