//! The syntax tree.

use crate::{Predicate, Span};

/// A predicate with a sign.
#[derive(Clone, Debug)]
pub struct Literal {
    /// `+` rather than `-`.
    pub positive: bool,
    /// What it says.
    pub predicate: Predicate,
    /// Where it was written.
    pub span: Span,
}

impl Literal {
    /// The same predicate with the other sign.
    pub fn negated(&self) -> Self {
        Self { positive: !self.positive, ..self.clone() }
    }
}

/// A statement about the commits to come. It prints in one canonical spelling.
#[derive(Clone, Debug)]
pub struct Formula {
    /// The outermost operator.
    pub kind: Kind,
    /// Where it was written.
    pub span: Span,
}

/// The operators.
#[derive(Clone, Debug)]
pub enum Kind {
    /// `true` or `false`.
    Constant(bool),
    /// `+p` or `-p`.
    Literal(Literal),
    /// `!φ`.
    Not(Box<Formula>),
    /// `φ & ψ & …`.
    And(Vec<Formula>),
    /// `φ | ψ | …`.
    Or(Vec<Formula>),
    /// `φ -> ψ`.
    Implies(Box<Formula>, Box<Formula>),
    /// `[L] φ`; with an empty label, `next(φ)`.
    Box(Vec<Literal>, Box<Formula>),
    /// `always(φ)`.
    Always(Box<Formula>),
    /// `φ until ψ`.
    Until(Box<Formula>, Box<Formula>),
    /// `<L> φ` or `[<L>] φ`, which no rule may hold.
    Diamond(Vec<Literal>, Box<Formula>),
    /// `eventually(φ)`, which no rule may hold.
    Eventually(Box<Formula>),
}

impl Formula {
    /// The operands, left to right.
    pub fn children(&self) -> Vec<&Formula> {
        match &self.kind {
            Kind::Constant(_) | Kind::Literal(_) => Vec::new(),
            Kind::And(parts) | Kind::Or(parts) => parts.iter().collect(),
            Kind::Implies(left, right) | Kind::Until(left, right) => vec![left, right],
            Kind::Not(body)
            | Kind::Box(_, body)
            | Kind::Always(body)
            | Kind::Diamond(_, body)
            | Kind::Eventually(body) => {
                vec![body]
            }
        }
    }

    /// This formula and all inside it, outermost first.
    pub fn descendants(&self) -> impl Iterator<Item = &Formula> {
        let mut stack = vec![self];
        std::iter::from_fn(move || {
            let next = stack.pop()?;
            stack.extend(next.children().into_iter().rev());
            Some(next)
        })
    }

    /// Every literal, those in labels included, left to right.
    pub fn literals(&self) -> impl Iterator<Item = &Literal> {
        self.descendants().flat_map(|formula| match &formula.kind {
            Kind::Literal(literal) => std::slice::from_ref(literal),
            Kind::Box(label, _) | Kind::Diamond(label, _) => label,
            _ => &[],
        })
    }

    /// Whether the outermost operator looks past the next commit.
    pub fn is_temporal(&self) -> bool {
        matches!(self.kind, Kind::Box(..) | Kind::Always(_) | Kind::Until(..) | Kind::Diamond(..) | Kind::Eventually(_))
    }
}
