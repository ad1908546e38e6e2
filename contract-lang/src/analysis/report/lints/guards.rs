//! A rule as a list of labels, however it is spelled. `[+A -B] false`, `A -> B` and `-A | B` are one guard.

use crate::Predicate;
use crate::analysis::goal::Deed;
use crate::program::{Node, Program, Test};

/// The most guards that are read from one rule.
const MOST_GUARDS: usize = 256;

/// Something that a rule does when one commit meets all of some literals.
#[derive(Clone)]
pub(super) struct Guard<'a> {
    /// Each predicate, with the truth value that brings the guard into play.
    pub label: Vec<(&'a Predicate, bool)>,
    /// Whether the commit is then refused, from the rule's start on. If not, it may depend on other commits.
    pub refuses_at_once: bool,
}

impl Guard<'_> {
    /// The deed that meets the label, but with `literal` in the place of the one about `predicate`.
    pub fn with_other(&self, predicate: &Predicate, literal: (Predicate, bool)) -> Deed {
        let others = self.label.iter().filter(|(other, _)| *other != predicate);
        let literals = others.map(|(other, truth)| ((*other).clone(), *truth)).chain([literal]).collect();
        Deed { literals, changes_keys: false }
    }
}

pub(super) fn guards(program: &Program) -> Vec<Guard<'_>> {
    let mut guards = Vec::new();
    for (duty, node) in program.duties.iter().enumerate() {
        collect(
            program,
            node,
            Guard { label: Vec::new(), refuses_at_once: program.is_unconditional(duty) },
            &mut guards,
        );
    }
    guards
}

/// Adds the guards of `node`, which matters only if the label of `outer` is met.
fn collect<'a>(program: &'a Program, node: &'a Node, mut outer: Guard<'a>, guards: &mut Vec<Guard<'a>>) {
    if guards.len() == MOST_GUARDS {
        return;
    }
    let failure_of = |test: &Test| (&program.predicates[test.predicate], !test.wanted);
    match node {
        Node::Constant(true) => {}
        Node::Constant(false) => guards.push(outer),
        Node::Later(_) | Node::Now(_) => guards.push(Guard { refuses_at_once: false, ..outer }),
        Node::Test(test) => {
            outer.label.push(failure_of(test));
            guards.push(outer);
        }
        Node::All(parts) => parts.iter().for_each(|part| collect(program, part, outer.clone(), guards)),
        Node::Any(parts) => {
            let mut waiting: Vec<&Node> = parts.iter().rev().collect();
            let mut inner = Vec::new();
            while let Some(part) = waiting.pop() {
                match part {
                    Node::Test(test) => outer.label.push(failure_of(test)),
                    Node::Any(parts) => waiting.extend(parts.iter().rev()),
                    Node::Constant(false) => {}
                    other => inner.push(other),
                }
            }
            outer.refuses_at_once &= inner.len() <= 1;
            for part in &inner {
                collect(program, part, outer.clone(), guards);
            }
            if inner.is_empty() {
                guards.push(outer);
            }
        }
    }
}
