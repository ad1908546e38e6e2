//! Members and names that the rules cannot tell apart. A search need only ask how many of a class act, never which.
//!
//! Two members are in one class if their keys can change places, while all other keys stay, without any predicate
//! noticing. That is so in two cases:
//!
//! - No variable matches their paths, and those paths lie under the same patterns. Then the paths change places too.
//! - Each is the one key of a name, and the state and the monitors say the same of both names. Then the names change
//!   places too.
//!
//! A key that a rule spells out changes places with no other.

use std::collections::{BTreeMap, BTreeSet};

use super::baseline::Baseline;
use super::counters::Past;
use crate::analysis::solver::{Budget, Exhausted};
use crate::eval::remainder::Remainder;
use crate::syntax::Atom;
use crate::{Path, Pattern, State, Type};

pub struct Classes {
    pub of_members: Vec<Vec<usize>>,
    /// The known names. Two in one class can change places, together with their keys.
    pub of_names: Vec<Vec<String>>,
}

/// What a path holds, as far as a rule can tell.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Content {
    /// The n-th key that stands only at paths with this name in them.
    OwnKey(usize),
    Value(String),
    /// No predicate reads a value of this type.
    Unread,
}

/// All that the contract knows of one name, with the name itself left out.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct NameProfile<'a> {
    /// The name, if a pattern spells it out and so makes it unlike any other.
    spelled_out: Option<&'a str>,
    paths: Vec<(Shape<'a>, Content)>,
    remainders: Vec<&'a Remainder>,
    /// What each tally with the variable holds for it.
    pasts: Vec<Past>,
}

/// A path's type and segments, with `None` for the name in question.
type Shape<'a> = (Type, Vec<Option<&'a str>>);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum MemberProfile {
    /// For each of its paths, the patterns that it lies under.
    Nameless(Vec<Vec<usize>>),
    /// The class of its name.
    Named(usize),
    /// The member itself.
    Unique(usize),
}

/// The classes under `rules`, whose atoms are among `atoms`. No class mixes members of `apart` with others.
pub fn classes(
    baseline: &Baseline,
    rules: &[usize],
    atoms: &[Atom],
    names: &[String],
    apart: &[usize],
    budget: &Budget,
) -> Result<Classes, Exhausted> {
    let state = baseline.contract.state();
    let patterns: BTreeSet<&Pattern> = atoms.iter().flat_map(Atom::patterns).collect();
    let spelled_out: BTreeSet<&str> = patterns.iter().flat_map(|pattern| pattern.stems()).collect();
    let read_types: BTreeSet<Type> = atoms.iter().flat_map(Atom::stored_paths).filter_map(Pattern::kind).collect();
    let spelled_keys: BTreeSet<&str> = atoms.iter().filter_map(Atom::spelled_key).collect();

    let mut by_profile: BTreeMap<NameProfile<'_>, Vec<String>> = BTreeMap::new();
    let mut sole_keys: BTreeMap<&str, &str> = BTreeMap::new();
    for (name, paths) in paths_by_name(state, names, budget)? {
        let mut own_keys = Vec::new();
        let mut described = Vec::new();
        for (shape, path) in paths {
            let content = content_of(state, path, name, &read_types, &spelled_keys, &mut own_keys);
            budget.spend_on_copy(if let Content::Value(text) = &content { text } else { "" })?;
            described.push((shape, content));
        }
        if let [key] = own_keys[..] {
            sole_keys.insert(name, key);
        }
        budget.spend_on_texts(2 + rules.len())?;
        let remainders = rules.iter().map(|rule| baseline.contract.running()[*rule].monitor.remainder(name)).collect();
        let pasts = pasts_of(baseline, rules, name, budget)?;
        let profile = NameProfile { spelled_out: spelled_out.get(name).copied(), paths: described, remainders, pasts };
        by_profile.entry(profile).or_default().push(name.to_owned());
    }
    let mut of_names: Vec<Vec<String>> = by_profile.into_values().collect();
    of_names.sort();
    let mut class_of_key: BTreeMap<&str, usize> = BTreeMap::new();
    for (class, names) in of_names.iter().enumerate().filter(|(_, names)| names.len() > 1) {
        // A key that belongs to two names could be asked to change places in two ways at once, so it stays put.
        let keys = names.iter().filter_map(|name| sole_keys.get(name.as_str()).copied());
        let has_one_owner = |key: &&str| {
            let segments = state.paths_of(key, "/").take(1).flat_map(Path::segments);
            segments.filter(|name| sole_keys.get(name) == Some(key)).collect::<BTreeSet<_>>().len() == 1
        };
        class_of_key.extend(keys.filter(has_one_owner).map(|key| (key, class)));
    }

    let patterns: Vec<&Pattern> = patterns.into_iter().collect();
    let mut by_profile: BTreeMap<(MemberProfile, bool), Vec<usize>> = BTreeMap::new();
    for (member, named) in baseline.members.iter().enumerate() {
        let mut covering = Vec::new();
        for path in state.paths_of(&named.key, "/") {
            budget.spend(16 + 2 * patterns.len())?;
            let covers =
                |place: &usize| path.is_under(patterns[*place].root()) && patterns[*place].covers(path.as_str());
            covering.push((0..patterns.len()).filter(covers).collect::<Vec<_>>());
        }
        covering.sort();
        let has_name = covering.iter().flatten().any(|place| patterns[*place].has_variable());
        let profile = match class_of_key.get(named.key.as_str()) {
            _ if spelled_keys.contains(named.key.as_str()) => MemberProfile::Unique(member),
            _ if !has_name => MemberProfile::Nameless(covering),
            Some(class) => MemberProfile::Named(*class),
            None => MemberProfile::Unique(member),
        };
        by_profile.entry((profile, apart.contains(&member))).or_default().push(member);
    }
    let mut of_members: Vec<Vec<usize>> = by_profile.into_values().collect();
    of_members.sort();
    Ok(Classes { of_members, of_names })
}

