//! What a rule remembers for each of its tallies, and the totals that follow from it.
//!
//! A tally keeps a running total for each name. If it has a window, it also keeps each amount that is still in the
//! window, oldest first, so that a commit only looks at the amounts that have run out since the last one.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::names::{Name, Names};
use crate::syntax::Tally;

/// The one name of a tally that does not use the rule's variable. No path can hold it.
pub const SHARED: &str = "";
/// The memory for one name of a tally, and for one amount in its window.
const SHARE_BYTES: usize = 192;
const AMOUNT_BYTES: usize = 96;

/// One of the different tallies of a rule.
#[derive(Debug)]
pub struct RuleTally {
    pub tally: Tally,
    /// Whether it uses the rule's variable, and so has a total for each name.
    pub is_per_name: bool,
    /// How often the rule's text has it. They share one memory, but each counts towards the limit on items.
    pub places: usize,
}

/// What the accepted commits have added to one tally.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Memory {
    /// With a window, a name is forgotten when its last amount runs out. Without one, it stays.
    names: BTreeMap<Name, Share>,
    /// The time and the name of each amount in the window, oldest first.
    arrivals: VecDeque<(u64, Name)>,
}

/// What has been added for one name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Share {
    /// It cannot overflow, for that would take 2^74 commits.
    total: i128,
    /// The time and the size of each amount in the window, oldest first.
    amounts: VecDeque<(u64, i64)>,
}

/// What one commit, and the time up to it, do to a [`Memory`].
#[derive(Clone, Debug, Default)]
pub struct Update {
    /// For each name, the amounts that have left the window.
    expired: BTreeMap<Name, Expired>,
    /// For each name, what the commit adds. None of these is 0.
    added: BTreeMap<String, i64>,
}

/// The oldest amounts of one name.
#[derive(Clone, Copy, Debug, Default)]
struct Expired {
    count: usize,
    total: i128,
}

impl Update {
    /// The names whose totals it may change. A name can come twice.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.expired.keys().map(|name| &**name).chain(self.added.keys().map(String::as_str))
    }

    fn expired_count(&self) -> usize {
        self.expired.values().map(|expired| expired.count).sum()
    }
}

impl Memory {
    /// What a commit at `time` does to it, if the commit has `added` these amounts.
    pub fn update(&self, tally: &Tally, time: u64, added: BTreeMap<String, i64>) -> Update {
        let mut expired: BTreeMap<Name, Expired> = BTreeMap::new();
        let window = tally.window.map_or(u64::MAX, |window| window.milliseconds());
        for (_, name) in self.arrivals.iter().take_while(|(arrived, _)| time.saturating_sub(*arrived) >= window) {
            let oldest = expired.entry(name.clone()).or_default();
            if let Some((_, amount)) = self.names.get(name).and_then(|share| share.amounts.get(oldest.count)) {
                oldest.total += i128::from(*amount);
                oldest.count += 1;
            }
        }
        Update { expired, added }
    }

    /// Keeps what [`Self::update`] worked out for a commit at `time`.
    pub fn apply(&mut self, tally: &Tally, time: u64, update: Update, names: &mut Names) {
        self.arrivals.drain(..update.expired_count());
        for (name, expired) in update.expired {
            let Some(share) = self.names.get_mut(&name) else { continue };
            share.total -= expired.total;
            share.amounts.drain(..expired.count);
            if share.amounts.is_empty() {
                self.names.remove(&name);
            } else if share.amounts.capacity() > 4 * share.amounts.len() {
                // Otherwise each name could keep the room of its busiest hour, which no limit counts.
                share.amounts.shrink_to(2 * share.amounts.len());
            }
        }
        for (name, amount) in update.added {
            let name = names.share(&name);
            let share = self.names.entry(name.clone()).or_default();
            share.total += i128::from(amount);
            if tally.window.is_some() {
                share.amounts.push_back((time, amount));
                self.arrivals.push_back((time, name));
            }
        }
    }

