//! Runs a program over one commit.

use super::program::{Node, Program, Test};
use super::remainder::{Duties, Remainder};
use super::truth::CommitInState;

/// One program against one commit and one name. Each atom and duty is worked out once at most.
pub struct Run<'a> {
    program: &'a Program,
    commit: CommitInState<'a>,
    name: &'a str,
    /// The truth of each atom, once it has been worked out.
    truths: Vec<Option<bool>>,
    /// What [`Self::after`] gave for each duty, once it has been worked out.
    outcomes: Vec<Option<Option<Remainder>>>,
}

impl<'a> Run<'a> {
    pub fn new(program: &'a Program, commit: CommitInState<'a>, name: &'a str) -> Self {
        Self {
            program,
            commit,
            name,
            truths: vec![None; program.atoms.len()],
            outcomes: vec![None; program.duties.len()],
        }
    }

    /// What is left of `remainder` after the commit, or `None` if the commit breaks it.
    pub fn advance(&mut self, remainder: &Remainder) -> Option<Remainder> {
        Remainder::all(remainder.clauses().map(|clause| self.after_clause(clause)))
    }

    /// What is left of the demand that one of the duties in `clause` be met.
    fn after_clause(&mut self, clause: Duties) -> Option<Remainder> {
        Remainder::any(clause.iter().map(|duty| self.after(&Node::Now(duty))))
    }

    /// What is left of `node` after the commit, or `None` if the commit breaks it.
    pub fn after(&mut self, node: &Node) -> Option<Remainder> {
        let program = self.program;
        match node {
            Node::Constant(value) => settled(*value),
            Node::Test(Test { atom, wanted }) => {
                let truth =
                    self.truths[*atom].get_or_insert_with(|| program.atoms[*atom].holds(self.commit, self.name));
                settled(truth == wanted)
            }
            Node::All(parts) => Remainder::all(parts.iter().map(|part| self.after(part))),
            Node::Any(parts) => Remainder::any(parts.iter().map(|part| self.after(part))),
            Node::Later(duty) => Some(Remainder::duty(*duty)),
            Node::Now(duty) => {
                if let Some(known) = &self.outcomes[*duty] {
                    return known.clone();
                }
                let outcome = self.after(&program.duties[*duty]);
                self.outcomes[*duty] = Some(outcome.clone());
                outcome
            }
        }
    }
}

/// What is left of a demand that this commit alone decides: nothing if it is met, and `None` if it is broken.
fn settled(is_met: bool) -> Option<Remainder> {
    if is_met { Some(Remainder::default()) } else { None }
}
