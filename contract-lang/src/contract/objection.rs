//! Which signatures a rule's refusal has to do with.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Contract, Running};
use crate::eval::truth::CommitInState;
use crate::explain::refusal;
use crate::syntax::Atom;
use crate::syntax::predicate::Subject;
use crate::{Change, Predicate, Refusal, Signers};

/// The most absent keys that are taken from one folder.
pub const MOST_ABSENT_KEYS: usize = 256;

/// One commit before a contract, to be judged with different signers.
#[derive(Clone, Copy)]
pub struct Hearing<'a> {
    pub contract: &'a Contract,
    pub change: &'a Change,
    pub time: u64,
}

/// One rule's refusal of a commit.
pub struct Objection {
    /// The rule's place in its contract.
    pub place: usize,
    pub refusal: Refusal,
    /// Every subset of the signers that this rule accepts lacks at least one of these.
    pub against: Signers,
    /// Whether it lacks them all.
    pub is_against_each: bool,
    /// Keys that have not signed, and whose signatures the rule asks for.
    pub asks_for: BTreeSet<String>,
}

impl Hearing<'_> {
    /// The objection of each rule that refuses the commit with these `signers`.
    pub fn objections(self, signers: &Signers) -> Vec<Objection> {
        (0..self.contract.rules.len()).filter_map(|place| self.objection(place, signers)).collect()
    }

    fn commit<'s>(&'s self, signers: &'s Signers) -> CommitInState<'s> {
        CommitInState::new(&self.contract.state, self.change, signers, self.time)
    }

    fn objection(self, place: usize, signers: &Signers) -> Option<Objection> {
        let Running { rule, monitor } = &self.contract.rules[place];
        let program = rule.program();
        let commit = self.commit(signers);
        let name = monitor.judge(program, commit).err()?;
        let failure = refusal::failure(program, monitor, commit, &name);
        let why = refusal::in_words(&failure, program, monitor, commit, &name);
        let mut objection = Objection {
            place,
            refusal: Refusal { name: rule.name().to_owned(), why },
            against: Signers::new(),
            is_against_each: false,
            asks_for: BTreeSet::new(),
        };
        let mut unwelcome = Vec::new();
        // The rule can come to accept only if one of these tests changes.
        for test in failure.tests {
            let atom = &program.atoms[test.atom];
            for predicate in atom.with_conditions().filter_map(Atom::as_plain) {
                let (present, absent) = self.keys_in(predicate, &name, signers);
                // Within a tally, a signature can bring the total nearer to what is wanted or further from it.
                let is_in_tally = atom.as_plain().is_none();
                if !present.is_empty() && (is_in_tally || !test.wanted) {
                    objection.against.extend(present);
                    unwelcome.push(predicate);
                }
                let helps = || monitor.judge(program, self.commit(&(signers | &absent))).is_ok();
                if !absent.is_empty() && (if is_in_tally { helps() } else { test.wanted }) {
                    objection.asks_for.extend(absent);
                }
            }
        }
        objection.is_against_each = objection.against.len() == 1 || matches!(unwelcome[..], [Predicate::AnySigned(_)]);
        Some(objection)
    }

    /// The keys whose signatures `predicate` looks for: those among `signers`, and the others.
    fn keys_in(self, predicate: &Predicate, name: &str, signers: &Signers) -> (Signers, Signers) {
        let state = &self.contract.state;
        let path = predicate.path().map(|pattern| pattern.resolve(name)).unwrap_or_default();
        if let Predicate::PostsOwnKey(_) = predicate {
            let posted = self.change.posted(&path).and_then(Value::as_str).map(str::to_owned);
            return posted.into_iter().partition(|key| signers.contains(key));
        }
        if predicate.subject() != Subject::Signers {
            return Default::default();
        }
        let present = signers.iter().filter(|key| state.paths_of(key, &path).next().is_some());
        let absent = state.keys_under(&path).map(|(_, key)| key).filter(|key| !signers.contains(*key));
        (present.cloned().collect(), absent.take(MOST_ABSENT_KEYS).map(str::to_owned).collect())
    }
}
