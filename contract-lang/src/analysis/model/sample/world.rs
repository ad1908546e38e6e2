//! The paths, values and keys from which examples are made.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::analysis::made_up_key::key_of;
use crate::analysis::model::baseline::{NamedKey, unused};
use crate::analysis::model::checks::Fact;
use crate::analysis::model::monitors::Monitors;
use crate::analysis::model::slice::Slice;
use crate::analysis::model::subjects::{Subject, Subjects};
use crate::analysis::model::values::{Company, samples};
use crate::analysis::solver::{Budget, Exhausted};
use crate::syntax::Atom;
use crate::syntax::path::is_under;
use crate::syntax::time::datetime_of;
use crate::{Path, Pattern, Predicate, TextTest, Type};

/// Up to this many members, any path can be given any member's key, and each member's folder has room for many keys.
const SMALL_ROSTER: usize = 6;
/// How many stored values in one folder are offered for deleting, if no rule names them.
const DELETABLE_PER_FOLDER: usize = 3;
/// How far apart the dates are that an example makes up. It is longer than any window.
const TWO_YEARS: i64 = 731 * 86_400_000;

/// One path that an example may read or write.
pub struct Cell {
    pub path: Path,
    /// What it may hold. If it holds something at the start, that comes first.
    pub values: Vec<Value>,
    pub is_held: bool,
    /// Whether the slice's vocabulary has it.
    pub is_writable: bool,
}

pub struct World {
    /// The members, and then the keys that an example may bring in.
    pub keys: Vec<NamedKey>,
    /// In the order of their paths.
    pub cells: Vec<Cell>,
    key_places: BTreeMap<String, usize>,
    key_names: BTreeSet<String>,
}

impl World {
    pub fn new(
        slice: &Slice,
        monitors: &Monitors,
        subjects: &Subjects,
        newcomers: &[String],
        budget: &Budget,
    ) -> Result<Self, Exhausted> {
        let mut world =
            Self { keys: Vec::new(), cells: Vec::new(), key_places: BTreeMap::new(), key_names: BTreeSet::new() };
        for member in &slice.baseline.members {
            budget.spend_on_texts(8)?;
            world.add_key(member.clone());
        }
        let atoms = &monitors.atoms;
        budget.spend_on_texts(2 * atoms.len())?;
        let of_values = atoms.iter().flat_map(Atom::patterns).filter(|pattern| pattern.kind().is_some());
        let named: BTreeSet<&str> = of_values.map(Pattern::as_str).collect();
        let mut paths: BTreeSet<String> = named.iter().map(|path| (*path).to_owned()).collect();
        paths.extend(stored_paths(slice, atoms, budget)?);
        paths.extend(new_paths(slice, atoms, &named, newcomers, budget)?);

        let shared_key = world.make_up_key("new_key");
        // A path for a name that was never used is no real path, and so is left out.
        for path in paths.into_iter().filter_map(|path| Path::new(path).ok()) {
            budget.spend_on_copy(path.as_str())?;
            let held = slice.state().get(path.as_str());
            let is_writable = slice.vocabulary.has_path(path.as_str(), budget)?;
            let subject = Subject::Path(Pattern::of(&path));
            let relatives = subjects.relatives_of(&subject);
            let facts: BTreeSet<&Fact> =
                relatives.iter().copied().chain([&subject]).flat_map(|one| subjects.facts_of(one)).collect();
            let facts: Vec<&Fact> = facts.into_iter().collect();
            budget.spend_on_texts(facts.len() + 4 * relatives.len())?;
            let company = (!relatives.is_empty()).then(|| company_of(&relatives, slice, monitors, subjects));
            let values = match path.kind() {
                Type::Id => {
                    let mut keys = world.keys_for(slice, &path, is_writable.then_some(&shared_key), budget)?;
                    world.add_keys_that_matter(&mut keys, &facts, company.as_ref());
                    keys
                }
                _ if !is_writable => held.into_iter().cloned().collect(),
                kind => samples(kind, &facts, held, company.as_ref(), budget)?,
            };
            world.cells.push(Cell { path, values, is_held: held.is_some(), is_writable });
        }
        Ok(world)
    }

