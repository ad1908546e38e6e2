//! Says in words why a rule refuses a commit.

use std::collections::BTreeSet;

use crate::monitor::UNSEEN;
use crate::predicate::Step;
use crate::program::{Node, Program, Run, Test};
use crate::remainder::Remainder;
use crate::text::{count, list, printable};
use crate::{Comparison, Operand, Predicate, TextTest};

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

/// The clause that says that `predicate` is `truth` of this commit.
fn fact(predicate: &Predicate, truth: bool, step: Step<'_>, name: &str) -> String {
    let path = predicate.path().map(|pattern| pattern.resolve(name)).unwrap_or_default();
    let either = |yes: &'static str, no: &'static str| if truth { yes } else { no };
    let is = either("is", "is not");
    let held = step.state.get(&path);
    let clause = match predicate {
        Predicate::SignedBy(_) if truth => format!("{path} signed"),
        Predicate::SignedBy(_) if held.is_none() => format!("there is no key at {path} to sign"),
        Predicate::SignedBy(_) => format!("the signature of {path} is missing"),
        Predicate::AnySigned(_) => format!("{} key under {path} signed", either("a", "no")),
        Predicate::AllSigned(_) if truth => format!("every key under {path} signed"),
        Predicate::AllSigned(_) => unsigned(step, &path),
        Predicate::Threshold(needed, _) if truth => {
            format!("it has at least {} from {path}", count(*needed, "signature"))
        }
        Predicate::Threshold(1, _) => format!("it lacks the 1 signature needed from {path}"),
        Predicate::Threshold(needed, _) => {
            format!("it has only {} of the {needed} signatures needed from {path}", step.signed_under(&path))
        }
        Predicate::Modifies(_) => format!("it {} {path}", either("modifies", "does not modify")),
        Predicate::PostsUnder(_) => format!("it {} under {path}", either("posts", "posts nothing")),
        Predicate::Sets(_, text) => format!("it {} {path} to \"{text}\"", either("sets", "does not set")),
        Predicate::PostsOwnKey(_) => format!("it {} a signer's own key at {path}", either("posts", "does not post")),
        Predicate::StateExists(_) => format!("{path} {}", either("already exists", "does not exist")),
        Predicate::Post => format!("it posts {}", either("a value", "nothing")),
        Predicate::Delete => format!("it deletes {}", either("a value", "nothing")),
        Predicate::Rule => format!("it adds {} rule", either("a", "no")),
        Predicate::Action(action) => format!("it {} the action {action}", either("has", "lacks")),
        _ if held.is_none() => format!("{path} is not set"),
        Predicate::HasProperty(_, member) => format!("{path} {} the member \"{member}\"", either("has", "lacks")),
        Predicate::Text(test, _, text) => {
            let verb = match test {
                TextTest::Eq => is,
                TextTest::Contains => either("contains", "does not contain"),
                TextTest::StartsWith => either("starts with", "does not start with"),
                TextTest::EndsWith => either("ends with", "does not end with"),
            };
            format!("{path} {verb} \"{text}\"")
        }
        Predicate::Num(comparison, _, operand) => {
            let right = match operand {
                Operand::Number(number) => number.to_string(),
                Operand::Path(other) => with_value(step, &other.resolve(name)),
            };
            format!("{} {is} {} {right}", with_value(step, &path), relation(*comparison))
        }
        Predicate::InRange(_, low, high) => format!("{} {is} between {low} and {high}", with_value(step, &path)),
        Predicate::Bool(wanted, _) => format!("{path} is {}", *wanted == truth),
    };
    printable(&clause).into_owned()
}

pub fn relation(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Eq => "equal to",
        Comparison::Gt => "above",
        Comparison::Gte => "at least",
        Comparison::Lt => "below",
        Comparison::Lte => "at most",
    }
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
