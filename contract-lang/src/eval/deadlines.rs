//! For a rule that compares the time with a value of each name: when each name's next such time comes.

use std::collections::{BTreeMap, BTreeSet};

use super::names::Name;

/// The memory for one deadline.
const DEADLINE_BYTES: usize = 96;

/// The next deadline of each name that has one, in Unix milliseconds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Deadlines {
    by_name: BTreeMap<Name, u64>,
    by_time: BTreeSet<(u64, Name)>,
}

impl Deadlines {
    /// The names whose deadlines have come by `time`.
    pub fn due_at(&self, time: u64) -> impl Iterator<Item = &str> {
        self.by_time.iter().take_while(move |(deadline, _)| *deadline <= time).map(|(_, name)| &**name)
    }

    /// The first deadline that has not come by `time`.
    pub fn first_after(&self, time: u64) -> Option<u64> {
        self.by_time.iter().map(|(deadline, _)| *deadline).find(|deadline| *deadline > time)
    }

    pub fn remove(&mut self, name: &str) {
        if let Some((known, old)) = self.by_name.remove_entry(name) {
            self.by_time.remove(&(old, known));
        }
    }

    /// Gives a deadline to a name that has none.
    pub fn insert(&mut self, name: Name, deadline: u64) {
        self.by_name.insert(name.clone(), deadline);
        self.by_time.insert((deadline, name));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Name, u64)> {
        self.by_name.iter().map(|(name, deadline)| (name, *deadline))
    }

    /// About how much memory it takes.
    pub fn footprint(&self) -> usize {
        DEADLINE_BYTES * self.by_name.len()
    }
}
