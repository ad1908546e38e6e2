//! The names that a contract's rules remember. All rules share one copy of each, since a name can be long.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

/// A name for the variable of a rule.
pub type Name = Arc<str>;

/// The memory that a name takes here, beyond its text.
const OVERHEAD_BYTES: usize = 64;
/// Unused names are dropped when the names take this much more than twice what was last found in use.
const SLACK_BYTES: usize = 16 * 1024;

/// The one copy of each name. Cloning it is cheap.
#[derive(Clone, Debug, Default)]
pub struct Names {
    known: Arc<BTreeSet<Name>>,
    bytes: usize,
    /// What `bytes` was when the unused names were last dropped.
    bytes_in_use: usize,
}

impl Names {
    /// The copy of `name`, which is made if there is none.
    pub fn share(&mut self, name: &str) -> Name {
        if let Some(known) = self.known.get(name) {
            return known.clone();
        }
        let name = Name::from(name);
        self.bytes += name.len() + OVERHEAD_BYTES;
        Arc::make_mut(&mut self.known).insert(name.clone());
        name
    }

    /// Drops the names that no rule has any more, if enough have come since the last time to be worth the work.
    pub fn tidy(&mut self) {
        if self.bytes <= 2 * self.bytes_in_use + SLACK_BYTES {
            return;
        }
        Arc::make_mut(&mut self.known).retain(|name| Arc::strong_count(name) > 1);
        self.bytes = self.known.iter().map(|name| name.len() + OVERHEAD_BYTES).sum();
        self.bytes_in_use = self.bytes;
    }

    /// About how much memory it takes.
    pub fn footprint(&self) -> usize {
        self.bytes
    }
}

/// Numbers the names for a snapshot, which has the text of each only once.
#[derive(Default)]
pub struct Numbering {
    /// Each name, at the place of its number.
    pub names: Vec<Name>,
    /// The numbers by the address of the name's copy, so that a long name is not read again for each rule.
    numbers: HashMap<*const u8, usize>,
}

impl Numbering {
    pub fn number(&mut self, name: &Name) -> usize {
        *self.numbers.entry(name.as_ptr()).or_insert_with(|| {
            self.names.push(name.clone());
            self.names.len() - 1
        })
    }
}
