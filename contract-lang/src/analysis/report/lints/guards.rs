//! A rule as a list of labels, however it is spelled. `[+A -B] false`, `A -> B` and `-A | B` are one guard.

use crate::analysis::goal::Deed;
use crate::eval::program::{Node, Program};
use crate::syntax::Atom;
use crate::{Predicate, Rule, Span};

/// The most guards that are read from one rule.
const MOST_GUARDS: usize = 256;

/// Something that a rule does when one commit meets all of some literals.
#[derive(Clone)]
pub(super) struct Guard<'a> {
    /// Each atom, with the truth value that brings the guard into play.
    pub label: Vec<(&'a Atom, bool)>,
    /// Whether the commit is then refused. If not, it binds later commits.
    pub refuses: bool,
    /// Whether the guard is in force from the rule's start on. If not, some commit has to bring it in.
    pub is_unconditional: bool,
}

impl Guard<'_> {
    /// The label without the literal about `atom`, and without what it says of tallies.
    pub fn without(&self, atom: &Atom) -> Vec<(Atom, bool)> {
        let others = self.label.iter().filter(|(other, _)| *other != atom && other.tallies().next().is_none());
        others.map(|(other, truth)| ((*other).clone(), *truth)).collect()
    }

    /// The deed that meets [`Self::without`], and `literal` too.
    pub fn with_other(&self, atom: &Atom, literal: (Atom, bool)) -> Deed {
        Deed { literals: [self.without(atom), vec![literal]].concat(), ..Deed::default() }
    }

    /// The named actions that a commit must have to meet the label.
    pub fn actions(&self) -> impl Iterator<Item = &str> {
        self.label.iter().filter_map(|literal| match literal {
            (Atom::Plain(Predicate::Action(name)), true) => Some(name.as_str()),
            _ => None,
        })
    }
}

/// Each atom of `rule`, with where it stands. One in the label of a tally stands where the tally's own atom does.
pub(super) fn atoms_with_spans(rule: &Rule) -> impl Iterator<Item = (&Atom, Span)> {
    rule.tree().literals().flat_map(|literal| literal.predicate.with_conditions().map(|atom| (atom, literal.span)))
}

/// Where `atom` first stands in `rule`.
pub(super) fn span_of(rule: &Rule, atom: &Atom) -> Span {
    atoms_with_spans(rule).find(|(other, _)| *other == atom).map_or(rule.tree().span, |(_, span)| span)
}

pub(super) fn guards(program: &Program) -> Vec<Guard<'_>> {
    let mut guards = Vec::new();
    for (duty, node) in program.duties.iter().enumerate() {
        let empty = Guard { label: Vec::new(), refuses: true, is_unconditional: program.is_unconditional(duty) };
        guards.extend(extended(program, node, vec![empty]));
        guards.truncate(MOST_GUARDS);
    }
    guards
}

/// Each of `guards`, extended by each way in which a commit can fail to meet `node` outright.
fn extended<'a>(program: &'a Program, node: &'a Node, mut guards: Vec<Guard<'a>>) -> Vec<Guard<'a>> {
    match node {
        Node::Constant(true) => guards.clear(),
        Node::Constant(false) => {}
        Node::Later(_) | Node::Now(_) => guards.iter_mut().for_each(|guard| guard.refuses = false),
        Node::Test(test) => {
            for guard in &mut guards {
                guard.label.push((&program.atoms[test.atom], !test.wanted));
            }
        }
        Node::All(parts) => {
            let of_parts = parts.iter().flat_map(|part| extended(program, part, guards.clone()));
            return of_parts.take(MOST_GUARDS).collect();
        }
        Node::Any(parts) => return parts.iter().fold(guards, |guards, part| extended(program, part, guards)),
    }
    guards
}
