//! Which rules a question can depend on.
//!
//! A vocabulary is a set of paths and named actions. It starts with those of the question. A rule joins if it could
//! refuse some commit that keeps to the vocabulary, and brings its own paths and actions in. When no more rules join,
//! each rule that is left out accepts every commit that keeps to the vocabulary, whatever its history.

use std::collections::BTreeSet;

use crate::analysis::solver::{Budget, Exhausted};
use crate::eval::program::{Node, Program};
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
    /// Lets commits do what `predicate` speaks of, or change what it reads.
    pub fn add(&mut self, predicate: &Predicate) {
        match predicate {
            Predicate::Action(_) | Predicate::Rule => {
                self.words.insert(predicate.clone());
            }
            Predicate::Post | Predicate::Delete => self.add_pattern(&Pattern::everything()),
            _ => predicate.patterns().for_each(|pattern| self.add_pattern(pattern)),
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
        let remembers = program.duties.len() > 1;
        for test in program.tests() {
            let predicate = &program.predicates[test.predicate];
            if remembers || test.wanted || predicate.subject() != Subject::Actions {
                self.add(predicate);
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
    /// For each of its predicates, whether some commit that keeps to the vocabulary could make it true.
    can_hold: Vec<bool>,
    /// How many of the vocabulary's patterns `can_hold` takes into account.
    patterns_seen: usize,
}

impl<'a> Candidate<'a> {
    fn new(place: usize, program: &'a Program) -> Self {
        let can_hold = program.predicates.iter().map(|predicate| predicate.subject() != Subject::Actions).collect();
        Self { place, program, can_hold, patterns_seen: 0 }
    }

    fn could_refuse(&mut self, vocabulary: &Vocabulary, budget: &Budget) -> Result<bool, Exhausted> {
        let new_patterns = &vocabulary.patterns[self.patterns_seen..];
        self.patterns_seen = vocabulary.patterns.len();
        budget.spend(self.program.tests().count() + self.program.duties.len())?;
        for (predicate, can_hold) in self.program.predicates.iter().zip(&mut self.can_hold) {
            if *can_hold {
                continue;
            }
            *can_hold = match (predicate, predicate.path()) {
                (_, Some(path)) => {
                    budget.spend(new_patterns.len())?;
                    new_patterns.iter().any(|pattern| pattern.overlaps(path))
                }
                (Predicate::Post | Predicate::Delete, _) => !new_patterns.is_empty(),
                _ => vocabulary.has_word(predicate),
            };
        }
        Ok(self.program.duties.iter().any(|duty| self.can_fail(duty)))
    }

    fn can_fail(&self, node: &Node) -> bool {
        match node {
            Node::Constant(value) => !value,
            Node::Test(test) => test.wanted || self.can_hold[test.predicate],
            Node::All(parts) => parts.iter().any(|part| self.can_fail(part)),
            Node::Any(parts) => parts.iter().all(|part| self.can_fail(part)),
            Node::Now(duty) => self.can_fail(&self.program.duties[*duty]),
            Node::Later(_) => false,
        }
    }
}
