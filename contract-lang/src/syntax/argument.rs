//! The arguments of predicates: how each is read, and how it is checked for the type that its place demands.

use nom::Parser;
use nom::bytes::complete::take_till1;
use serde_json::Value;

use super::atom::{Condition, Constant, Tally, Term};
use super::time::{Period, instant_of};
use super::token::{Dialect, NoParse, Parsed, Text, fail, skip, symbol};
use crate::{Diagnostic, Pattern, Span, Type, limits};
use wording::{list, quoted, suggest};

/// The words that start a term with arguments of its own.
const FUNCTIONS: [&str; 3] = ["posted", "count", "sum"];

/// One argument, before its place has given it a type.
pub struct Argument<'a> {
    /// What was written, without its quotes.
    text: &'a str,
    form: Form,
    span: Span,
    dialect: Dialect,
}

enum Form {
    /// A path, a number, a flag or a window.
    Bare,
    Quoted,
    /// `posted(…)` or a tally.
    Function(Term),
}

impl<'a> Text<'a> {
    /// Reads one argument. `usage` is the help for an error.
    pub fn argument(&self, input: &'a str, usage: &str) -> Parsed<'a, Argument<'a>> {
        let Ok((after_name, function)) = self.spelled(input) else { return self.simple_argument(input, usage) };
        let Ok((inside, _)) = symbol("(")(after_name) else { return self.simple_argument(input, usage) };
        let name_span = self.span(input, after_name);
        let (rest, term) = match function.as_str() {
            "posted" => self.posted(inside)?,
            "count" | "sum" if self.in_tally => {
                let help = "compare the two tallies in the rule itself, outside any label of a tally";
                return fail(Diagnostic::error("tally", name_span, "a tally's label holds no tally").with_help(help));
            }
            "count" => self.count(inside)?,
            "sum" => self.sum(inside)?,
            other => {
                let message = format!("{} is not a term", quoted(other));
                return fail(
                    Diagnostic::error("unknown-term", name_span, message).with_help(suggest(other, FUNCTIONS)),
                );
            }
        };
        let span = self.span(input, rest);
        let text = &self.all[span.start..span.end];
        Ok((rest, Argument { text, form: Form::Function(term), span, dialect: self.dialect }))
    }

    /// An argument that has no brackets.
    fn simple_argument(&self, input: &'a str, usage: &str) -> Parsed<'a, Argument<'a>> {
        let (rest, text, form) = match self.string(input) {
            Ok((rest, text)) => (rest, text, Form::Quoted),
            Err(nom::Err::Error(_)) => {
                let bare: Parsed<'a, &str> =
                    take_till1(|c: char| c.is_whitespace() || ",()[]".contains(c)).parse(skip(input));
                let (rest, text) = bare.or_else(|_| fail(self.unexpected(input, "an argument").with_help(usage)))?;
                (rest, text, Form::Bare)
            }
            Err(fault) => return Err(fault),
        };
        Ok((rest, Argument { text, form, span: self.span(input, rest), dialect: self.dialect }))
    }

