//! Says in words why a rule refuses a commit.

use std::collections::BTreeSet;

use super::figures::Figures;
use super::statement::{relation, statement};
use crate::eval::monitor::{Monitor, UNSEEN};
use crate::eval::program::{Node, Program, Test};
use crate::eval::run::Run;
use crate::eval::truth::CommitInState;
use crate::syntax::Atom;
use crate::syntax::predicate::Subject;
use crate::{Operand, Predicate};
use wording::{list, printable};

/// The most facts in one explanation. So many are enough to act on, and a rule can have hundreds.
pub const MOST_FACTS: usize = 8;

/// What makes a commit break a rule.
pub struct Failure {
    /// The tests that fail, each once. The rule cannot accept the commit unless one of them changes.
    pub tests: Vec<Test>,
    /// Whether an earlier commit has brought the broken duty about.
    is_inherited: bool,
}

/// Finds why `commit` breaks the rule of `monitor` for `name`.
pub fn failure(program: &Program, monitor: &Monitor, commit: CommitInState<'_>, name: &str) -> Failure {
    let updates = monitor.updates(program, commit);
    let mut run = Run::new(program, CommitInState { totals: monitor.totals(program, &updates), ..commit }, name);
    // A remainder is false when every duty of one of its clauses is.
    let mut clauses = monitor.remainder(name).clauses();
    let broken = clauses.find(|clause| clause.iter().all(|duty| run.after(&Node::Now(duty)).is_none()));
    let mut failure = Failure { tests: Vec::new(), is_inherited: false };
    for duty in broken.unwrap_or_default().iter() {
        failure.is_inherited |= !program.is_unconditional(duty);
        blame(program, &mut run, &Node::Now(duty), &mut failure.tests);
    }
    let mut seen = BTreeSet::new();
    failure.tests.retain(|test| seen.insert(*test));
    failure
}

/// Explains why `commit` breaks the rule of `monitor` for `name`.
pub fn explain(program: &Program, monitor: &Monitor, commit: CommitInState<'_>, name: &str) -> String {
    in_words(&failure(program, monitor, commit, name), program, monitor, commit, name)
}

/// Does [`explain`] for a `failure` that has been found already.
pub fn in_words(
    failure: &Failure,
    program: &Program,
    monitor: &Monitor,
    commit: CommitInState<'_>,
    name: &str,
) -> String {
    let failed = &failure.tests[..failure.tests.len().min(MOST_FACTS)];
    let updates = monitor.updates(program, commit);
    let commit = CommitInState { totals: monitor.totals(program, &updates), ..commit };

    let name = shown_name(name);
    let figures = Figures { readings: commit.readings(), name };
    let clause = |test: &Test| clause(&program.atoms[test.atom], !test.wanted, commit, name);
    // A test that wanted `false` failed on something that is so; one that wanted `true`, on something missing.
    let phrases = |wanted: bool| -> String {
        let tests = failed.iter().filter(|test| test.wanted == wanted);
        list(tests.map(clause), "and")
    };
    let present = phrases(false);
    let missing = phrases(true);
    let sentence = if present.is_empty() && missing.is_empty() {
        "this rule allows no further commit".to_owned()
    } else if missing.is_empty() {
        format!("{present}, which this rule forbids")
    } else if present.is_empty() {
        missing
    } else {
        format!("{present}, but {missing}")
    };
    let cause = if failure.is_inherited { format!("{sentence} (because of an earlier commit)") } else { sentence };
    match failed.iter().find_map(|test| figures.advice(&program.atoms[test.atom], !test.wanted)) {
        Some(advice) => format!("{cause}; {advice}"),
        None => cause,
    }
}

/// What an explanation calls `name`.
pub fn shown_name(name: &str) -> &str {
    if name == UNSEEN { "<any other name>" } else { name }
}

/// The clause that says that `atom` is `truth` of this commit, with the values that make it so.
pub fn clause(atom: &Atom, truth: bool, commit: CommitInState<'_>, name: &str) -> String {
    match atom {
        Atom::Plain(predicate) => fact(predicate, truth, commit, name),
        atom => printable(&Figures { readings: commit.readings(), name }.clause(atom, truth)).into_owned(),
    }
}

/// Collects the tests that make `node` false.
fn blame(program: &Program, run: &mut Run<'_>, node: &Node, failed: &mut Vec<Test>) {
    match node {
        Node::Test(test) => failed.push(*test),
        Node::Now(duty) => blame(program, run, &program.duties[*duty], failed),
        Node::All(parts) | Node::Any(parts) => {
            for part in parts {
                if run.after(part).is_none() {
                    blame(program, run, part, failed);
                }
            }
        }
        Node::Constant(_) | Node::Later(_) => {}
    }
}

/// The clause that says that `predicate` is `truth` of this commit, with the numbers and names that make it so.
fn fact(predicate: &Predicate, truth: bool, commit: CommitInState<'_>, name: &str) -> String {
    let path = predicate.path().map(|pattern| pattern.resolve(name)).unwrap_or_default();
    let is = if truth { "is" } else { "is not" };
    let unset = !commit.state.contains(&path);
    let clause = match (predicate, truth) {
        (Predicate::SignedBy(_), false) if unset => format!("there is no key at {path} to sign"),
        (Predicate::SignedBy(_), false) => format!("the signature of {path} is missing"),
        (Predicate::AllSigned(_), false) => unsigned(commit, &path),
        (Predicate::Threshold(needed @ 2.., _), false) => {
            format!("it has only {} of the {needed} signatures needed from {path}", commit.signed_under(&path))
        }
        (Predicate::StateExists(_), _) => statement(&predicate.for_name(name).into(), truth),
        _ if unset && predicate.subject() == Subject::State => format!("{path} is not set"),
        (Predicate::Num(comparison, _, operand), _) => {
            let right = match operand {
                Operand::Number(number) => number.to_string(),
                Operand::Path(other) => with_value(commit, &other.resolve(name)),
            };
            format!("{} {is} {} {right}", with_value(commit, &path), relation(*comparison))
        }
        (Predicate::InRange(_, low, high), _) => format!("{} {is} between {low} and {high}", with_value(commit, &path)),
        _ => statement(&predicate.for_name(name).into(), truth),
    };
    printable(&clause).into_owned()
}

fn with_value(commit: CommitInState<'_>, path: &str) -> String {
    match commit.state.get(path) {
        Some(value) => format!("{path} ({value})"),
        None => format!("{path} (not set)"),
    }
}

/// Says which of the keys under `root` did not sign.
fn unsigned(commit: CommitInState<'_>, root: &str) -> String {
    let absent = commit.state.keys_under(root).filter(|(_, key)| !commit.signers.contains(*key));
    let mut names: Vec<&str> = absent.map(|(path, _)| path.stem()).take(MOST_FACTS + 1).collect();
    if let Some(last) = names.get_mut(MOST_FACTS) {
        *last = "others";
    }
    match names.len() {
        0 => format!("there is no key under {root} to sign"),
        1 => format!("all of {root} must sign and {} has not", names[0]),
        _ => format!("all of {root} must sign and {} have not", list(names, "and")),
    }
}
