//! What a formula must be, beyond well formed, to be a rule.

use super::{Atom, Formula, Kind, Literal};
use crate::{Diagnostic, Span, limits};
use wording::printable;

/// Checks that commits can break `formula`, that it has one variable at most, and that it is within the limits.
pub fn validate(formula: &Formula<Atom>) -> Result<(), Diagnostic> {
    enforceable(formula)?;
    negations(formula)?;
    one_variable(formula)?;
    tallies(formula)?;
    let limit = |message: String| {
        Err(Diagnostic::error("limit", formula.span, message).with_help("split it into several rules"))
    };
    let temporal = temporal_operators(formula);
    if temporal > limits::TEMPORAL_OPERATORS {
        return limit(format!(
            "the rule has {temporal} boxes, `next`, `always` and `until`; the most is {}",
            limits::TEMPORAL_OPERATORS
        ));
    }
    let branching = branching_operators(formula);
    if branching > limits::BRANCHING_OPERATORS {
        return limit(format!(
            "the rule has {branching} boxes, `next`, `always` and `until` beneath a `|`, `->` or `until`; the most is {}",
            limits::BRANCHING_OPERATORS
        ));
    }
    Ok(())
}

fn temporal_operators(formula: &Formula<Atom>) -> usize {
    formula.descendants().filter(|part| part.is_temporal()).count()
}

/// The number of temporal operators that lie beneath a `|`, `->` or `until`.
fn branching_operators(formula: &Formula<Atom>) -> usize {
    let branches = matches!(formula.kind, Kind::Or(_) | Kind::Implies(..) | Kind::Until(..));
    let children = formula.children().into_iter();
    if branches { children.map(temporal_operators).sum() } else { children.map(branching_operators).sum() }
}

/// The error for an operator that no commit can break.
pub fn unenforceable(what: &str, span: Span) -> Diagnostic {
    let message = format!("{what} speaks of what could happen, so no commit can break it and it would guard nothing");
    Diagnostic::error("unenforceable", span, message)
}

fn enforceable(formula: &Formula<Atom>) -> Result<(), Diagnostic> {
    for part in formula.descendants() {
        match part.kind {
            Kind::Eventually(_) => {
                let help = "say what must wait for it instead, like `-RELEASE until +DELIVER`";
                return Err(unenforceable("`eventually`", part.span).with_help(help));
            }
            Kind::Diamond(..) => {
                let repaired = without_diamonds(formula);
                let has_diamond = repaired.descendants().any(|part| matches!(part.kind, Kind::Diamond(..)));
                let help = if has_diamond {
                    "say what must not happen instead, like `always([+X -signed_by(/a.id)] false)`".to_owned()
                } else {
                    format!("the form that can be enforced is `{}`", printable(&repaired.to_string()))
                };
                return Err(unenforceable("a diamond", part.span).with_help(help));
            }
            _ => {}
        }
    }
    Ok(())
}

/// The formula that refuses a commit that matches `trigger` and fails any of `wanted`.
pub fn prohibition(trigger: &[Literal<Atom>], wanted: &[Literal<Atom>], span: Span) -> Formula<Atom> {
    let made = |kind| Formula { kind, span };
    let never = |one: &Literal<Atom>| {
        made(Kind::Box([trigger, &[one.negated()]].concat(), Box::new(made(Kind::Constant(false)))))
    };
    made(Kind::And(wanted.iter().map(never).collect()))
}

/// Rewrites "if L, then M could sign" as "no L without M", wherever the formula has that shape.
fn without_diamonds(formula: &Formula<Atom>) -> Formula<Atom> {
    let made = |kind| Formula { kind, span: formula.span };
    let forbid = |trigger, wanted| prohibition(trigger, wanted, formula.span);
    match &formula.kind {
        Kind::Diamond(..) if let Some(wanted) = plain_label(formula) => forbid(&[], wanted),
        Kind::Box(trigger, body) if let (Kind::Diamond(..), Some(wanted)) = (&body.kind, plain_label(body)) => {
            forbid(trigger, wanted)
        }
        Kind::Implies(left, right) if let (Some(trigger), Some(wanted)) = (plain_label(left), plain_label(right)) => {
            forbid(trigger, wanted)
        }
        Kind::Always(body) => made(Kind::Always(Box::new(without_diamonds(body)))),
        Kind::And(parts) => made(Kind::And(parts.iter().map(without_diamonds).collect())),
        _ => formula.clone(),
    }
}

/// The label of `[L] true` or `<L> true`, or a lone literal.
fn plain_label(formula: &Formula<Atom>) -> Option<&[Literal<Atom>]> {
    match &formula.kind {
        Kind::Literal(literal) => Some(std::slice::from_ref(literal)),
        Kind::Box(label, body) | Kind::Diamond(label, body) if matches!(body.kind, Kind::Constant(true)) => {
            (!label.is_empty()).then_some(label)
        }
        _ => None,
    }
}

/// Checks that only statements about one commit are negated. The left side of `->` counts as negated.
fn negations(formula: &Formula<Atom>) -> Result<(), Diagnostic> {
    for part in formula.descendants() {
        match &part.kind {
            Kind::Not(body) => about_one_commit(body, "after `!`", "move the `!` inside, onto the predicates")?,
            Kind::Implies(left, _) => {
                about_one_commit(left, "before `->`", "write the condition with predicates alone, like `+X -> φ`")?
            }
            _ => {}
        }
    }
    Ok(())
}

/// Checks that `negated` has no temporal operator. `place` says where it stands, for the error.
fn about_one_commit(negated: &Formula<Atom>, place: &str, help: &str) -> Result<(), Diagnostic> {
    let Some(temporal) = negated.descendants().find(|inner| inner.is_temporal()) else { return Ok(()) };
    let message = format!("what stands {place} must be about one commit, and this looks further");
    Err(Diagnostic::error("negated-temporal", temporal.span, message).with_help(help))
}

fn one_variable(formula: &Formula<Atom>) -> Result<(), Diagnostic> {
    let mut first = None;
    for literal in formula.literals() {
        for variable in literal.predicate.patterns().into_iter().flat_map(|pattern| pattern.variables()) {
            let first = *first.get_or_insert(variable);
            if variable != first {
                let message = format!("a rule has one variable, and this one has both `{first}` and `{variable}`");
                let help = format!("write `{first}` throughout, or split it into two rules");
                return Err(Diagnostic::error("variables", literal.span, message).with_help(help));
            }
        }
    }
    Ok(())
}

/// Checks the number of tallies, and that a commit can add only to the names that it touches.
fn tallies(formula: &Formula<Atom>) -> Result<(), Diagnostic> {
    let with_spans = formula.literals().flat_map(|one| one.predicate.tallies().map(|tally| (tally, one.span)));
    for (index, (tally, span)) in with_spans.enumerate() {
        if index == limits::TALLIES {
            let message = format!("the rule has more than {} tallies", limits::TALLIES);
            return Err(Diagnostic::error("limit", span, message).with_help("split it into several rules"));
        }
        if tally.has_variable() && tally.anchor().is_none() {
            let message = "this tally could count one commit for every name, even for names that it never touches";
            let help = "use the variable in the summed path, or in a `+signed_by`, `+any_signed`, `+modifies`, \
                        `+post_to_path` or `+sets` of the label";
            return Err(Diagnostic::error("tally", span, message).with_help(help));
        }
    }
    Ok(())
}
