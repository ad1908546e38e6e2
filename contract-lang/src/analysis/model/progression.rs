//! One rule as a circuit: what a commit leaves of it, and whether it refuses.
//!
//! What is left of a rule is a set of clauses. A clause is a set of the rule's duties, of which one must be met.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::solver::{Bit, Budget, Circuit, Exhausted, FALSE, TRUE};
use crate::eval::program::{Node, Program, Test};
use crate::eval::remainder::Duties;

/// Clauses, each with the condition under which a commit leaves it. To leave the empty clause is to be refused.
pub type Leftovers = BTreeMap<Duties, Bit>;

/// Every clause that any commits can leave of those in `start`, in order.
pub fn reachable_clauses(
    program: &Program,
    start: impl IntoIterator<Item = Duties>,
    budget: &Budget,
) -> Result<Vec<Duties>, Exhausted> {
    let mut circuit = Circuit::new(budget);
    let truths = circuit.free_bits(program.atoms.len());
    let mut found = BTreeSet::new();
    let mut waiting: Vec<Duties> = start.into_iter().collect();
    while let Some(clause) = waiting.pop() {
        if clause != Duties::default() && found.insert(clause) {
            waiting.extend(leftovers_of_clause(&mut circuit, program, clause, &truths)?.into_keys());
        }
    }
    budget.spend(1)?;
    Ok(found.into_iter().collect())
}

/// What a commit leaves of `clause`, if the rule's atoms come out as `truths` say.
pub fn leftovers_of_clause(
    circuit: &mut Circuit,
    program: &Program,
    clause: Duties,
    truths: &[Bit],
) -> Result<Leftovers, Exhausted> {
    leftovers(circuit, program, &Node::Any(clause.iter().map(Node::Now).collect()), truths)
}

/// Adds `condition` to the ways in which `clause` is left.
pub fn leave(circuit: &mut Circuit, left: &mut Leftovers, clause: Duties, condition: Bit) {
    if condition != FALSE {
        let earlier = left.entry(clause).or_insert(FALSE);
        *earlier = circuit.any([*earlier, condition]);
    }
}

fn leftovers(circuit: &mut Circuit, program: &Program, node: &Node, truths: &[Bit]) -> Result<Leftovers, Exhausted> {
    circuit.budget.spend(4)?;
    let refusal = Duties::default();
    let mut left = Leftovers::new();
    match node {
        Node::Constant(value) => leave(circuit, &mut left, refusal, Bit::Known(!value)),
        Node::Test(test) => leave(circuit, &mut left, refusal, truths[test.atom].is(!test.wanted)),
        Node::Later(duty) => leave(circuit, &mut left, Duties::one(*duty), TRUE),
        Node::Now(duty) => return leftovers(circuit, program, &program.duties[*duty], truths),
        Node::All(parts) => {
            for part in parts {
                for (clause, condition) in leftovers(circuit, program, part, truths)? {
                    leave(circuit, &mut left, clause, condition);
                }
            }
        }
        Node::Any(parts) => {
            left.insert(refusal, TRUE);
            for part in parts {
                let of_part = leftovers(circuit, program, part, truths)?;
                left = either(circuit, &left, &of_part)?;
            }
        }
    }
    Ok(left)
}

/// The disjunction of two sets of clauses: each clause of one, joined with each of the other.
fn either(circuit: &mut Circuit, one: &Leftovers, other: &Leftovers) -> Result<Leftovers, Exhausted> {
    circuit.budget.spend(6 * one.len() * other.len())?;
    let mut left = Leftovers::new();
    for (first_clause, first_condition) in one {
        for (second_clause, second_condition) in other {
            let both = circuit.all([*first_condition, *second_condition]);
            leave(circuit, &mut left, first_clause.union(*second_clause), both);
        }
    }
    Ok(left)
}

/// Whether a commit breaks `clause`, given for each test whether it fails. More failures never mend a clause.
pub fn breaks(circuit: &mut Circuit, program: &Program, clause: Duties, test_fails: &dyn Fn(Test) -> Bit) -> Bit {
    let duties: Vec<Bit> =
        clause.iter().map(|duty| fails(circuit, program, &program.duties[duty], test_fails)).collect();
    circuit.all(duties)
}

fn fails(circuit: &mut Circuit, program: &Program, node: &Node, test_fails: &dyn Fn(Test) -> Bit) -> Bit {
    match node {
        Node::Constant(value) => Bit::Known(!value),
        Node::Test(test) => test_fails(*test),
        Node::Later(_) => FALSE,
        Node::Now(duty) => fails(circuit, program, &program.duties[*duty], test_fails),
        Node::All(parts) | Node::Any(parts) => {
            let failures: Vec<Bit> = parts.iter().map(|part| fails(circuit, program, part, test_fails)).collect();
            if matches!(node, Node::All(_)) { circuit.any(failures) } else { circuit.all(failures) }
        }
    }
}
