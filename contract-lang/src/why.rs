//! Says in words why a rule refuses a commit.

use std::collections::BTreeSet;

use crate::english::{relation, statement};
use crate::monitor::UNSEEN;
use crate::predicate::{Step, Subject};
use crate::program::{Node, Program, Run, Test};
use crate::remainder::Remainder;
use crate::{Operand, Predicate};
use wording::{list, printable};

/// Enough to act on; a rule can have hundreds.
const MOST_FACTS: usize = 8;

/// Explains why `step` makes `remainder` false for `name`.
pub fn explain(program: &Program, remainder: &Remainder, step: Step<'_>, name: &str) -> String {
    let mut run = Run::new(program, step, name);
    let broken = remainder.clauses().find(|clause| clause.iter().all(|duty| run.after(&Node::Now(duty)).is_none()));
    let mut failed = Vec::new();
    let mut inherited = false;
    for duty in broken.unwrap_or_default().iter() {
        inherited |= !program.is_unconditional(duty);
        blame(program, &mut run, &Node::Now(duty), &mut failed);
    }
    let mut seen = BTreeSet::new();
    failed.retain(|test| seen.insert(*test));
    failed.truncate(MOST_FACTS);

    let name = if name == UNSEEN { "<any other name>" } else { name };
    // A test that wanted `false` failed on something that is so; one that wanted `true`, on something missing.
    let phrases = |wanted: bool| -> String {
        let tests = failed.iter().filter(|test| test.wanted == wanted);
        list(tests.map(|test| fact(&program.predicates[test.predicate], !wanted, step, name)), "and")
    };
    let sentence = match (phrases(false), phrases(true)) {
        (present, missing) if present.is_empty() && missing.is_empty() => {
            "this rule allows no further commit".to_owned()
        }
        (present, missing) if missing.is_empty() => format!("{present}, which this rule forbids"),
        (present, missing) if present.is_empty() => missing,
        (present, missing) => format!("{present}, but {missing}"),
    };
    if inherited { format!("{sentence} (because of an earlier commit)") } else { sentence }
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
fn fact(predicate: &Predicate, truth: bool, step: Step<'_>, name: &str) -> String {
    let path = predicate.path().map(|pattern| pattern.resolve(name)).unwrap_or_default();
    let (is, unset) = (if truth { "is" } else { "is not" }, step.state.get(&path).is_none());
    let clause = match (predicate, truth) {
        (Predicate::SignedBy(_), false) if unset => format!("there is no key at {path} to sign"),
        (Predicate::SignedBy(_), false) => format!("the signature of {path} is missing"),
        (Predicate::AllSigned(_), false) => unsigned(step, &path),
        (Predicate::Threshold(needed @ 2.., _), false) => {
            format!("it has only {} of the {needed} signatures needed from {path}", step.signed_under(&path))
        }
        (Predicate::StateExists(_), _) => statement(predicate, truth, Some(name)),
        _ if unset && predicate.subject() == Subject::State => format!("{path} is not set"),
        (Predicate::Num(comparison, _, operand), _) => {
            let right = match operand {
                Operand::Number(number) => number.to_string(),
                Operand::Path(other) => with_value(step, &other.resolve(name)),
            };
            format!("{} {is} {} {right}", with_value(step, &path), relation(*comparison))
        }
        (Predicate::InRange(_, low, high), _) => format!("{} {is} between {low} and {high}", with_value(step, &path)),
        _ => statement(predicate, truth, Some(name)),
    };
    printable(&clause).into_owned()
}

fn with_value(step: Step<'_>, path: &str) -> String {
    step.state.get(path).map_or_else(|| format!("{path} (not set)"), |value| format!("{path} ({value})"))
}

fn unsigned(step: Step<'_>, root: &str) -> String {
    let absent = step.state.keys_under(root).filter(|(_, key)| !step.signers.contains(*key));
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
