//! The finite part of a contract's world that its rules can tell apart: names, paths, values and keys.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::samples::{constants, samples};
use super::{Exhausted, Goal};
use crate::predicate::Subject;
use crate::testfile::key_of;
use crate::{Contract, Operand, Path, Pattern, Predicate, State, Type};

/// The most names and keys that a search brings in.
const MOST_NEWCOMERS: usize = 16;
/// The most paths that can be modelled.
const MOST_CELLS: usize = 20_000;
/// Up to this many members, any path can be given any member's key. Beyond it, only a new key.
const SMALL_ROSTER: usize = 6;

pub struct Key {
    pub text: String,
    pub name: String,
}

/// One path that a commit may write.
pub struct Cell {
    pub path: Path,
    /// What may be posted there.
    pub values: Vec<Value>,
    /// Which of those it holds at the start.
    pub initial: Option<usize>,
    /// Whether what it holds can matter. If not, it is left out of the state.
    pub tracked: bool,
    /// Whether it stands for any number of paths like it, which a proof then has to show unchanged.
    pub open_ended: bool,
}

pub struct World {
    /// The members, then keys that a commit could bring in.
    pub keys: Vec<Key>,
    pub members: usize,
    /// In the order of their paths.
    pub cells: Vec<Cell>,
    /// The names that the contract or its rules know.
    pub names: Vec<String>,
    /// Names that they do not.
    pub newcomers: Vec<String>,
    pub actions: Vec<String>,
    /// Whether every commit acts like one made of these parts.
    pub complete: bool,
}

/// The name of each key in `state`, in the order of their first paths: what a rule's variable or the path calls it.
pub fn members(state: &State, patterns: &[&Pattern]) -> Vec<Key> {
    let (mut seen, mut taken, mut keys) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
    for (path, key) in state.keys_under("/").filter(|(_, key)| seen.insert(*key)) {
        let segments = || state.paths_of(key, "/").flat_map(|path| path.as_str().split(['/', '.']));
        let made_up = segments().find(|name| key_of(name) == key);
        let by_rule = patterns
            .iter()
            .find_map(|pattern| pattern.name_in(path).filter(|name| path.is_under(&pattern.resolve(name))));
        let mut name = made_up.or(by_rule).unwrap_or(path.stem()).to_owned();
        if !taken.insert(name.clone()) {
            name = path.as_str().trim_end_matches(".id")[1..].replace('/', "_");
        }
        keys.push(Key { text: key.to_owned(), name });
    }
    keys
}

