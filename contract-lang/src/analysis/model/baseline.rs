//! The contract as it stands when an analysis begins, with a name for each of its keys.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use crate::analysis::made_up_key::key_of;
use crate::analysis::solver::{Budget, Exhausted};
use crate::syntax::Atom;
use crate::{Contract, Path, Pattern, Signers, State};

/// The most new names that an example brings in.
const NEW_NAMES: usize = 16;

/// A key, and what messages and scenarios call it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct NamedKey {
    pub name: String,
    pub key: String,
}

/// What every question about one contract starts from.
pub struct Baseline {
    pub contract: Rc<Contract>,
    /// The keys in the state, in the order of their first paths. A member is known by its place in this list.
    pub members: Vec<NamedKey>,
    /// Names that neither the state nor the rules use.
    pub new_names: Vec<String>,
    /// A named action that no rule mentions. It makes a commit of one that would do nothing.
    pub idle_action: String,
    /// The name of each member, by key. Every scenario shares it.
    pub names: Arc<BTreeMap<String, String>>,
    places: BTreeMap<String, usize>,
}

impl Baseline {
    /// `aliases` are the names for which keys were made up.
    pub fn new(contract: Rc<Contract>, aliases: &BTreeSet<String>, budget: &Budget) -> Result<Self, Exhausted> {
        let atoms = || contract.rules().flat_map(|rule| rule.program().all_atoms());
        budget.spend_on_texts(4 * (atoms().count() + contract.state().len() + aliases.len()))?;
        let patterns: BTreeSet<&Pattern> = atoms().flat_map(Atom::patterns).collect();
        let members = name_members(contract.state(), &patterns, aliases, budget)?;

        let mut used: BTreeSet<&str> = patterns.iter().flat_map(|pattern| pattern.stems()).collect();
        used.extend(contract.state().paths_under("/").flat_map(|path| path.segments()));
        for running in contract.running() {
            budget.spend_on_texts(running.monitor.names().count())?;
            used.extend(running.monitor.names());
        }
        used.extend(members.iter().map(|member| member.name.as_str()));
        let numbered = (1..).map(|number| format!("new{number}"));
        let new_names = numbered.filter(|name| !used.contains(name.as_str())).take(NEW_NAMES).collect();

        let actions: BTreeSet<&str> = atoms().map(Atom::name).collect();
        let idle_action = unused("OTHER", |name| actions.contains(name));
        let places = members.iter().enumerate().map(|(place, member)| (member.key.clone(), place)).collect();
        let names = Arc::new(members.iter().map(|member| (member.key.clone(), member.name.clone())).collect());
        Ok(Self { contract, members, new_names, idle_action, names, places })
    }

    /// The member who has `key`.
    pub fn member_with(&self, key: &str) -> Option<usize> {
        self.places.get(key).copied()
    }

    pub fn names_of(&self, members: &[usize]) -> Vec<String> {
        members.iter().map(|member| self.members[*member].name.clone()).collect()
    }

    pub fn keys_of(&self, members: &[usize]) -> Signers {
        members.iter().map(|member| self.members[*member].key.clone()).collect()
    }
}

/// `name`, with a number after it if it is taken.
pub fn unused(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{name}_{number}"));
    std::iter::once(name.to_owned()).chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
}

fn name_members(
    state: &State,
    patterns: &BTreeSet<&Pattern>,
    aliases: &BTreeSet<String>,
    budget: &Budget,
) -> Result<Vec<NamedKey>, Exhausted> {
    let aliases: BTreeMap<String, &String> = aliases.iter().map(|name| (key_of(name), name)).collect();
    let with_variable: Vec<&Pattern> = patterns.iter().copied().filter(|pattern| pattern.has_variable()).collect();
    // A scenario makes a key from a name, so no other key may be given the name of a made-up one.
    let mut taken: BTreeSet<String> =
        aliases.iter().filter(|(key, _)| state.has_key(key)).map(|(_, name)| (*name).clone()).collect();
    let mut seen = BTreeSet::new();
    let mut members = Vec::new();
    for (path, key) in state.keys_under("/").filter(|(_, key)| seen.insert(*key)) {
        budget.spend(100 + with_variable.len() + path.as_str().len())?;
        let name = match aliases.get(key) {
            Some(alias) => (*alias).clone(),
            None => {
                let short = short_name(state, path, key, &with_variable);
                let whole_path = path.segments().collect::<Vec<_>>().join("_");
                if taken.contains(short) { unused(&whole_path, |name| taken.contains(name)) } else { short.to_owned() }
            }
        };
        taken.insert(name.clone());
        members.push(NamedKey { name, key: key.to_owned() });
    }
    Ok(members)
}

/// The name for which `key` was made up, or else what a rule's variable calls it, or else the end of its path.
fn short_name<'a>(state: &'a State, path: &'a Path, key: &str, patterns: &[&Pattern]) -> &'a str {
    let made_up = state.paths_of(key, "/").flat_map(Path::segments).find(|name| key_of(name) == key);
    let by_rule =
        || patterns.iter().find_map(|pattern| pattern.name_in(path).filter(|_| pattern.covers(path.as_str())));
    made_up.or_else(by_rule).unwrap_or(path.stem())
}
