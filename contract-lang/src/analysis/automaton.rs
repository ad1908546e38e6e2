//! A rule's progression as a circuit. What is left of the rule is a set of clauses over its duties, one bit for each.

use std::collections::BTreeMap;

use super::circuit::{Bit, Budget, Circuit, Exhausted, FALSE, TRUE};
use crate::program::{Node, Program};
use crate::remainder::Duties;

/// Clauses, each with the condition under which a commit leaves it. The empty clause is a refusal.
pub type Left = BTreeMap<Duties, Bit>;

/// Every clause that can come from those in `start`.
pub fn clauses(
    program: &Program,
    start: impl Iterator<Item = Duties>,
    budget: &Budget,
) -> Result<Vec<Duties>, Exhausted> {
    let mut circuit = Circuit::new(budget);
    let truths: Vec<Bit> = program.predicates.iter().map(|_| circuit.free()).collect();
    let (mut found, mut waiting) = (std::collections::BTreeSet::new(), start.collect::<Vec<_>>());
    while let Some(clause) = waiting.pop() {
        if clause != Duties::default() && found.insert(clause) {
            waiting.extend(after_clause(&mut circuit, program, clause, &truths)?.into_keys());
        }
    }
    Ok(found.into_iter().collect())
}

/// What a commit of which the predicates are `truths` leaves of `clause`.
pub fn after_clause(
    circuit: &mut Circuit,
    program: &Program,
    clause: Duties,
    truths: &[Bit],
) -> Result<Left, Exhausted> {
    after(circuit, program, &Node::Any(clause.iter().map(Node::Now).collect()), truths)
}

pub fn impose(circuit: &mut Circuit, left: &mut Left, clause: Duties, condition: Bit) {
    if condition != FALSE {
        let earlier = left.entry(clause).or_insert(FALSE);
        *earlier = circuit.any([*earlier, condition]);
    }
}

fn after(circuit: &mut Circuit, program: &Program, node: &Node, truths: &[Bit]) -> Result<Left, Exhausted> {
    let mut left = Left::new();
    match node {
        Node::Constant(value) => impose(circuit, &mut left, Duties::default(), Bit::Known(!value)),
        Node::Test(test) => impose(circuit, &mut left, Duties::default(), truths[test.predicate].is(!test.wanted)),
        Node::Later(duty) => impose(circuit, &mut left, Duties::one(*duty), TRUE),
        Node::Now(duty) => return after(circuit, program, &program.duties[*duty], truths),
        Node::All(parts) => {
            for part in parts {
                for (clause, condition) in after(circuit, program, part, truths)? {
                    impose(circuit, &mut left, clause, condition);
                }
            }
        }
        Node::Any(parts) => {
            left.insert(Duties::default(), TRUE);
            for part in parts {
                let (so_far, next) = (std::mem::take(&mut left), after(circuit, program, part, truths)?);
                circuit.budget.spend(so_far.len() * next.len());
                circuit.budget.check()?;
                for ((one, first), (other, second)) in
                    so_far.iter().flat_map(|one| next.iter().map(move |other| (one, other)))
                {
                    let both = circuit.all([*first, *second]);
                    impose(circuit, &mut left, one.union(*other), both);
                }
            }
        }
    }
    Ok(left)
}
