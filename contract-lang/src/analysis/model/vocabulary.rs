//! Which rules a question can depend on.
//!
//! A vocabulary is a set of paths and named actions. It starts with those of the question. A rule joins if it could
//! refuse some commit that keeps to the vocabulary, and brings its own paths and actions in. When no more rules join,
//! each rule that is left out accepts every commit that keeps to the vocabulary, whatever its history.

use std::collections::BTreeSet;

use crate::analysis::solver::{Budget, Exhausted};
use crate::eval::program::{Node, Program};
use crate::syntax::Atom;
use crate::syntax::predicate::Subject;
use crate::{Contract, Pattern, Predicate};

/// What the commits of a question may do.
#[derive(Default)]
pub struct Vocabulary {
    /// A commit may post and delete under these, in the order in which they came in.
    patterns: Vec<Pattern>,
    known_patterns: BTreeSet<Pattern>,
    /// The named actions that a commit may have, and `RULE` if it may add a rule.
    words: BTreeSet<Predicate>,
}

impl Vocabulary {
    /// Lets commits do what `atom` speaks of, or change what it reads. The labels of its tallies are added apart.
    pub fn add(&mut self, atom: &Atom) {
        match atom {
            Atom::Plain(word @ (Predicate::Action(_) | Predicate::Rule)) => {
                self.words.insert(word.clone());
            }
            Atom::Plain(Predicate::Post | Predicate::Delete) | Atom::ModifiesOnly(_) => {
                self.add_pattern(&Pattern::everything());
            }
            _ => atom.patterns().into_iter().for_each(|pattern| self.add_pattern(pattern)),
        }
    }

    fn add_pattern(&mut self, pattern: &Pattern) {
        if self.known_patterns.insert(pattern.clone()) {
            self.patterns.push(pattern.clone());
        }
    }

    /// Adds what a rule that has joined depends on.
    fn add_rule(&mut self, program: &Program) {
        // If a rule remembers nothing, an action that can only count against a commit is of no use to anyone.
        for test in program.tests() {
            let atom = &program.atoms[test.atom];
            let acting_only_hurts = match atom {
                Atom::Plain(predicate) => !test.wanted && predicate.subject() == Subject::Actions,
                Atom::ModifiesOnly(_) => test.wanted,
                _ => false,
            };
            if program.remembers() || !acting_only_hurts {
                atom.with_conditions().for_each(|atom| self.add(atom));
            }
        }
    }

    /// Whether a commit may post or delete at `path`.
    pub fn has_path(&self, path: &str, budget: &Budget) -> Result<bool, Exhausted> {
        let found = self
            .patterns
            .iter()
            .position(|pattern| crate::syntax::path::is_under(path, pattern.root()) && pattern.covers(path));
        budget.spend(4 + found.unwrap_or(self.patterns.len()))?;
        Ok(found.is_some())
    }

    /// Whether a commit may have a named action, or may add a rule.
    pub fn has_word(&self, word: &Predicate) -> bool {
        self.words.contains(word)
    }

    /// Adds rules to `chosen` until no other can refuse a commit that keeps to this vocabulary.
    pub fn close(
        &mut self,
        contract: &Contract,
        chosen: &mut BTreeSet<usize>,
        budget: &Budget,
    ) -> Result<(), Exhausted> {
        let rules = contract.rules().enumerate().filter(|(place, _)| !chosen.contains(place));
        let mut outside: Vec<Candidate<'_>> =
            rules.map(|(place, rule)| Candidate::new(place, rule.program())).collect();
        loop {
            let chosen_before = chosen.len();
            for candidate in &mut outside {
                if candidate.could_refuse(self, budget)? {
                    chosen.insert(candidate.place);
                    self.add_rule(candidate.program);
                }
            }
            if chosen.len() == chosen_before {
                return Ok(());
            }
            outside.retain(|candidate| !chosen.contains(&candidate.place));
        }
    }
}

/// A rule that has not joined so far.
struct Candidate<'a> {
    place: usize,
    program: &'a Program,
    /// For each of its atoms, whether some commit that keeps to the vocabulary could make it true.
    can_hold: Vec<bool>,
    /// How many of the vocabulary's patterns `can_hold` takes into account.
    patterns_seen: usize,
}

impl<'a> Candidate<'a> {
    fn new(place: usize, program: &'a Program) -> Self {
        let needs_an_action = |atom: &Atom| match atom {
            Atom::Plain(predicate) => predicate.subject() == Subject::Actions,
            _ => !atom.posted_paths().is_empty(),
        };
        let can_hold = program.atoms.iter().map(|atom| !needs_an_action(atom)).collect();
        Self { place, program, can_hold, patterns_seen: 0 }
    }

    fn could_refuse(&mut self, vocabulary: &Vocabulary, budget: &Budget) -> Result<bool, Exhausted> {
        let new_patterns = &vocabulary.patterns[self.patterns_seen..];
        self.patterns_seen = vocabulary.patterns.len();
        budget.spend(self.program.tests().count() + self.program.duties.len())?;
        for (atom, can_hold) in self.program.atoms.iter().zip(&mut self.can_hold) {
            if *can_hold {
                continue;
            }
            let written = atom.as_plain().map_or_else(|| atom.posted_paths().first().copied(), Predicate::path);
            *can_hold = match (atom.as_plain(), written) {
                (_, Some(path)) => {
                    budget.spend(new_patterns.len())?;
                    new_patterns.iter().any(|pattern| pattern.overlaps(path))
                }
                (Some(Predicate::Post | Predicate::Delete), _) => !new_patterns.is_empty(),
                (word, None) => word.is_none_or(|word| vocabulary.has_word(word)),
            };
        }
        Ok(self.program.duties.iter().any(|duty| self.can_fail(duty)))
    }

    fn can_fail(&self, node: &Node) -> bool {
        match node {
            Node::Constant(value) => !value,
            Node::Test(test) => test.wanted || self.can_hold[test.atom],
            Node::All(parts) => parts.iter().any(|part| self.can_fail(part)),
            Node::Any(parts) => parts.iter().all(|part| self.can_fail(part)),
            Node::Now(duty) => self.can_fail(&self.program.duties[*duty]),
            Node::Later(_) => false,
        }
    }
}