    /// The place of a key in [`Self::keys`]. It must be a value of some cell.
    pub fn place_of_key(&self, key: &Value) -> usize {
        self.key_places[key.as_str().unwrap_or_default()]
    }

    fn add_key(&mut self, named: NamedKey) {
        self.key_places.insert(named.key.clone(), self.keys.len());
        self.key_names.insert(named.name.clone());
        self.keys.push(named);
    }

    fn make_up_key(&mut self, name: &str) -> String {
        let name = unused(name, |name| self.key_names.contains(name) || self.key_places.contains_key(&key_of(name)));
        let key = key_of(&name);
        self.add_key(NamedKey { name, key: key.clone() });
        key
    }

    /// Adds to `keys` those that `facts` spell out, and those of `company`. A key that no member has is its own name.
    fn add_keys_that_matter(&mut self, keys: &mut Vec<Value>, facts: &[&Fact], company: Option<&Company>) {
        let spelled = facts.iter().filter_map(|fact| match fact {
            Fact::Text(TextTest::Eq, key) => Some(key.as_str()),
            _ => None,
        });
        for key in spelled.chain(company.iter().flat_map(|company| &company.values).filter_map(Value::as_str)) {
            if !self.key_places.contains_key(key) {
                self.add_key(NamedKey { name: key.to_owned(), key: key.to_owned() });
            }
            if !keys.iter().any(|known| known == key) {
                keys.push(key.into());
            }
        }
    }

    /// The keys that `path` may hold. `shared_key` may be posted at every path, and is `None` if nothing may.
    fn keys_for(
        &mut self,
        slice: &Slice,
        path: &Path,
        shared_key: Option<&String>,
        budget: &Budget,
    ) -> Result<Vec<Value>, Exhausted> {
        let mut keys: Vec<String> =
            slice.state().get(path.as_str()).and_then(Value::as_str).map(Into::into).into_iter().collect();
        if let Some(Some(former)) = slice.focus.former_keys.get(path) {
            if !self.key_places.contains_key(former) {
                let name = unused(&format!("former_{}", path.stem()), |name| self.key_names.contains(name));
                self.add_key(NamedKey { name, key: former.clone() });
            }
            keys.push(former.clone());
        }
        if let Some(shared_key) = shared_key {
            budget.spend(120 + path.as_str().len())?;
            let stem = path.stem();
            let mut name = if stem.starts_with("new") { stem.to_owned() } else { format!("new_{stem}") };
            if self.key_names.contains(&name) {
                name = format!("{name}_{}", self.keys.len());
            }
            keys.extend([self.make_up_key(&name), shared_key.clone()]);
            if slice.member_count() <= SMALL_ROSTER {
                let members = slice.baseline.members.iter().map(|member| member.key.clone());
                let others: Vec<String> = members.filter(|key| !keys.contains(key)).collect();
                keys.extend(others);
            }
        }
        Ok(keys.into_iter().map(Value::from).collect())
    }
}

/// What is worth trying at a path for the sake of its `relatives`.
fn company_of(relatives: &[&Subject], slice: &Slice, monitors: &Monitors, subjects: &Subjects) -> Company {
    let paths = relatives.iter().filter(|relative| matches!(relative, Subject::Path(_))).count();
    let mut company = Company { values: Vec::new(), needs_room: paths > 1 || relatives.len() == 1 };
    for relative in relatives {
        match relative {
            Subject::Path(path) => company.values.extend(slice.state().get(path.as_str()).cloned()),
            Subject::Counter(place) => {
                // These amounts reach each bound at once, stay just below it, or make room for as much again.
                let total = i64::try_from(monitors.counters[*place].past.total).unwrap_or(0);
                let bounds = subjects.facts_of(relative).filter_map(Fact::bound);
                let amounts = bounds
                    .flat_map(|bound| [bound.saturating_sub(total), (bound - 1).saturating_sub(total), 1 - bound]);
                company.values.extend(
                    amounts
                        .chain([total, -1, 0, 1, 2])
                        .filter(|amount| amount.unsigned_abs() < 1 << 53)
                        .map(Value::from),
                );
            }
            Subject::Clock => {
                let now = i64::try_from(slice.baseline.contract.time()).unwrap_or(0);
                let times = (0..3).filter_map(|step| datetime_of(now.checked_add(step * TWO_YEARS)?));
                company.values.extend(times.map(Value::from));
            }
        }
    }
    company
}

