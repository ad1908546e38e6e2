//! Predicates as they are written: a name, and arguments of the right number and types.

use nom::Parser;
use nom::bytes::complete::take_till1;

use super::token::{Parsed, Text, fail, skip, symbol, word};
use crate::{Comparison, Diagnostic, Operand, Pattern, Predicate, Span, TextTest, Type, limits};
use wording::{closest, count, quoted};

/// One correct use of each predicate. It gives the number of arguments, and is shown as the fix.
const EXAMPLES: [&str; 23] = [
    "signed_by(/team/alice.id)",
    "any_signed(/team)",
    "all_signed(/team)",
    "threshold(\"4\", /team)",
    "modifies(/team)",
    "post_to_path(/notes)",
    "sets(/status.text, \"open\")",
    "post_to(/status.text, \"open\")",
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
];

const KEYWORDS: [&str; 9] = ["always", "next", "until", "true", "false", "not", "and", "or", "implies"];

fn name_of(example: &str) -> &str {
    example.split('(').next().unwrap_or_default()
}

struct Argument<'a> {
    text: &'a str,
    quoted: bool,
    span: Span,
}

impl<'a> Text<'a> {
    pub fn predicate(&self, input: &'a str) -> Parsed<'a, Predicate> {
        let (rest, name) = self.spelled(input)?;
        let Some(example) = EXAMPLES.into_iter().find(|example| name_of(example) == name) else {
            let (_, written) = word(input)?;
            return match Predicate::from_word(&name) {
                Some(predicate) if !rest.starts_with('(') => Ok((rest, predicate)),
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
        match build(&name, &arguments) {
            Ok(Some(predicate)) => Ok((rest, predicate)),
            Ok(None) => {
                let expected = count(example.split(',').count(), "argument");
                let message = format!("`{name}` takes {expected}, not {}", arguments.len());
                fail(Diagnostic::error("arguments", self.span(input, rest), message).with_help(usage))
            }
            Err(error) if error.help.is_some() => fail(error),
            Err(error) => fail(error.with_help(usage)),
        }
    }

    fn argument(&self, input: &'a str, usage: &str) -> Parsed<'a, Argument<'a>> {
        match self.string(input) {
            Ok((rest, text)) => Ok((rest, Argument { text, quoted: true, span: self.span(input, rest) })),
            Err(nom::Err::Error(_)) => {
                let bare: Parsed<'a, &str> =
                    take_till1(|c: char| c.is_whitespace() || ",()[]".contains(c)).parse(skip(input));
                let (rest, text) = bare.or_else(|_| fail(self.unexpected(input, "an argument").with_help(usage)))?;
                Ok((rest, Argument { text, quoted: false, span: self.span(input, rest) }))
            }
            Err(fault) => Err(fault),
        }
    }
}

/// The error for a word that is no predicate. It is `called` if a bracket follows it.
fn unknown(name: &str, called: bool, span: Span) -> Diagnostic {
    let help = match closest(name, EXAMPLES.map(name_of).into_iter().chain(KEYWORDS)) {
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

/// The predicate, or `None` if `name` takes another number of arguments.
fn build(name: &str, arguments: &[Argument<'_>]) -> Result<Option<Predicate>, Diagnostic> {
    let text = |test, path: &Argument<'_>, constant: &Argument<'_>| -> Result<Predicate, Diagnostic> {
        Ok(Predicate::Text(test, path.value_path(Type::Text)?, constant.string()?))
    };
    let num = |comparison, path: &Argument<'_>, right: &Argument<'_>| -> Result<Predicate, Diagnostic> {
        let left = path.value_path(Type::Num)?;
        let operand = if right.text.starts_with('/') {
            Operand::Path(right.value_path(Type::Num)?)
        } else {
            Operand::Number(right.number()?)
        };
        Ok(Predicate::Num(comparison, left, operand))
    };
    Ok(Some(match (name, arguments) {
        ("signed_by", [path]) => Predicate::SignedBy(path.value_path(Type::Id)?),
        ("any_signed", [path]) => Predicate::AnySigned(path.keys_path()?),
        ("all_signed", [path]) => Predicate::AllSigned(path.keys_path()?),
        ("threshold", [needed, path]) => {
            let needed = u64::try_from(needed.number()?).map_err(|_| needed.wrong("a count that is not negative"))?;
            Predicate::Threshold(needed, path.keys_path()?)
        }
        ("modifies", [path]) => Predicate::Modifies(path.path()?),
        ("post_to_path", [path]) => Predicate::PostsUnder(path.path()?),
        ("sets" | "post_to", [path, value]) => Predicate::Sets(path.value_path(Type::Text)?, value.string()?),
        ("posts_own_key", [path]) => Predicate::PostsOwnKey(path.value_path(Type::Id)?),
        ("state_exists", [path]) => Predicate::StateExists(path.path()?),
        ("has_property", [path, member]) => Predicate::HasProperty(path.value_path(Type::Json)?, member.string()?),
        ("text_eq", [path, value]) => text(TextTest::Eq, path, value)?,
        ("text_contains", [path, value]) => text(TextTest::Contains, path, value)?,
        ("text_starts_with", [path, value]) => text(TextTest::StartsWith, path, value)?,
        ("text_ends_with", [path, value]) => text(TextTest::EndsWith, path, value)?,
        ("num_eq", [path, right]) => num(Comparison::Eq, path, right)?,
        ("num_gt", [path, right]) => num(Comparison::Gt, path, right)?,
        ("num_gte", [path, right]) => num(Comparison::Gte, path, right)?,
        ("num_lt", [path, right]) => num(Comparison::Lt, path, right)?,
        ("num_lte", [path, right]) => num(Comparison::Lte, path, right)?,
        ("amount_in_range", [path, low, high]) => {
            Predicate::InRange(path.value_path(Type::Num)?, low.number()?, high.number()?)
        }
        ("bool_true", [path]) => Predicate::Bool(true, path.value_path(Type::Bool)?),
        ("bool_false", [path]) => Predicate::Bool(false, path.value_path(Type::Bool)?),
        _ => return Ok(None),
    }))
}

impl Argument<'_> {
    fn wrong(&self, expected: &str) -> Diagnostic {
        Diagnostic::error("arguments", self.span, format!("expected {expected}, found {}", quoted(self.text)))
    }

    fn string(&self) -> Result<String, Diagnostic> {
        if self.quoted { Ok(self.text.to_owned()) } else { Err(self.wrong("a string in double quotes")) }
    }

    fn number(&self) -> Result<i64, Diagnostic> {
        let exact = -limits::MAX_INTEGER..=limits::MAX_INTEGER;
        match self.text.parse() {
            Ok(number) if exact.contains(&number) && !self.text.starts_with('+') => Ok(number),
            _ => Err(self.wrong(Type::Num.description())),
        }
    }

    fn path(&self) -> Result<Pattern, Diagnostic> {
        if self.quoted {
            return Err(self.wrong("a path without quotes"));
        }
        Pattern::new(self.text)
            .map_err(|error| Diagnostic::error("path", self.span, error.message).with_help(error.help))
    }

    /// The path of one value of the type `kind`.
    fn value_path(&self, kind: Type) -> Result<Pattern, Diagnostic> {
        let path = self.path()?;
        if path.kind() == Some(kind) {
            return Ok(path);
        }
        let message = format!("expected a path that ends in {kind}, found {}", quoted(self.text));
        let retyped = format!("{}{kind}", self.text.split('.').next().unwrap_or_default());
        let help = match (kind, path.kind()) {
            (Type::Id, None) => {
                format!("write {} for one key, or use `any_signed` for a folder of keys", quoted(&retyped))
            }
            _ => format!("did you mean {}?", quoted(&retyped)),
        };
        Err(Diagnostic::error("path-type", self.span, message).with_help(help))
    }

    /// A folder, or one key.
    fn keys_path(&self) -> Result<Pattern, Diagnostic> {
        let path = self.path()?;
        if path.kind().is_none() { Ok(path) } else { self.value_path(Type::Id) }
    }
}
