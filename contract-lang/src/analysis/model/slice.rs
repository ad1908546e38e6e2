//! The part of a contract that one question depends on. Both models are built from it.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::baseline::Baseline;
use super::symmetry::{self, Classes};
use super::vocabulary::Vocabulary;
use crate::analysis::goal::Deed;
use crate::analysis::solver::{Budget, Exhausted};
use crate::eval::program::Program;
use crate::syntax::Atom;
use crate::syntax::predicate::Subject;
use crate::{Path, Pattern, Predicate, State};

/// For each path at which a draft changes a key, the key that was there before, if there was one.
pub type FormerKeys = BTreeMap<Path, Option<String>>;

/// What a question is about.
#[derive(Clone, Default)]
pub struct Focus {
    /// What the commit in question does.
    pub deed: Deed,
    /// The rules that the question names, by their places in the contract.
    pub rules: Vec<usize>,
    /// Whether all other rules are left out, even those that could refuse.
    pub rules_alone: bool,
    /// Paths that the question names.
    pub paths: Vec<Path>,
    /// Members whom the question tells apart from the rest.
    pub members: Vec<usize>,
    pub former_keys: FormerKeys,
}

impl Focus {
    /// The focus on `deed`, and on whatever that depends on.
    pub fn on(deed: Deed) -> Self {
        Self { deed, ..Self::default() }
    }

    /// The focus on every rule.
    pub fn on_all(baseline: &Baseline) -> Self {
        Self { rules: (0..baseline.contract.rules().len()).collect(), ..Self::default() }
    }
}

pub struct Slice {
    pub baseline: Rc<Baseline>,
    pub focus: Focus,
    /// The rules that matter, by their places in the contract.
    pub rules: Vec<usize>,
    /// The atoms of those rules and of the question, and those in the labels of their tallies, each once.
    pub atoms: Vec<Atom>,
    pub vocabulary: Vocabulary,
    /// The names that are known: for a variable, each may behave otherwise than a name that was never used.
    pub names: Vec<String>,
    pub classes: Classes,
}

impl Slice {
    pub fn new(baseline: &Rc<Baseline>, focus: Focus, budget: &Budget) -> Result<Self, Exhausted> {
        let running = baseline.contract.running();
        let mut asked: Vec<Atom> =
            focus.deed.literals.iter().flat_map(|(atom, _)| atom.with_conditions()).cloned().collect();
        let paths = focus.paths.iter().chain(focus.former_keys.keys());
        asked.extend(paths.map(|path| Predicate::Modifies(Pattern::of(path)).into()));
        if focus.deed.changes_keys {
            asked.push(Predicate::Modifies(Pattern::everything()).into());
        }

        let mut vocabulary = Vocabulary::default();
        let mut rules: BTreeSet<usize> = focus.rules.iter().copied().chain(focus.deed.counted_by).collect();
        let of_named_rules = focus.rules.iter().chain(&focus.deed.counted_by);
        for atom in asked.iter().chain(of_named_rules.flat_map(|rule| running[*rule].rule.program().all_atoms())) {
            budget.spend_on_texts(3)?;
            vocabulary.add(atom);
        }
        if !focus.rules_alone {
            vocabulary.close(&baseline.contract, &mut rules, budget)?;
        }
        let rules: Vec<usize> = rules.into_iter().collect();

        let of_rules = || rules.iter().flat_map(|rule| running[*rule].rule.program().all_atoms());
        budget.spend_on_texts(4 * of_rules().count())?;
        let atoms: BTreeSet<&Atom> = asked.iter().chain(of_rules()).collect();
        let atoms: Vec<Atom> = atoms.into_iter().cloned().collect();
        let names = known_names(baseline, &rules, &atoms, budget)?;
        let classes = symmetry::classes(baseline, &rules, &atoms, &names, &focus.members, budget)?;
        Ok(Self { baseline: baseline.clone(), focus, rules, atoms, vocabulary, names, classes })
    }

    pub fn state(&self) -> &State {
        self.baseline.contract.state()
    }

    pub fn member_count(&self) -> usize {
        self.baseline.members.len()
    }

    pub fn programs(&self) -> impl Iterator<Item = &Program> {
        self.rules.iter().map(|rule| self.baseline.contract.running()[*rule].rule.program())
    }

    pub fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        self.atoms.iter().flat_map(Atom::patterns)
    }

    /// Whether the verdict on a commit can depend on when it is made.
    pub fn depends_on_time(&self) -> bool {
        self.atoms.iter().any(Atom::depends_on_time)
    }

    /// Those of its atoms that version 1 has too.
    pub fn predicates(&self) -> impl Iterator<Item = &Predicate> {
        self.atoms.iter().filter_map(Atom::as_plain)
    }

    /// The new names that an example may use. There is one for each key that a threshold may need, and one for each
    /// predicate about a whole folder, since each of those may need a name of its own to be met.
    pub fn newcomers(&self) -> Vec<String> {
        let mut keys_needed = 0;
        let mut about_folders = self.atoms.iter().filter(|atom| matches!(atom, Atom::ModifiesOnly(_))).count();
        for predicate in self.predicates() {
            let is_about_folder = predicate.path().is_some_and(|path| path.kind().is_none() && !path.has_variable());
            match predicate {
                Predicate::Threshold(count, _) => keys_needed = keys_needed.max(*count as usize),
                Predicate::Post | Predicate::Delete => about_folders += 1,
                _ => about_folders += usize::from(is_about_folder && predicate.subject() != Subject::Signers),
            }
        }
        let unused = self.baseline.new_names.iter().filter(|name| self.names.binary_search(name).is_err());
        unused.take(keys_needed.max(1 + about_folders.min(3)).max(2)).cloned().collect()
    }
}

/// The names that a monitor remembers, that a path in the state gives a variable, or that a pattern spells out where
/// another has its variable. Any two names beyond these can change places without any rule noticing.
fn known_names(
    baseline: &Baseline,
    rules: &[usize],
    atoms: &[Atom],
    budget: &Budget,
) -> Result<Vec<String>, Exhausted> {
    let contract = &baseline.contract;
    let mut names: BTreeSet<&str> = BTreeSet::new();
    for name in rules.iter().flat_map(|rule| contract.running()[*rule].monitor.names()) {
        budget.spend_on_copy(name)?;
        names.insert(name);
    }
    let patterns: BTreeSet<&Pattern> = atoms.iter().flat_map(Atom::patterns).collect();
    for pattern in patterns.iter().filter(|pattern| pattern.has_variable()) {
        for path in contract.state().paths_under(pattern.root()) {
            budget.spend(4 + path.as_str().len() / 8)?;
            names.extend(pattern.name_in(path));
        }
        budget.spend(patterns.len())?;
        names.extend(patterns.iter().flat_map(|other| pattern.names_spelled_by(other)));
    }
    Ok(names.into_iter().map(str::to_owned).collect())
}