/// The paths in the state that can matter though no atom names them: keys, whatever lies in a folder whose emptiness
/// is tested, and a few values to delete.
fn stored_paths(slice: &Slice, atoms: &[Atom], budget: &Budget) -> Result<Vec<String>, Exhausted> {
    let state = slice.state();
    let mut paths: Vec<&Path> = state.keys_under("/").map(|(path, _)| path).collect();
    for atom in atoms {
        if let Atom::Plain(Predicate::StateExists(root)) = atom {
            let before = paths.len();
            paths.extend(state.paths_under(root.as_str()));
            budget.spend_on_texts(1 + 4 * (paths.len() - before))?;
        }
    }
    let tells_deletes_apart =
        |atom: &Atom| matches!(atom, Atom::Plain(Predicate::Delete | Predicate::Post | Predicate::PostsUnder(_)));
    if atoms.iter().any(tells_deletes_apart) {
        budget.spend(4 * state.len())?;
        let mut offered: BTreeMap<&str, usize> = BTreeMap::new();
        for path in state.paths_under("/") {
            let in_folder = offered.entry(path.folder()).or_default();
            *in_folder += 1;
            if *in_folder <= DELETABLE_PER_FOLDER {
                paths.push(path);
            }
        }
    }
    paths.into_iter().map(|path| budget.spend_on_copy(path.as_str()).map(|()| path.to_string())).collect()
}

/// New paths in each folder that an atom names: a plain value, and as many keys as may be counted there.
fn new_paths(
    slice: &Slice,
    atoms: &[Atom],
    named: &BTreeSet<&str>,
    newcomers: &[String],
    budget: &Budget,
) -> Result<Vec<String>, Exhausted> {
    let Some(first_newcomer) = newcomers.first() else { return Ok(Vec::new()) };
    let patterns = || atoms.iter().flat_map(Atom::patterns);
    let mut folders: BTreeSet<String> =
        patterns().filter(|path| path.kind().is_none()).map(ToString::to_string).collect();
    folders.insert("/".into());
    let mut without_variable: BTreeSet<String> = slice.patterns().map(ToString::to_string).collect();
    without_variable.insert("/".into());
    // A rule about `/team/$k.id` says nothing of `/team/x/y.id`, though a key there counts for `/team`.
    for pattern in slice.patterns().filter(|pattern| pattern.has_variable()) {
        let subfolder = format!("{}/{first_newcomer}", pattern.root().trim_end_matches('/'));
        folders.insert(subfolder.clone());
        without_variable.insert(subfolder);
    }

    let mut counted: BTreeMap<&str, usize> = BTreeMap::new();
    for atom in atoms.iter().filter(|atom| atom.is_about_signers()).filter_map(Atom::as_plain) {
        let needed = if let Predicate::Threshold(count, _) = atom { *count as usize } else { 1 };
        let most = counted.entry(atom.path().map_or("/", |path| path.as_str())).or_default();
        *most = needed.max(*most);
    }

    let mut paths = Vec::new();
    for folder in &folders {
        budget.spend(counted.len() / 2 + newcomers.len() * (8 + folder.len() / 4))?;
        let inside = |name: &String, kind: Type| format!("{}/{name}{kind}", folder.trim_end_matches('/'));
        let is_roomy = without_variable.contains(folder) || slice.member_count() <= SMALL_ROSTER;
        let around = counted.iter().filter(|(root, _)| is_under(folder, root) && (is_roomy || **root == folder));
        let keys = around.map(|(_, needed)| *needed).max().unwrap_or(0).max(1);
        paths.extend(newcomers.iter().take(keys).map(|name| inside(name, Type::Id)));
        let mut plain = Type::ALL.into_iter().filter(|kind| *kind != Type::Id).map(|kind| inside(first_newcomer, kind));
        paths.extend(plain.find(|path| !named.contains(path.as_str())));
    }
    Ok(paths)
}