impl World {
    /// `aliases` are names that the author has for keys.
    pub fn new(contract: &Contract, goals: &[Goal], aliases: &BTreeSet<String>) -> Result<Self, Exhausted> {
        let state = contract.state();
        let ruled: BTreeSet<&Predicate> = contract.rules().flat_map(|rule| &rule.program().predicates).collect();
        let predicates: BTreeSet<&Predicate> =
            ruled.iter().copied().chain(goals.iter().filter_map(Goal::predicate)).collect();
        let patterns: Vec<&Pattern> = predicates.iter().flat_map(|predicate| predicate.patterns()).collect();
        let mut keys = members(state, &patterns);
        let aliases: BTreeMap<String, &String> = aliases.iter().map(|name| (key_of(name), name)).collect();
        keys.iter_mut()
            .for_each(|key| key.name = aliases.get(&key.text).map_or(key.name.clone(), |alias| (*alias).clone()));

        let written: Vec<&str> = state
            .under("/")
            .map(|(path, _)| path.as_str())
            .chain(patterns.iter().map(|pattern| pattern.as_str()))
            .collect();
        let variable: BTreeSet<&Pattern> = patterns.iter().copied().filter(|pattern| pattern.has_variable()).collect();
        let mut names: BTreeSet<&str> = contract.running().iter().flat_map(|running| running.monitor.names()).collect();
        names.extend(variable.iter().flat_map(|pattern| written.iter().filter_map(|text| pattern.name_in_text(text))));
        names.retain(|name| !name.is_empty() && !name.starts_with('$'));
        if names.len().saturating_mul(variable.len()) > MOST_CELLS {
            return Err(Exhausted);
        }

        // Each predicate about a folder that holds a variable may need a name of its own to be met.
        let covers = |folder: &Pattern| {
            !folder.has_variable() && variable.iter().any(|inner| crate::path::is_under(inner.root(), folder.as_str()))
        };
        let witnessed = |one: &&&Predicate| match one.path() {
            Some(path) => one.subject() != Subject::Signers && covers(path),
            None => matches!(one, Predicate::Post | Predicate::Delete),
        };
        let needed = 1 + predicates.iter().filter(witnessed).count();
        let threshold = ruled
            .iter()
            .filter_map(|one| if let Predicate::Threshold(count, _) = one { Some(*count as usize) } else { None })
            .max();
        let mut taken: BTreeSet<&str> = written.iter().flat_map(|text| text.split(['/', '.'])).collect();
        taken.extend(names.iter().copied().chain(keys.iter().map(|key| key.name.as_str())));
        let unused = (1..).map(|number| format!("new{number}")).filter(|name| !taken.contains(name.as_str()));
        let newcomers = unused.take(needed.max(threshold.unwrap_or(0)).clamp(2, MOST_NEWCOMERS)).collect();

        let actions = predicates
            .iter()
            .filter_map(|one| if let Predicate::Action(name) = one { Some(name.clone()) } else { None });
        let mut actions: Vec<String> = actions.collect();
        actions.extend((0..).map(|length| format!("OTHER{}", "_".repeat(length))).find(|name| !actions.contains(name)));
        let names = names.into_iter().map(str::to_owned).collect();
        let mut world = Self {
            members: keys.len(),
            keys,
            cells: Vec::new(),
            names,
            newcomers,
            actions,
            complete: needed <= MOST_NEWCOMERS,
        };
        world.lay_out(state, &predicates, &ruled)?;
        Ok(world)
    }

    /// The paths that `pattern` stands for.
    fn instances(&self, pattern: &Pattern) -> Vec<String> {
        match pattern.has_variable() {
            true => self.names.iter().chain(&self.newcomers).map(|name| pattern.resolve(name).into_owned()).collect(),
            false => vec![pattern.to_string()],
        }
    }