    /// The names that have a total.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.keys().map(|name| &**name)
    }

    /// The time of each amount in the window.
    #[cfg(feature = "analysis")]
    pub fn times(&self) -> impl Iterator<Item = u64> {
        self.arrivals.iter().map(|(time, _)| *time)
    }

    /// How many items it holds at the time of `update`, without what the commit adds.
    pub fn items_before(&self, tally: &Tally, update: &Update) -> usize {
        if tally.window.is_some() { self.arrivals.len() - update.expired_count() } else { self.names.len() }
    }

    /// How many items the commit of `update` adds.
    pub fn items_added(&self, tally: &Tally, update: &Update) -> usize {
        let is_new_item = |name: &&String| tally.window.is_some() || !self.names.contains_key(name.as_str());
        update.added.keys().filter(is_new_item).count()
    }

    /// The first time after `time` at which an amount leaves the window.
    pub fn next_expiry(&self, tally: &Tally, time: u64) -> Option<u64> {
        let window = tally.window?.milliseconds();
        let expired = self.arrivals.partition_point(|(arrived, _)| time.saturating_sub(*arrived) >= window);
        self.arrivals.get(expired).map(|(arrived, _)| arrived.saturating_add(window))
    }

    /// About how much memory it takes, without the text of its names.
    pub fn footprint(&self) -> usize {
        SHARE_BYTES * self.names.len() + AMOUNT_BYTES * self.arrivals.len()
    }

    /// All that a snapshot has to keep of it. The order of arrival follows from the times in the shares.
    pub fn shares(&self) -> impl Iterator<Item = (&Name, &Share)> {
        self.names.iter()
    }

    /// The memory that has these [`Self::shares`].
    pub fn of_shares(names: BTreeMap<Name, Share>) -> Self {
        let mut arrivals = Vec::new();
        for (name, share) in &names {
            arrivals.extend(share.amounts.iter().map(|(time, _)| (*time, name.clone())));
        }
        // Amounts of one time run out together, so their order among themselves does not matter.
        arrivals.sort_by_key(|(time, _)| *time);
        Self { names, arrivals: arrivals.into() }
    }
}

/// The totals of one rule's tallies at one moment. The default has none, for what stands in a tally's own label.
#[derive(Clone, Copy, Default)]
pub struct Totals<'a> {
    pub tallies: &'a [RuleTally],
    /// One for each tally.
    pub memories: &'a [Memory],
    /// While a commit is being judged, there is one for each tally. Between commits there is none.
    pub updates: &'a [Update],
}

/// What one tally holds for one name.
#[derive(Clone, Copy, Default)]
struct Holding<'a> {
    share: Option<&'a Share>,
    expired: Expired,
    added: i64,
}

impl<'a> Totals<'a> {
    /// The value of `tally` for `name`.
    pub fn total(self, tally: &Tally, name: &str) -> i128 {
        let Holding { share, expired, added } = self.holding(tally, name);
        share.map_or(0, |share| share.total) - expired.total + i128::from(added)
    }

    /// What the commit being judged adds to `tally` for `name`.
    pub fn added(self, tally: &Tally, name: &str) -> i64 {
        self.holding(tally, name).added
    }

    /// The time and the size of each earlier amount that is still in the window, oldest first.
    pub fn amounts(self, tally: &Tally, name: &str) -> impl Iterator<Item = (u64, i64)> + use<'a> {
        let Holding { share, expired, .. } = self.holding(tally, name);
        share.into_iter().flat_map(move |share| share.amounts.range(expired.count..)).copied()
    }

    fn holding(self, tally: &Tally, name: &str) -> Holding<'a> {
        let Some(index) = self.tallies.iter().position(|known| known.tally == *tally) else {
            return Holding::default();
        };
        let name = if self.tallies[index].is_per_name { name } else { SHARED };
        let update = self.updates.get(index);
        Holding {
            share: self.memories.get(index).and_then(|memory| memory.names.get(name)),
            expired: update.and_then(|update| update.expired.get(name)).copied().unwrap_or_default(),
            added: update.and_then(|update| update.added.get(name)).copied().unwrap_or_default(),
        }
    }
}
