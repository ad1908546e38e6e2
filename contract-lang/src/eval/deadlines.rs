//! For a rule that compares the time with a value of each name: when each name's next such time comes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The next deadline of each name that has one, in Unix milliseconds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Deadlines {
    by_name: BTreeMap<Arc<str>, u64>,
    by_time: BTreeSet<(u64, Arc<str>)>,
}

impl Deadlines {
    /// The names whose deadlines have come by `time`.
    pub fn due_at(&self, time: u64) -> impl Iterator<Item = &str> {
        self.by_time.iter().take_while(move |(deadline, _)| *deadline <= time).map(|(_, name)| &**name)
    }

    /// Replaces the deadline of `name`, or removes it.
    pub fn set(&mut self, name: &str, deadline: Option<u64>) {
        if let Some((known, old)) = self.by_name.remove_entry(name) {
            self.by_time.remove(&(old, known));
        }
        if let Some(deadline) = deadline {
            let name: Arc<str> = name.into();
            self.by_name.insert(name.clone(), deadline);
            self.by_time.insert((deadline, name));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.by_name.is_empty()
    }
}

impl Serialize for Deadlines {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.by_name.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Deadlines {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let by_name = BTreeMap::<Arc<str>, u64>::deserialize(deserializer)?;
        let by_time = by_name.iter().map(|(name, deadline)| (*deadline, name.clone())).collect();
        Ok(Self { by_name, by_time })
    }
}
