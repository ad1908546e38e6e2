//! Group commit: while one thread syncs, the others queue, and one of them then syncs for them all.

use std::sync::mpsc::{SyncSender, sync_channel};

use parking_lot::Mutex;

pub struct Group<Job, Outcome> {
    state: Mutex<State<Job, Outcome>>,
}

struct State<Job, Outcome> {
    led: bool,
    /// Each waiter is sent its outcome, or `None` when it is its turn to lead.
    queue: Vec<(Job, SyncSender<Option<Outcome>>)>,
}

impl<Job, Outcome> Default for Group<Job, Outcome> {
    fn default() -> Self {
        Self { state: Mutex::new(State { led: false, queue: Vec::new() }) }
    }
}

impl<Job, Outcome> Group<Job, Outcome> {
    /// Has `job` done, by this thread's `work` or by another's. `work` gives one outcome for each job, in order.
    /// The result is `None` only if the thread that had the job panicked.
    pub fn run(&self, job: Job, work: impl FnOnce(Vec<Job>) -> Vec<Outcome>) -> Option<Outcome> {
        let (sender, receiver) = sync_channel(1);
        let follows = {
            let mut state = self.state.lock();
            state.queue.push((job, sender));
            std::mem::replace(&mut state.led, true)
        };
        if follows && let Some(outcome) = receiver.recv().ok()? {
            return Some(outcome);
        }
        let handover = Handover(self);
        let (jobs, waiters): (Vec<_>, Vec<_>) = std::mem::take(&mut self.state.lock().queue).into_iter().unzip();
        let outcomes = work(jobs);
        drop(handover);
        for (waiter, outcome) in waiters.into_iter().zip(outcomes) {
            let _ = waiter.send(Some(outcome));
        }
        receiver.recv().ok()?
    }
}

/// Passes the lead on, even if the leader panics.
struct Handover<'a, Job, Outcome>(&'a Group<Job, Outcome>);

impl<Job, Outcome> Drop for Handover<'_, Job, Outcome> {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        state.led = state.queue.first().is_some_and(|(_, next)| next.send(None).is_ok());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jobs_that_arrive_during_a_sync_share_the_next() {
        let (group, batches) = (Group::<u32, u32>::default(), Mutex::new(Vec::new()));
        let work = |jobs: Vec<u32>| {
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
