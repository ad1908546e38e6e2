//! The canonical spelling of a formula: one line, with only the brackets that it needs.

use std::fmt::{self, Display, Formatter};

use super::{Formula, Kind, Literal};

/// How tightly an operator binds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    Implies,
    Until,
    Or,
    And,
    Prefix,
}

impl<A: Display> Display for Literal<A> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.positive { '+' } else { '-' }, self.predicate)
    }
}

impl<A: Display> Display for Formula<A> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let label = |label: &[Literal<A>]| label.iter().map(Literal::to_string).collect::<Vec<_>>().join(" ");
        let chain = |parts: &[Formula<A>], least, operator| {
            parts.iter().map(|part| operand(part, least)).collect::<Vec<_>>().join(operator)
        };
        match &self.kind {
            Kind::Constant(value) => value.fmt(f),
            Kind::Literal(literal) => literal.fmt(f),
            Kind::Not(body) => write!(f, "!{}", operand(body, Binding::Prefix)),
            Kind::And(parts) => f.write_str(&chain(parts, Binding::Prefix, " & ")),
            Kind::Or(parts) => f.write_str(&chain(parts, Binding::And, " | ")),
            Kind::Implies(left, right) => write!(f, "{} -> {right}", operand(left, Binding::Until)),
            Kind::Box(literals, body) if literals.is_empty() => write!(f, "next({body})"),
            Kind::Box(literals, body) => write!(f, "[{}] {}", label(literals), operand(body, Binding::Prefix)),
            Kind::Always(body) => write!(f, "always({body})"),
            // Reading drops one `always` from the left side, so one that is to stay is written twice.
            Kind::Until(left, right) if matches!(left.kind, Kind::Always(_)) => {
                write!(f, "always({left}) until {}", operand(right, Binding::Until))
            }
            Kind::Until(left, right) => {
                write!(f, "{} until {}", operand(left, Binding::Or), operand(right, Binding::Until))
            }
            Kind::Diamond(literals, body) => write!(f, "<{}> {}", label(literals), operand(body, Binding::Prefix)),
            Kind::Eventually(body) => write!(f, "eventually({body})"),
        }
    }
}

/// `formula` as an operand: in brackets, if it binds less tightly than `least`.
fn operand<A: Display>(formula: &Formula<A>, least: Binding) -> String {
    let binding = match formula.kind {
        Kind::Implies(..) => Binding::Implies,
        Kind::Until(..) => Binding::Until,
        Kind::Or(_) => Binding::Or,
        Kind::And(_) => Binding::And,
        _ => Binding::Prefix,
    };
    if binding < least { format!("({formula})") } else { formula.to_string() }
}
