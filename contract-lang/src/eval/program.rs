//! A formula, compiled so that it can be run over one commit at a time.
//!
//! Negations are pushed down to the predicates, and constants are folded. Each part that can be left over for later
//! commits gets a number, and is called a *duty*: the body of a box, an `always`, an `until`, or the whole rule.

use crate::eval::choices::most_choices;
use crate::eval::naming::Naming;
pub use crate::eval::node::{Node, Test};
use crate::eval::remainder::Duty;
use crate::eval::totals::RuleTally;
use crate::syntax::{Atom, Formula, Kind, Literal};

/// A compiled rule.
#[derive(Debug)]
pub struct Program {
    /// Each different atom of the rule. A [`Test`] refers to one by its index.
    pub atoms: Vec<Atom>,
    /// Each different tally of the rule.
    pub tallies: Vec<RuleTally>,
    /// How the rule uses its variable.
    pub naming: Naming,
    /// What each duty demands, by its number.
    pub duties: Vec<Node>,
    /// The duty that the rule is when it is added.
    pub start: Duty,
    /// The most choices that a remainder of the rule can have.
    pub most_choices: usize,
}

impl Program {
    /// Compiles a formula that has passed validation.
    pub fn new(formula: &Formula<Atom>) -> Self {
        let mut program = Self {
            atoms: Vec::new(),
            tallies: tallies_of(formula),
            naming: Naming::default(),
            duties: Vec::new(),
            start: 0,
            most_choices: 0,
        };
        let root = program.node(formula, true);
        program.start = program.duty(root);
        program.naming = Naming::of(&program.atoms, &program.tallies);
        program.most_choices = most_choices(&program.duties);
        program
    }

    /// Compiles the demand that `formula` be `wanted`. Validation lets only formulas about one commit be negated.
    fn node(&mut self, formula: &Formula<Atom>, wanted: bool) -> Node {
        match &formula.kind {
            Kind::Constant(value) => Node::Constant(*value == wanted),
            Kind::Literal(literal) => self.test(literal, wanted),
            Kind::Not(body) => self.node(body, !wanted),
            Kind::And(parts) => join(wanted, parts.iter().map(|part| self.node(part, wanted)).collect()),
            Kind::Or(parts) => join(!wanted, parts.iter().map(|part| self.node(part, wanted)).collect()),
            Kind::Implies(left, right) => join(!wanted, vec![self.node(left, !wanted), self.node(right, wanted)]),
            Kind::Box(label, body) => {
                // A box is met if the commit does not match its label, or else if its body holds afterwards.
                let mut escapes: Vec<Node> = label.iter().map(|literal| self.test(literal, false)).collect();
                let afterwards = match self.node(body, true) {
                    constant @ Node::Constant(_) => constant,
                    body => Node::Later(self.duty(body)),
                };
                escapes.push(afterwards);
                // `join` would fold `next(false)` to `false`, but it is only broken once a commit has come.
                Node::Any(escapes)
            }
            Kind::Always(body) => {
                let body = self.node(body, true);
                // The duty that is added next is this `always` itself, which so renews itself at every commit.
                let again = Node::Later(self.duties.len());
                Node::Now(self.duty(Node::All(vec![body, again])))
            }
            Kind::Until(left, right) => {
                let left = self.node(left, true);
                let right = self.node(right, true);
                // As for `always`, the duty refers to itself by the number that it is about to get.
                let again = Node::Later(self.duties.len());
                Node::Now(self.duty(Node::Any(vec![right, Node::All(vec![left, again])])))
            }
            // Validation refuses these two, so they never get here.
            Kind::Diamond(..) | Kind::Eventually(_) => Node::Constant(false),
        }
    }

    fn test(&mut self, literal: &Literal<Atom>, wanted: bool) -> Node {
        let atom = match self.atoms.iter().position(|known| *known == literal.predicate) {
            Some(index) => index,
            None => {
                self.atoms.push(literal.predicate.clone());
                self.atoms.len() - 1
            }
        };
        Node::Test(Test { atom, wanted: literal.positive == wanted })
    }

    /// Makes a duty of `node`, unless it is one already, and returns its number.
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
    #[cfg(feature = "analysis")]
    pub fn signing_can_hurt(&self) -> bool {
        use crate::Predicate;
        use crate::syntax::predicate::Subject;

        let sees_signers = |atom: &Atom| {
            atom.as_plain()
                .is_some_and(|one| one.subject() == Subject::Signers || matches!(one, Predicate::PostsOwnKey(_)))
        };
        // A signature in a tally's label can move the total either way.
        let mut conditions = self.tallies.iter().flat_map(|one| &one.tally.label);
        conditions.any(|condition| sees_signers(&condition.atom))
            || self.tests().any(|test| !test.wanted && sees_signers(&self.atoms[test.atom]))
    }
}

/// Each different tally of `formula`, in the order of its text.
fn tallies_of(formula: &Formula<Atom>) -> Vec<RuleTally> {
    let mut tallies: Vec<RuleTally> = Vec::new();
    for tally in formula.literals().flat_map(|literal| literal.predicate.tallies()) {
        match tallies.iter_mut().find(|known| known.tally == *tally) {
            Some(known) => known.places += 1,
            None => tallies.push(RuleTally { tally: tally.clone(), is_per_name: tally.has_variable(), places: 1 }),
        }
    }
    tallies
}

/// The conjunction of `parts`, or else their disjunction. Constants among them are folded away.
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