/// What each tally of `rules` that has the variable holds for `name`.
fn pasts_of(baseline: &Baseline, rules: &[usize], name: &str, budget: &Budget) -> Result<Vec<Past>, Exhausted> {
    let mut pasts = Vec::new();
    for running in rules.iter().map(|rule| &baseline.contract.running()[*rule]) {
        for one in running.rule.program().tallies.iter().filter(|one| one.is_per_name) {
            budget.spend_on_texts(2)?;
            pasts.push(Past::of(running, &one.tally, name, baseline.contract.time(), budget)?);
        }
    }
    Ok(pasts)
}

/// For each of `names`, the paths in the state that have it as a segment, in the order of their shapes.
fn paths_by_name<'a>(
    state: &'a State,
    names: &'a [String],
    budget: &Budget,
) -> Result<BTreeMap<&'a str, BTreeMap<Shape<'a>, &'a Path>>, Exhausted> {
    let mut paths: BTreeMap<&str, BTreeMap<Shape<'_>, &Path>> =
        names.iter().map(|name| (name.as_str(), BTreeMap::new())).collect();
    if names.is_empty() {
        return Ok(paths);
    }
    for path in state.paths_under("/") {
        for name in path.segments() {
            budget.spend(2)?;
            let Some(of_name) = paths.get_mut(name) else { continue };
            budget.spend(24 + 2 * path.as_str().len())?;
            let segments = path.segments().map(|segment| (segment != name).then_some(segment)).collect();
            of_name.insert((path.kind(), segments), path);
        }
    }
    Ok(paths)
}

/// What `path` holds. A key that belongs to `name` is added to `own_keys` if it is not there yet.
fn content_of<'a>(
    state: &'a State,
    path: &Path,
    name: &str,
    read_types: &BTreeSet<Type>,
    spelled_keys: &BTreeSet<&str>,
    own_keys: &mut Vec<&'a str>,
) -> Content {
    let key = state.keys_under(path.as_str()).next().map(|(_, key)| key);
    let has_name = |path: &Path| path.segments().any(|segment| segment == name);
    match key {
        Some(key) if let Some(place) = own_keys.iter().position(|own| *own == key) => Content::OwnKey(place),
        Some(key) if !spelled_keys.contains(key) && state.paths_of(key, "/").all(has_name) => {
            own_keys.push(key);
            Content::OwnKey(own_keys.len() - 1)
        }
        None if !read_types.contains(&path.kind()) => Content::Unread,
        _ => state.json_at(path.as_str()).map_or(Content::Unread, Content::Value),
    }
}