    fn lay_out(
        &mut self,
        state: &State,
        predicates: &BTreeSet<&Predicate>,
        ruled: &BTreeSet<&Predicate>,
    ) -> Result<(), Exhausted> {
        // Where rules cannot tell a delete from a post, it does not matter what exists but where they look.
        let deletes =
            ruled.iter().any(|one| matches!(one, Predicate::Delete | Predicate::Post | Predicate::PostsUnder(_)));
        let mut tests: BTreeMap<String, Vec<&Predicate>> = BTreeMap::new();
        let mut folders: BTreeMap<String, Folder> = BTreeMap::from([("/".into(), Folder::default())]);
        for (predicate, pattern) in
            predicates.iter().flat_map(|predicate| predicate.patterns().map(move |pattern| (*predicate, pattern)))
        {
            for path in self.instances(pattern) {
                if pattern.kind().is_some() {
                    tests.entry(path).or_default().push(predicate);
                    continue;
                }
                let folder = folders.entry(path).or_default();
                folder.fixed |= !pattern.has_variable();
                folder.keys |= predicate.subject() == Subject::Signers;
                folder.watched |= predicate.subject() == Subject::State;
            }
        }
        for (path, _) in state.keys_under("/") {
            folders.entry(path.folder().to_owned()).or_default().keys = true;
        }
        let watched = |path: &Path| folders.iter().any(|(root, folder)| folder.watched && path.is_under(root));
        let mut paths: BTreeSet<String> = tests.keys().cloned().collect();
        paths.extend(
            state
                .under("/")
                .filter(|(path, _)| deletes || path.kind() == Type::Id || watched(path))
                .map(|(path, _)| path.to_string()),
        );
        for (root, folder) in &folders {
            let inside = |name: &str, kind: Type| format!("{}/{name}{kind}", root.trim_end_matches('/'));
            let plain = |name: &String| {
                Type::ALL[1..].iter().map(|kind| inside(name, *kind)).find(|path| !tests.contains_key(path))
            };
            let names = &self.newcomers[..if folder.fixed { self.newcomers.len() } else { 1 }];
            paths.extend(
                names
                    .iter()
                    .filter_map(plain)
                    .chain(names.iter().filter(|_| folder.keys).map(|name| inside(name, Type::Id))),
            );
        }
        if paths.len() > MOST_CELLS {
            return Err(Exhausted);
        }

        let relative =
            |tests: &Vec<&Predicate>| tests.iter().any(|test| matches!(test, Predicate::Num(_, _, Operand::Path(_))));
        let compared: Vec<_> = tests.iter().filter(|(_, tests)| relative(tests)).collect();
        let held = compared.iter().filter_map(|(path, _)| state.get(path)?.as_i64());
        let landmarks =
            held.chain(compared.iter().flat_map(|(_, tests)| tests.iter().flat_map(|test| constants(test)))).collect();
        let shared = self.new_key("new_key");
        for path in paths.into_iter().filter_map(|path| Path::new(path).ok()) {
            let tests = tests.get(path.as_str()).map_or(&[][..], Vec::as_slice);
            let read = watched(&path) || tests.iter().any(|test| test.subject() != Subject::Actions);
            let tracked = deletes || read || path.kind() == Type::Id;
            let held = state.get(path.as_str()).filter(|_| tracked);
            let candidates = if path.kind() == Type::Id {
                let own = self.new_key(&format!("new_{}", path.stem()).replace("new_new", "new"));
                let members = self.keys[..self.members].iter().filter(|_| self.members <= SMALL_ROSTER);
                [own, shared.clone()].into_iter().chain(members.map(|key| key.text.as_str().into())).collect()
            } else {
                let found = samples(path.kind(), tests, (&landmarks, compared.len()));
                self.complete &= found.complete;
                found.values
            };
            let values = distinct(&path, tests, relative(&tests.to_vec()), held.cloned().into_iter().chain(candidates));
            let is_new =
                path.as_str().split(['/', '.']).any(|segment| self.newcomers.iter().any(|name| name == segment));
            let by_name = tests.iter().any(|test| test.has_variable())
                || folders.iter().any(|(root, folder)| !folder.fixed && folder.watched && path.is_under(root));
            let open_ended = path.kind() == Type::Id || (is_new && (deletes || by_name));
            self.cells.push(Cell { initial: held.map(|_| 0), path, values, tracked, open_ended });
        }
        Ok(())
    }

    fn new_key(&mut self, name: &str) -> Value {
        let free = |name: &String| self.keys.iter().all(|key| key.name != *name);
        let name = std::iter::once(name.to_owned())
            .chain((2..).map(|number| format!("{name}_{number}")))
            .find(free)
            .unwrap_or_default();
        let text = key_of(&name);
        self.keys.push(Key { text: text.clone(), name });
        text.into()
    }

    /// The indices of the cells under `root`.
    pub fn cells_under(&self, root: &str) -> impl Iterator<Item = usize> {
        let prefix = if root.contains('.') || root == "/" { root.to_owned() } else { format!("{root}/") };
        let start = self.cells.partition_point(|cell| cell.path.as_str() < prefix.as_str());
        (start..self.cells.len()).take_while(move |index| self.cells[*index].path.is_under(root))
    }
}

#[derive(Default)]
struct Folder {
    /// A rule names it without a variable.
    fixed: bool,
    /// Keys in it count.
    keys: bool,
    /// A rule asks whether anything is in it.
    watched: bool,
}

/// Whether a predicate about one value is met by `value`, as stored or as posted.
pub fn meets(predicate: &Predicate, value: &Value) -> bool {
    match predicate {
        Predicate::Sets(_, text) => value == text,
        _ => predicate.holds_of(value),
    }
}

/// One of `values` for each way in which `tests` can come out. Keys and compared numbers all differ.
fn distinct(path: &Path, tests: &[&Predicate], relative: bool, values: impl Iterator<Item = Value>) -> Vec<Value> {
    let mut seen = BTreeSet::new();
    let outcome = |value: &Value| -> (Vec<bool>, Option<String>) {
        (
            tests.iter().map(|test| meets(test, value)).collect(),
            (relative || path.kind() == Type::Id).then(|| value.to_string()),
        )
    };
    values.filter(|value| seen.insert(outcome(value))).collect()
}
