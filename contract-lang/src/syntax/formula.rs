//! The syntax tree.
//!
//! Its types are generic over the statements at the leaves. A rule's tree has [`Atom`](super::Atom)s there. The default,
//! [`Predicate`], holds only the statements of version 1.

use crate::{Predicate, Span};

/// A predicate with a sign.
#[derive(Clone, Debug)]
pub struct Literal<A = Predicate> {
    /// `+` rather than `-`.
    pub positive: bool,
    /// What it says.
    pub predicate: A,
    /// Where it was written.
    pub span: Span,
}

impl<A: Clone> Literal<A> {
    /// The same predicate with the other sign.
    pub fn negated(&self) -> Self {
        Self { positive: !self.positive, ..self.clone() }
    }
}

/// A statement about the commits to come. It prints in one canonical spelling.
#[derive(Clone, Debug)]
pub struct Formula<A = Predicate> {
    /// The outermost operator.
    pub kind: Kind<A>,
    /// Where it was written.
    pub span: Span,
}

/// The operators.
#[derive(Clone, Debug)]
pub enum Kind<A = Predicate> {
    /// `true` or `false`.
    Constant(bool),
    /// `+p` or `-p`.
    Literal(Literal<A>),
    /// `!φ`.
    Not(Box<Formula<A>>),
    /// `φ & ψ & …`.
    And(Vec<Formula<A>>),
    /// `φ | ψ | …`.
    Or(Vec<Formula<A>>),
    /// `φ -> ψ`.
    Implies(Box<Formula<A>>, Box<Formula<A>>),
    /// `[L] φ`; with an empty label, `next(φ)`.
    Box(Vec<Literal<A>>, Box<Formula<A>>),
    /// `always(φ)`.
    Always(Box<Formula<A>>),
    /// `φ until ψ`.
    Until(Box<Formula<A>>, Box<Formula<A>>),
    /// `<L> φ` or `[<L>] φ`, which no rule may hold.
    Diamond(Vec<Literal<A>>, Box<Formula<A>>),
    /// `eventually(φ)`, which no rule may hold.
    Eventually(Box<Formula<A>>),
}

impl<A> Formula<A> {
    /// The operands, left to right.
    pub fn children(&self) -> Vec<&Formula<A>> {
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
    pub fn descendants(&self) -> impl Iterator<Item = &Formula<A>> {
        let mut stack = vec![self];
        std::iter::from_fn(move || {
            let next = stack.pop()?;
            stack.extend(next.children().into_iter().rev());
            Some(next)
        })
    }

    /// Every literal, those in labels included, left to right.
    pub fn literals(&self) -> impl Iterator<Item = &Literal<A>> {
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

    /// The same formula, with what `convert` makes of each atom.
    pub(crate) fn map<B>(&self, convert: &impl Fn(&A) -> B) -> Formula<B> {
        let literal =
            |one: &Literal<A>| Literal { positive: one.positive, predicate: convert(&one.predicate), span: one.span };
        let inner = |part: &Self| Box::new(part.map(convert));
        let kind = match &self.kind {
            Kind::Constant(value) => Kind::Constant(*value),
            Kind::Literal(one) => Kind::Literal(literal(one)),
            Kind::Not(body) => Kind::Not(inner(body)),
            Kind::And(parts) => Kind::And(parts.iter().map(|part| part.map(convert)).collect()),
            Kind::Or(parts) => Kind::Or(parts.iter().map(|part| part.map(convert)).collect()),
            Kind::Implies(left, right) => Kind::Implies(inner(left), inner(right)),
            Kind::Box(label, body) => Kind::Box(label.iter().map(literal).collect(), inner(body)),
            Kind::Always(body) => Kind::Always(inner(body)),
            Kind::Until(left, right) => Kind::Until(inner(left), inner(right)),
            Kind::Diamond(label, body) => Kind::Diamond(label.iter().map(literal).collect(), inner(body)),
            Kind::Eventually(body) => Kind::Eventually(inner(body)),
        };
        Formula { kind, span: self.span }
    }
}