    /// What follows `posted(`.
    fn posted(&self, input: &'a str) -> Parsed<'a, Term> {
        let usage = "write it like `posted(/pay/amount.num)`";
        let (rest, argument) = self.simple_argument(input, usage)?;
        let path = with_usage(argument.path(), usage)?;
        Ok((self.expect(rest, ")", usage)?, Term::Posted(path)))
    }

    /// What follows `count(`.
    fn count(&self, input: &'a str) -> Parsed<'a, Term> {
        let usage = "write it like `count([+PAY], 24h)`; the label `[]` counts every commit";
        let (rest, label) = self.tally_label(self.expect(input, "[", usage)?)?;
        let (rest, window) = self.end_of_tally(rest, usage)?;
        Ok((rest, Term::Tally(Tally { label, summed: None, window })))
    }

    /// What follows `sum(`.
    fn sum(&self, input: &'a str) -> Parsed<'a, Term> {
        let usage = "write it like `sum([+PAY] /pay/amount.num, 24h)`, with no comma after the label";
        let (rest, label) = match symbol("[")(input) {
            Ok((inside, _)) => self.tally_label(inside)?,
            Err(_) => (input, Vec::new()),
        };
        let (rest, argument) = self.simple_argument(rest, usage)?;
        let summed = with_usage(argument.value_path(Type::Num), usage)?;
        let (rest, window) = self.end_of_tally(rest, usage)?;
        Ok((rest, Term::Tally(Tally { label, summed: Some(summed), window })))
    }

    /// The label of a tally, whose `[` has been read.
    fn tally_label(&self, input: &'a str) -> Parsed<'a, Vec<Condition>> {
        let (rest, literals) = Self { in_tally: true, ..*self }.label(input, "]")?;
        let conditions = literals.into_iter().map(|one| Condition { positive: one.positive, atom: one.predicate });
        Ok((rest, conditions.collect()))
    }

    /// A tally's window, if it has one, and its closing bracket.
    fn end_of_tally(&self, input: &'a str, usage: &str) -> Parsed<'a, Option<Period>> {
        let Ok((after_comma, _)) = symbol(",")(input) else { return Ok((self.expect(input, ")", usage)?, None)) };
        let (rest, argument) = self.simple_argument(after_comma, usage)?;
        let window = with_usage(argument.window(), "write it like `30s`, `90m`, `24h` or `7d`")?;
        Ok((self.expect(rest, ")", usage)?, Some(window)))
    }
}

/// Ends the parsing if `checked` is an error, with `usage` as its help if it has no better one.
pub fn with_usage<T>(checked: Result<T, Diagnostic>, usage: &str) -> Result<T, nom::Err<NoParse>> {
    checked.or_else(|error| fail(if error.help.is_some() { error } else { error.with_help(usage) }))
}

impl Argument<'_> {
    /// The error for an argument that is not what was `expected`.
    pub fn wrong(&self, expected: &str) -> Diagnostic {
        Diagnostic::error("arguments", self.span, format!("expected {expected}, found {}", quoted(self.text)))
    }

    pub fn string(&self) -> Result<String, Diagnostic> {
        match self.form {
            Form::Quoted => Ok(self.text.to_owned()),
            _ => Err(self.wrong("a string in double quotes")),
        }
    }

    pub fn number(&self) -> Result<i64, Diagnostic> {
        let exact = -limits::MAX_INTEGER..=limits::MAX_INTEGER;
        match self.text.parse() {
            Ok(number) if exact.contains(&number) && !self.text.starts_with('+') => Ok(number),
            _ => Err(self.wrong(Type::Num.description())),
        }
    }

    fn flag(&self) -> Result<bool, Diagnostic> {
        let spelled = if self.dialect == Dialect::File { self.text.to_lowercase() } else { self.text.to_owned() };
        spelled.parse().map_err(|_| self.wrong(Type::Bool.description()))
    }

    fn window(&self) -> Result<Period, Diagnostic> {
        // A capital `M` is not folded, since its author may well mean months.
        let folds = self.dialect == Dialect::File && !self.text.ends_with('M');
        let spelled = if folds { self.text.to_lowercase() } else { self.text.to_owned() };
        let window = spelled.parse::<Period>().ok().filter(|_| matches!(self.form, Form::Bare));
        let is_allowed = |window: &Period| (1..=limits::WINDOW_MILLISECONDS).contains(&window.milliseconds());
        window.filter(is_allowed).ok_or_else(|| self.wrong("a window from `1s` to `366d`, without quotes"))
    }

    /// A constant that is a valid value of the type `kind`.
    pub fn constant(&self, kind: Type) -> Result<Constant, Diagnostic> {
        match kind {
            Type::Num => self.number().map(Constant::Number),
            Type::Bool => self.flag().map(Constant::Flag),
            _ if kind.admits(&Value::String(self.string()?)) => self.string().map(Constant::Text),
            _ => Err(self.wrong(kind.description())),
        }
    }

    /// A folder, or the path of a value.
    pub fn path(&self) -> Result<Pattern, Diagnostic> {
        match self.form {
            Form::Bare => Pattern::new(self.text)
                .map_err(|error| Diagnostic::error("path", self.span, error.message).with_help(error.help)),
            Form::Quoted => Err(self.wrong("a path without quotes")),
            Form::Function(_) => Err(self.wrong("a plain path")),
        }
    }

    /// The path of one value of the type `kind`.
    pub fn value_path(&self, kind: Type) -> Result<Pattern, Diagnostic> {
        self.path_among(&[kind]).map(|(path, _)| path)
    }

    /// The path of one value of any of `kinds`, and its type.
    pub fn path_among(&self, kinds: &[Type]) -> Result<(Pattern, Type), Diagnostic> {
        let path = self.path()?;
        let kind = self.type_among(&path, kinds)?;
        Ok((path, kind))
    }

    /// A folder, or one key.
    pub fn keys_path(&self) -> Result<Pattern, Diagnostic> {
        let path = self.path()?;
        if path.kind().is_none() { Ok(path) } else { self.value_path(Type::Id) }
    }

    /// A term that is no constant and has one of `kinds`, and its type.
    pub fn varying_term(&self, kinds: &[Type]) -> Result<(Term, Type), Diagnostic> {
        match &self.form {
            Form::Function(term @ Term::Posted(path)) => Ok((term.clone(), self.type_among(path, kinds)?)),
            Form::Function(tally) if kinds.contains(&Type::Num) => Ok((tally.clone(), Type::Num)),
            Form::Function(_) => Err(self.wrong(&format!("a value of the type {}", list(kinds, "or")))),
            Form::Bare if self.number().is_ok() => {
                Err(self.wrong("a path, `posted(…)` or a tally before any constant"))
            }
            Form::Bare | Form::Quoted => self.path_among(kinds).map(|(path, kind)| (Term::Stored(path), kind)),
        }
    }

    /// Any term of the type `kind`.
    pub fn term(&self, kind: Type) -> Result<Term, Diagnostic> {
        let is_constant = match self.form {
            Form::Bare => !self.text.starts_with('/'),
            Form::Quoted => true,
            Form::Function(_) => false,
        };
        if is_constant { self.constant(kind).map(Term::Constant) } else { Ok(self.varying_term(&[kind])?.0) }
    }

    /// A term that is a date or a time.
    pub fn time_term(&self) -> Result<Term, Diagnostic> {
        match self.form {
            Form::Quoted if instant_of(self.text).is_some() => Ok(Term::Constant(Constant::Text(self.text.into()))),
            Form::Quoted => {
                Err(self.wrong(&format!("{}, or {}", Type::Datetime.description(), Type::Date.description())))
            }
            Form::Bare if !self.text.starts_with('/') => Err(self.wrong("a path, or a date or time in double quotes")),
            _ => Ok(self.varying_term(&[Type::Datetime, Type::Date])?.0),
        }
    }

    /// The type of `path`, which is written in this argument and must be one of `kinds`.
    fn type_among(&self, path: &Pattern, kinds: &[Type]) -> Result<Type, Diagnostic> {
        if let Some(kind) = path.kind().filter(|kind| kinds.contains(kind)) {
            return Ok(kind);
        }
        let message = format!("expected a path that ends in {}, found {}", list(kinds, "or"), quoted(path.as_str()));
        let likeliest = kinds.first().unwrap_or(&Type::Text);
        let retyped = quoted(&format!("{}{likeliest}", path.as_str().split('.').next().unwrap_or_default()));
        let help = match (kinds, path.kind()) {
            ([Type::Id], None) => format!("write {retyped} for one key, or use `any_signed` for a folder of keys"),
            _ => format!("did you mean {retyped}?"),
        };
        Err(Diagnostic::error("path-type", self.span, message).with_help(help))
    }
}
