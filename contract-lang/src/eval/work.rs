//! How much work a verdict takes at most, for callers that run commits within a budget. No verdict depends on this.
//!
//! The unit is the step of the analysis's budget. Whatever takes memory counts too.

use crate::eval::program::{Node, Program};
use crate::eval::remainder::{Duties, Duty, Remainder};

/// The steps for keeping one clause of a remainder.
const STEPS_PER_CLAUSE: usize = 4;
/// So many comparisons of two clauses make one step.
const COMPARISONS_PER_STEP: usize = 16;

/// The sizes of one rule on which its work depends.
pub struct Workload {
    /// The steps for looking at each part of the rule once.
    size: usize,
    /// For each duty, the most clauses that one commit can leave of it.
    clauses: Vec<usize>,
}

impl Workload {
    pub fn of(program: &Program) -> Self {
        let mut clauses = Vec::with_capacity(program.duties.len());
        // A duty is numbered after those that it has inside it.
        for duty in &program.duties {
            clauses.push(most_clauses(duty, &clauses));
        }
        Self { size: 10 + 2 * (program.tests().count() + program.duties.len()), clauses }
    }

    /// The steps for advancing `remainder` over one commit, for one name.
    pub fn to_advance(&self, remainder: &Remainder) -> usize {
        // Advancing a choice gives a clause for each way to pick one clause from each of its duties.
        let of_duty = |duty: Duty| self.clauses[duty].max(1);
        let of_clause = |clause: Duties| clause.iter().map(of_duty).fold(1, usize::saturating_mul);
        let clauses = remainder.clauses().map(of_clause).fold(0, usize::saturating_add);
        let per_clause = STEPS_PER_CLAUSE + clauses / COMPARISONS_PER_STEP;
        self.size.saturating_add(clauses.saturating_mul(per_clause))
    }
}

/// The most clauses that one commit can leave of `node`. `of_duties` has the answer for each duty inside it.
fn most_clauses(node: &Node, of_duties: &[usize]) -> usize {
    match node {
        Node::Constant(_) | Node::Test(_) => 0,
        Node::Later(_) => 1,
        Node::Now(duty) => of_duties[*duty],
        Node::All(parts) => parts.iter().map(|part| most_clauses(part, of_duties)).fold(0, usize::saturating_add),
        Node::Any(parts) => {
            let counts = parts.iter().map(|part| most_clauses(part, of_duties)).filter(|count| *count > 0);
            counts.reduce(usize::saturating_mul).unwrap_or(0)
        }
    }
}
