//! Predicates as they are written: a name, and arguments of the right number and types.

use super::argument::{Argument, with_usage};
use super::token::{Parsed, Text, fail, symbol, word};
use super::{Atom, Constant, Term};
use crate::{Comparison, Diagnostic, Operand, Predicate, Span, TextTest, Type, limits};
use wording::{closest, count, quoted};

/// One correct use of each predicate. It gives the number of arguments, and is shown as the fix.
const EXAMPLES: [&str; 27] = [
    "signed_by(/team/alice.id)",
    "any_signed(/team)",
    "all_signed(/team)",
    "threshold(\"4\", /team)",
    "modifies(/team)",
    "modifies_only(/notes, /drafts)",
    "post_to_path(/notes)",
    "sets(/status.text, \"open\")",
    "post_to(/status.text, \"open\")",
    "sets_from(/main/sha.text, /ci/green.text)",
    "posts_own_key(/team/alice.id)",
    "state_exists(/notes)",
    "has_property(/order.json, \"buyer.name\")",
    "text_eq(/status.text, \"open\")",
    "text_contains(/status.text, \"open\")",
    "text_starts_with(/status.text, \"open\")",
    "text_ends_with(/status.text, \"open\")",
    "num_eq(/amount.num, 5)",
    "num_gt(/amount.num, 5)",
    "num_gte(/amount.num, 5)",
    "num_lt(/amount.num, 5)",
    "num_lte(/amount.num, /limit.num)",
    "amount_in_range(/amount.num, 1, 100)",
    "bool_true(/paused.bool)",
    "bool_false(/paused.bool)",
    "before(/due.datetime)",
    "after(\"2027-01-31T12:00:00Z\")",
];

/// The types of the values that `sets` and `sets_from` take: all but JSON.
const SETTABLE: [Type; 7] = [Type::Text, Type::Num, Type::Bool, Type::Id, Type::Hash, Type::Date, Type::Datetime];

const KEYWORDS: [&str; 9] = ["always", "next", "until", "true", "false", "not", "and", "or", "implies"];

fn name_of(example: &str) -> &str {
    example.split('(').next().unwrap_or_default()
}

