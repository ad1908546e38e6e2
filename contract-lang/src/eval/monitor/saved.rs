//! A monitor as a snapshot has it, with a number in the place of each name.

use serde::{Deserialize, Serialize};

use super::{Group, Monitor};
use crate::eval::deadlines::Deadlines;
use crate::eval::names::{Name, Numbering};
use crate::eval::remainder::Remainder;
use crate::eval::totals::{Memory, Share};

#[derive(Serialize, Deserialize)]
pub struct SavedMonitor {
    unseen: Remainder,
    groups: Vec<SavedGroup>,
    memories: Vec<Vec<(usize, Share)>>,
    deadlines: Vec<(usize, u64)>,
}

#[derive(Serialize, Deserialize)]
struct SavedGroup {
    remainder: Remainder,
    facts: Vec<usize>,
    names: Vec<usize>,
}

impl Monitor {
    pub fn save(&self, numbering: &mut Numbering) -> SavedMonitor {
        let mut groups = Vec::new();
        for Group { remainder, facts, names } in &self.groups {
            let names = names.iter().map(|name| numbering.number(name)).collect();
            groups.push(SavedGroup { remainder: remainder.clone(), facts: facts.clone(), names });
        }
        let mut memories = Vec::new();
        for memory in &self.memories {
            memories.push(memory.shares().map(|(name, share)| (numbering.number(name), share.clone())).collect());
        }
        let deadlines = self.deadlines.iter().map(|(name, deadline)| (numbering.number(name), deadline)).collect();
        SavedMonitor { unseen: self.unseen.clone(), groups, memories, deadlines }
    }
}

impl SavedMonitor {
    /// The monitor again. `names` has each name at the place of its number; if it lacks one, this is `None`.
    pub fn load(self, names: &[Name]) -> Option<Monitor> {
        let name = |number: usize| names.get(number).cloned();
        let mut groups = Vec::new();
        for SavedGroup { remainder, facts, names } in self.groups {
            groups.push(Group { remainder, facts, names: names.into_iter().map(name).collect::<Option<_>>()? });
        }
        let mut memories = Vec::new();
        for shares in self.memories {
            let shares = shares.into_iter().map(|(number, share)| Some((name(number)?, share)));
            memories.push(Memory::of_shares(shares.collect::<Option<_>>()?));
        }
        let mut deadlines = Deadlines::default();
        for (number, deadline) in self.deadlines {
            deadlines.insert(name(number)?, deadline);
        }
        Some(Monitor { unseen: self.unseen, groups, memories, deadlines })
    }
}
