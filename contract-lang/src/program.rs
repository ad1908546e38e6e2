//! A formula compiled for progression: negations pushed to the predicates, constants folded, duties numbered.

use crate::Predicate;
use crate::predicate::{Step, Subject};
use crate::remainder::{Duty, Remainder};
use crate::syntax::{Formula, Kind, Literal};

/// A predicate of the program, by index, and the truth value wanted of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Test {
    pub predicate: usize,
    pub wanted: bool,
}

/// What the next commit must satisfy.
#[derive(Clone, Debug)]
pub enum Node {
    Constant(bool),
    Test(Test),
    All(Vec<Node>),
    Any(Vec<Node>),
    /// Nothing now; the duty from the commit after.
    Later(Duty),
    /// The duty, from this commit on.
    Now(Duty),
}

#[derive(Debug)]
pub struct Program {
    pub predicates: Vec<Predicate>,
    pub duties: Vec<Node>,
    /// The duty that the rule is when it is added.
    pub start: Duty,
}

impl Program {
    /// Compiles a formula that has passed validation.
    pub fn new(formula: &Formula) -> Self {
        let mut program = Self { predicates: Vec::new(), duties: Vec::new(), start: 0 };
        let root = program.node(formula, true);
        program.start = program.duty(root);
        program
    }

    fn node(&mut self, formula: &Formula, wanted: bool) -> Node {
        match &formula.kind {
            Kind::Constant(value) => Node::Constant(*value == wanted),
            Kind::Literal(literal) => self.test(literal, wanted),
            Kind::Not(body) => self.node(body, !wanted),
            Kind::And(parts) => join(wanted, parts.iter().map(|part| self.node(part, wanted)).collect()),
            Kind::Or(parts) => join(!wanted, parts.iter().map(|part| self.node(part, wanted)).collect()),
            Kind::Implies(left, right) => join(!wanted, vec![self.node(left, !wanted), self.node(right, wanted)]),
            Kind::Box(label, body) => {
                let mut escapes: Vec<Node> = label.iter().map(|literal| self.test(literal, false)).collect();
                escapes.push(match self.node(body, true) {
                    constant @ Node::Constant(_) => constant,
                    body => Node::Later(self.duty(body)),
                });
                // Not joined: `next(false)` is not `false` until a commit has come.
                Node::Any(escapes)
            }
            Kind::Always(body) => {
                let body = self.node(body, true);
                let again = Node::Later(self.duties.len());
                Node::Now(self.duty(Node::All(vec![body, again])))
            }
            Kind::Until(left, right) => {
                let (left, right) = (self.node(left, true), self.node(right, true));
                let again = Node::Later(self.duties.len());
                Node::Now(self.duty(Node::Any(vec![right, Node::All(vec![left, again])])))
            }
            Kind::Diamond(..) | Kind::Eventually(_) => Node::Constant(false),
        }
    }

    fn test(&mut self, literal: &Literal, wanted: bool) -> Node {
        let predicate = self.predicates.iter().position(|known| *known == literal.predicate).unwrap_or_else(|| {
            self.predicates.push(literal.predicate.clone());
            self.predicates.len() - 1
        });
        Node::Test(Test { predicate, wanted: literal.positive == wanted })
    }

    fn duty(&mut self, node: Node) -> Duty {
        if let Node::Now(duty) = node {
            return duty;
        }
        self.duties.push(node);
        self.duties.len() - 1
    }

    /// Whether `duty` binds from the start, rather than because some commit brought it on.
    pub fn is_unconditional(&self, duty: Duty) -> bool {
        fn reaches(program: &Program, node: &Node, wanted: Duty) -> bool {
            match node {
                Node::Now(duty) => *duty == wanted || reaches(program, &program.duties[*duty], wanted),
                Node::All(parts) => parts.iter().any(|part| reaches(program, part, wanted)),
                _ => false,
            }
        }
        reaches(self, &Node::Now(self.start), duty)
    }

    /// Every test in the program. One that stands twice comes twice.
    pub fn tests(&self) -> impl Iterator<Item = Test> {
        let mut waiting: Vec<&Node> = self.duties.iter().collect();
        std::iter::from_fn(move || {
            loop {
                match waiting.pop()? {
                    Node::Test(test) => return Some(*test),
                    Node::All(parts) | Node::Any(parts) => waiting.extend(parts),
                    Node::Constant(_) | Node::Later(_) | Node::Now(_) => {}
                }
            }
        })
    }

    /// Whether one more signature can count against a commit.
    pub fn signing_can_hurt(&self) -> bool {
        let sees_signers =
            |one: &Predicate| one.subject() == Subject::Signers || matches!(one, Predicate::PostsOwnKey(_));
        self.tests().any(|test| !test.wanted && sees_signers(&self.predicates[test.predicate]))
    }

    /// What is left of `remainder` after `step`, with `name` for the variable. `None` is `false`.
    pub fn advance(&self, remainder: &Remainder, step: Step<'_>, name: &str) -> Option<Remainder> {
        let mut run = Run::new(self, step, name);
        Remainder::all(
            remainder.clauses().map(|clause| Remainder::any(clause.iter().map(|duty| run.after(&Node::Now(duty))))),
        )
    }
}

/// A conjunction or a disjunction, without constants.
fn join(conjunction: bool, mut parts: Vec<Node>) -> Node {
    if parts.iter().any(|part| matches!(part, Node::Constant(value) if *value != conjunction)) {
        return Node::Constant(!conjunction);
    }
    parts.retain(|part| !matches!(part, Node::Constant(_)));
    match parts.len() {
        0 => Node::Constant(conjunction),
        1 => parts.remove(0),
        _ if conjunction => Node::All(parts),
        _ => Node::Any(parts),
    }
}

/// One program against one commit and one name. Each predicate and duty is worked out once at most.
pub struct Run<'a> {
    program: &'a Program,
    step: Step<'a>,
    name: &'a str,
    truths: Vec<Option<bool>>,
    outcomes: Vec<Option<Option<Remainder>>>,
}

impl<'a> Run<'a> {
    pub fn new(program: &'a Program, step: Step<'a>, name: &'a str) -> Self {
        Self {
            program,
            step,
            name,
            truths: vec![None; program.predicates.len()],
            outcomes: vec![None; program.duties.len()],
        }
    }

    /// What is left of `node` after the commit.
    pub fn after(&mut self, node: &Node) -> Option<Remainder> {
        let program = self.program;
        match node {
            Node::Constant(value) => value.then(Remainder::default),
            Node::Test(Test { predicate, wanted }) => {
                let truth = self.truths[*predicate]
                    .get_or_insert_with(|| program.predicates[*predicate].holds(self.step, self.name));
                (truth == wanted).then(Remainder::default)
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