impl<'a> Text<'a> {
    pub fn predicate(&self, input: &'a str) -> Parsed<'a, Atom> {
        let (rest, name) = self.spelled(input)?;
        let Some(example) = EXAMPLES.into_iter().find(|example| name_of(example) == name) else {
            let (_, written) = word(input)?;
            return match Predicate::from_word(&name) {
                Some(predicate) if !rest.starts_with('(') => Ok((rest, predicate.into())),
                _ => fail(unknown(written, rest.starts_with('('), self.span(input, rest))),
            };
        };
        let usage = format!("write it like {}", quoted(example));
        let mut rest = self.expect(rest, "(", &usage)?;
        let mut arguments = Vec::new();
        while symbol(")")(rest).is_err() {
            if !arguments.is_empty() {
                let Ok((after_comma, _)) = symbol(",")(rest) else {
                    return fail(self.unexpected(rest, "`,` or `)`").with_help(&usage));
                };
                rest = after_comma;
            }
            let (after, argument) = self.argument(rest, &usage)?;
            arguments.push(argument);
            rest = after;
        }
        let (rest, _) = symbol(")")(rest)?;
        if let Some(atom) = with_usage(build(&name, &arguments), &usage)? {
            return Ok((rest, atom));
        }
        let expected = match name.as_str() {
            "modifies_only" => format!("1 to {} paths", limits::MODIFIES_ONLY_PATHS),
            _ => count(example.split(',').count(), "argument"),
        };
        let message = format!("`{name}` takes {expected}, not {}", arguments.len());
        fail(Diagnostic::error("arguments", self.span(input, rest), message).with_help(usage))
    }
}

/// The error for a word that is no predicate. It is `called` if a bracket follows it.
fn unknown(name: &str, called: bool, span: Span) -> Diagnostic {
    let help = match closest(name, EXAMPLES.map(name_of).into_iter().chain(KEYWORDS)) {
        _ if name == "posted" => {
            "it is a value, so compare it, like `num_lte(posted(/pay/amount.num), 100)`".to_owned()
        }
        _ if name == "count" => "it is a number, so compare it, like `num_lte(count([+PAY], 1h), 10)`".to_owned(),
        _ if name == "sum" => {
            "it is a number, so compare it, like `num_lte(sum(/pay/amount.num, 24h), 500)`".to_owned()
        }
        // The word is an operator, which stands where one of its operands should.
        Some(close) if close == name => "put brackets around each side of it".to_owned(),
        Some(close) => format!("did you mean `{close}`?"),
        None if called => format!("the predicates with arguments are {}", EXAMPLES.map(name_of).join(", ")),
        None => format!(
            "a named action is an UPPER_CASE word of at most {} characters, like {}",
            limits::NAME_LENGTH,
            quoted(&name.to_uppercase())
        ),
    };
    Diagnostic::error("unknown-predicate", span, format!("{} is not a predicate", quoted(name))).with_help(help)
}

/// The atom, or `None` if `name` takes another number of arguments.
fn build(name: &str, arguments: &[Argument<'_>]) -> Result<Option<Atom>, Diagnostic> {
    Ok(Some(match (name, arguments) {
        ("signed_by", [path]) => Predicate::SignedBy(path.value_path(Type::Id)?).into(),
        ("any_signed", [path]) => Predicate::AnySigned(path.keys_path()?).into(),
        ("all_signed", [path]) => Predicate::AllSigned(path.keys_path()?).into(),
        ("threshold", [needed, path]) => {
            let needed = u64::try_from(needed.number()?).map_err(|_| needed.wrong("a count that is not negative"))?;
            Predicate::Threshold(needed, path.keys_path()?).into()
        }
        ("modifies", [path]) => Predicate::Modifies(path.path()?).into(),
        ("modifies_only", roots) if (1..=limits::MODIFIES_ONLY_PATHS).contains(&roots.len()) => {
            Atom::ModifiesOnly(roots.iter().map(Argument::path).collect::<Result<_, _>>()?)
        }
        ("post_to_path", [path]) => Predicate::PostsUnder(path.path()?).into(),
        ("sets" | "post_to", [path, value]) => match path.path_among(&SETTABLE)? {
            (path, Type::Text) => Predicate::Sets(path, value.string()?).into(),
            (path, kind) => Atom::Sets(path, value.constant(kind)?),
        },
        ("sets_from", [target, source]) => {
            let (target, kind) = target.path_among(&SETTABLE)?;
            Atom::SetsFrom(target, source.value_path(kind)?)
        }
        ("posts_own_key", [path]) => Predicate::PostsOwnKey(path.value_path(Type::Id)?).into(),
        ("state_exists", [path]) => Predicate::StateExists(path.path()?).into(),
        ("has_property", [value, member]) => match value.varying_term(&[Type::Json])? {
            (Term::Posted(path), _) => Atom::PostsProperty(path, member.string()?),
            _ => Predicate::HasProperty(value.path()?, member.string()?).into(),
        },
        ("text_eq", [left, right]) => text(TextTest::Eq, left, right)?,
        ("text_contains", [left, right]) => text(TextTest::Contains, left, right)?,
        ("text_starts_with", [left, right]) => text(TextTest::StartsWith, left, right)?,
        ("text_ends_with", [left, right]) => text(TextTest::EndsWith, left, right)?,
        ("num_eq", [left, right]) => num(Comparison::Eq, left, right)?,
        ("num_gt", [left, right]) => num(Comparison::Gt, left, right)?,
        ("num_gte", [left, right]) => num(Comparison::Gte, left, right)?,
        ("num_lt", [left, right]) => num(Comparison::Lt, left, right)?,
        ("num_lte", [left, right]) => num(Comparison::Lte, left, right)?,
        ("amount_in_range", [number, low, high]) => in_range(number, low, high)?,
        ("bool_true", [value]) => flag(true, value)?,
        ("bool_false", [value]) => flag(false, value)?,
        ("before", [time]) => Atom::Before(time.time_term()?),
        ("after", [time]) => Atom::After(time.time_term()?),
        _ => return Ok(None),
    }))
}

fn text(test: TextTest, left: &Argument<'_>, right: &Argument<'_>) -> Result<Atom, Diagnostic> {
    let kinds: &[Type] = if test == TextTest::Eq { &[Type::Text, Type::Id, Type::Hash] } else { &[Type::Text] };
    let (left, kind) = left.varying_term(kinds)?;
    Ok(match (left, right.term(kind)?) {
        (Term::Stored(path), Term::Constant(Constant::Text(constant))) if kind == Type::Text => {
            Predicate::Text(test, path, constant).into()
        }
        (left, right) => Atom::Text(test, left, right),
    })
}

fn num(comparison: Comparison, left: &Argument<'_>, right: &Argument<'_>) -> Result<Atom, Diagnostic> {
    let (left, _) = left.varying_term(&[Type::Num])?;
    Ok(match (left, right.term(Type::Num)?) {
        (Term::Stored(path), Term::Constant(Constant::Number(number))) => {
            Predicate::Num(comparison, path, Operand::Number(number)).into()
        }
        (Term::Stored(path), Term::Stored(other)) => Predicate::Num(comparison, path, Operand::Path(other)).into(),
        (left, right) => Atom::Num(comparison, left, right),
    })
}

fn in_range(number: &Argument<'_>, low: &Argument<'_>, high: &Argument<'_>) -> Result<Atom, Diagnostic> {
    let (number, _) = number.varying_term(&[Type::Num])?;
    Ok(match (number, low.term(Type::Num)?, high.term(Type::Num)?) {
        (Term::Stored(path), Term::Constant(Constant::Number(low)), Term::Constant(Constant::Number(high))) => {
            Predicate::InRange(path, low, high).into()
        }
        (number, low, high) => Atom::InRange(number, low, high),
    })
}

fn flag(wanted: bool, value: &Argument<'_>) -> Result<Atom, Diagnostic> {
    Ok(match value.varying_term(&[Type::Bool])? {
        (Term::Posted(path), _) => Atom::PostsFlag(wanted, path),
        _ => Predicate::Bool(wanted, value.path()?).into(),
    })
}
