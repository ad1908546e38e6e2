//! How the proof model divides all paths into finitely many places.
//!
//! A path that an atom names, or that holds a key at the start, is a place of its own: a *slot*. Every other path
//! belongs to the *rest* of the innermost folder that an atom names. A folder has one rest for keys and one for all
//! other values. So each atom's path or folder is exactly a set of places.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::axioms::Signal;
use super::facts::{Profile, SIGNS, facts_to_keep};
use crate::analysis::model::checks::Fact;
use crate::analysis::model::machine::range_under;
use crate::analysis::model::monitors::Monitors;
use crate::analysis::model::slice::Slice;
use crate::analysis::model::subjects::{Subject, Subjects};
use crate::analysis::solver::{Budget, Exhausted};
use crate::syntax::Atom;
use crate::{Pattern, Type};

/// The last segment of the made-up path by which a rest is known. No real path has this character.
const REST: &str = "~";
/// The first character of a name that stands for any unknown one. No real path has it.
pub const ANY_NAME_MARK: char = '*';
/// Stands for a name that no commit uses. There is one in every history, since a history is finite and names are not.
pub const IDLE_NAME: &str = "*idle";

pub struct Place {
    /// The slot's path, or the made-up path of the rest.
    pub path: String,
    pub is_rest: bool,
    pub holds_keys: bool,
    /// The member whose key a slot holds at the start.
    pub member: Option<usize>,
    /// The facts that are kept of its value, in order.
    pub facts: Vec<Fact>,
    /// The state bit that says whether it holds anything.
    pub occupied: usize,
    /// For a slot with a member, the state bit that says that no commit has written there yet.
    pub untouched: Option<usize>,
    /// The state bits of its facts.
    pub stored_facts: Range<usize>,
    /// The action bits that say that the commit posts there, and that it deletes there.
    pub posts: usize,
    pub deletes: usize,
    /// The action bits of the facts about what is posted.
    pub posted_facts: Range<usize>,
}

impl Place {
    /// The bits of what the state holds there.
    pub fn stored(&self) -> Profile<'_> {
        let first = Signal::State(self.stored_facts.start);
        Profile { exists: Signal::State(self.occupied), facts: &self.facts, first }
    }

    /// The bits of what the commit posts there.
    pub fn posted(&self) -> Profile<'_> {
        let first = Signal::Action(self.posted_facts.start);
        Profile { exists: Signal::Action(self.posts), facts: &self.facts, first }
    }
}

pub struct Places {
    /// In the order of their paths.
    pub list: Vec<Place>,
    /// The state bit after the last that a place uses.
    pub state_end: usize,
    /// The action bit after the last that a place uses.
    pub actions_end: usize,
}

impl Places {
    /// The places for the atoms of `monitors`, whose state bits they follow. Each folder gets a slot named `spare` too.
    pub fn new(
        slice: &Slice,
        monitors: &Monitors,
        subjects: &Subjects,
        spare: &str,
        budget: &Budget,
    ) -> Result<Self, Exhausted> {
        let mut slots: BTreeMap<String, BTreeSet<Fact>> = BTreeMap::new();
        let mut folders = BTreeSet::from(["/"]);
        budget.spend_on_texts(monitors.atoms.len())?;
        for pattern in monitors.atoms.iter().flat_map(Atom::patterns).collect::<BTreeSet<&Pattern>>() {
            budget.spend_on_copy(pattern.as_str())?;
            if pattern.kind().is_some() {
                let facts = facts_to_keep(&Subject::Path(pattern.clone()), subjects, slice.state());
                budget.spend_on_texts(4 * facts.len())?;
                slots.insert(pattern.to_string(), facts);
            } else {
                folders.insert(pattern.as_str());
            }
        }
        for summed in monitors.counters.iter().filter_map(|counter| counter.summed.as_ref()) {
            slots.entry(summed.to_string()).or_default().extend(SIGNS);
        }
        for (path, _) in slice.state().keys_under("/") {
            budget.spend_on_copy(path.as_str())?;
            slots.entry(path.to_string()).or_default();
        }
        for folder in folders {
            budget.spend(100 + folder.len())?;
            if !folder.contains(ANY_NAME_MARK) {
                let mut values =
                    Type::ALL.into_iter().filter(|kind| *kind != Type::Id).map(|kind| inside(folder, spare, kind));
                let value = values.find(|path| !slots.contains_key(path));
                for path in value.into_iter().chain([inside(folder, spare, Type::Id)]) {
                    slots.entry(path).or_default();
                }
            }
            slots.insert(rest_of(folder, true), BTreeSet::new());
            slots.insert(rest_of(folder, false), BTreeSet::new());
        }

        let mut places = Self { list: Vec::new(), state_end: monitors.start.len(), actions_end: 0 };
        for (path, facts) in slots {
            budget.spend(16 + 8 * facts.len())?;
            let holds_keys = path.ends_with(".id");
            let key = slice.state().get(&path).and_then(|value| value.as_str()).filter(|_| holds_keys);
            let member = key.and_then(|key| slice.baseline.member_with(key));
            places.add(path, holds_keys, member, facts.into_iter().collect());
        }
        Ok(places)
    }

    fn add(&mut self, path: String, holds_keys: bool, member: Option<usize>, facts: Vec<Fact>) {
        let take = |end: &mut usize, count: usize| {
            *end += count;
            *end - count..*end
        };
        self.list.push(Place {
            is_rest: path.contains(REST),
            path,
            holds_keys,
            member,
            occupied: take(&mut self.state_end, 1).start,
            untouched: member.map(|_| take(&mut self.state_end, 1).start),
            stored_facts: take(&mut self.state_end, facts.len()),
            posts: take(&mut self.actions_end, 1).start,
            deletes: take(&mut self.actions_end, 1).start,
            posted_facts: take(&mut self.actions_end, facts.len()),
            facts,
        });
    }

    /// The places that make up a path or a folder that an atom names.
    pub fn under(&self, root: &str) -> Range<usize> {
        range_under(&self.list, root, |place| &place.path)
    }

    /// The place with exactly this path.
    pub fn find(&self, path: &str) -> Option<usize> {
        self.list.binary_search_by(|place| place.path.as_str().cmp(path)).ok()
    }

    /// The place to which a real path belongs.
    pub fn of_path(&self, path: &str) -> usize {
        let is_key = path.ends_with(".id");
        let mut folders = path.rmatch_indices('/').map(|(end, _)| &path[..end]);
        // The root folder always has its rests, so the search ends there at the latest.
        self.find(path).or_else(|| folders.find_map(|folder| self.find(&rest_of(folder, is_key)))).unwrap_or_default()
    }
}

fn inside(folder: &str, name: &str, kind: Type) -> String {
    format!("{}/{name}{kind}", folder.trim_end_matches('/'))
}

/// The made-up path of a folder's other keys, or of its other values.
pub fn rest_of(folder: &str, keys: bool) -> String {
    inside(folder, REST, if keys { Type::Id } else { Type::Json })
}
