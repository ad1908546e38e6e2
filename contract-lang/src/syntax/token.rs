//! Words, symbols, strings and the space between them.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_while1};
use nom::combinator::recognize;
use nom::error::{ErrorKind, ParseError};
use nom::multi::many0_count;
use nom::{Offset, Parser};

use crate::{Diagnostic, Span};
use wording::quoted;

/// Why a parser gives no result.
pub enum NoParse {
    /// The input is something else; another parser may try.
    Mismatch,
    /// The input is wrong.
    Fault(Box<Diagnostic>),
}

impl ParseError<&str> for NoParse {
    fn from_error_kind(_: &str, _: ErrorKind) -> Self {
        Self::Mismatch
    }

    fn append(_: &str, _: ErrorKind, other: Self) -> Self {
        other
    }
}

/// The rest of the input and what was read, or why nothing was.
pub type Parsed<'a, T> = nom::IResult<&'a str, T, NoParse>;

/// Ends the parsing with `diagnostic`. No other parser is tried.
pub fn fail<T>(diagnostic: Diagnostic) -> Result<T, nom::Err<NoParse>> {
    Err(nom::Err::Failure(NoParse::Fault(Box::new(diagnostic))))
}

/// Lets another parser try the same input.
pub fn mismatch<T>() -> Result<T, nom::Err<NoParse>> {
    Err(nom::Err::Error(NoParse::Mismatch))
}

/// Which spellings are read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// The formula of a commit: exactly the grammar, since it decides a verdict.
    Commit,
    /// A file that a person typed: also what a word processor makes of capitals, dashes and arrows.
    File,
}

/// The whole text being parsed. Every input that its methods take is a suffix of it.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub all: &'a str,
    pub dialect: Dialect,
    /// Whether the label of a tally is being read. It may hold no tally, which also bounds the parser's recursion.
    pub in_tally: bool,
}

/// Skips white space and comments.
pub fn skip(input: &str) -> &str {
    let comment = recognize((alt((tag("//"), tag("#"))), take_till(|c| c == '\n')));
    let space = take_while1(|c: char| c.is_whitespace() || c == '\u{feff}');
    let skipped: Parsed<'_, usize> = many0_count(alt((space, comment))).parse(input);
    skipped.map_or(input, |(rest, _)| rest)
}

pub fn word(input: &str) -> Parsed<'_, &str> {
    take_while1(|c: char| c.is_alphanumeric() || c == '_').parse(skip(input))
}

pub fn symbol<'a>(text: &'static str) -> impl Fn(&'a str) -> Parsed<'a, &'a str> {
    move |input| tag(text).parse(skip(input))
}

impl<'a> Text<'a> {
    /// From the first token of `from` to the start of `rest`.
    pub fn span(&self, from: &'a str, rest: &'a str) -> Span {
        (self.all.offset(skip(from))..self.all.offset(rest)).into()
    }

    /// The word at the start of `input`, in the letter case that the grammar has for it.
    ///
    /// In a file, `Always` and `THRESHOLD(` are read in lower case. An `UPPER_CASE` word with no bracket after it is
    /// a named action everywhere.
    pub fn spelled(&self, input: &'a str) -> Parsed<'a, String> {
        let (rest, word) = word(input)?;
        let folds = self.dialect == Dialect::File && (word.contains(char::is_lowercase) || rest.starts_with('('));
        Ok((rest, if folds { word.to_lowercase() } else { word.to_owned() }))
    }

    /// A keyword, unless a colon follows, which makes it the name of the next rule.
    pub fn keyword(self, keyword: &'static str) -> impl Fn(&'a str) -> Parsed<'a, &'a str> {
        move |input| match self.spelled(input)? {
            (rest, word) if word == keyword && symbol(":")(rest).is_err() => Ok((rest, keyword)),
            _ => mismatch(),
        }
    }

    /// One of `spellings`. Only the first is read in a commit.
    pub fn symbol_like(self, spellings: &'static [&'static str]) -> impl Fn(&'a str) -> Parsed<'a, &'a str> {
        let known = if self.dialect == Dialect::File { spellings.len() } else { 1 };
        move |input| match spellings.iter().take(known).find_map(|text| symbol(text)(input).ok()) {
            Some(parsed) => Ok(parsed),
            None => mismatch(),
        }
    }

    /// Reads a symbol that must come next, and returns the input after it.
    pub fn expect(&self, input: &'a str, text: &'static str, help: &str) -> Result<&'a str, nom::Err<NoParse>> {
        match symbol(text)(input) {
            Ok((rest, _)) => Ok(rest),
            Err(_) => fail(self.unexpected(input, &format!("`{text}`")).with_help(help)),
        }
    }

    /// Says that `expected` should stand where `input` starts.
    pub fn unexpected(&self, input: &'a str, expected: &str) -> Diagnostic {
        let start = skip(input);
        let token = match word(start) {
            Ok((_, word)) => word,
            Err(_) => &start[..start.ceil_char_boundary(1.min(start.len()))],
        };
        if token.is_empty() {
            let end = self.all.offset(input);
            return Diagnostic::error("syntax", end..end, format!("expected {expected}, found the end"));
        }
        let at = self.all.offset(start);
        Diagnostic::error("syntax", at..at + token.len(), format!("expected {expected}, found {}", quoted(token)))
    }

    /// A string on one line, without its quotes. There are no escapes.
    pub fn string(&self, input: &'a str) -> Parsed<'a, &'a str> {
        let (inside, opening) = alt((symbol("\""), symbol("“"), symbol("”"), symbol("„"))).parse(input)?;
        let closing: &[char] = if opening == "\"" { &['"'] } else { &['"', '“', '”'] };
        let (rest, content) = take_till(|c| closing.contains(&c) || c == '\n' || c == '\r').parse(inside)?;
        match rest.strip_prefix(closing) {
            Some(rest) => Ok((rest, content)),
            None => fail(
                Diagnostic::error("syntax", self.span(input, rest), "this string is not closed")
                    .with_help("end it with `\"` on the same line"),
            ),
        }
    }

    /// The result of a parser that started at `input`, with every failure as a diagnostic.
    pub fn finish<T>(&self, input: &'a str, result: Parsed<'a, T>) -> Result<(&'a str, T), Diagnostic> {
        result.map_err(|error| match error {
            nom::Err::Failure(NoParse::Fault(fault)) | nom::Err::Error(NoParse::Fault(fault)) => *fault,
            _ => self.unexpected(input, "a rule"),
        })
    }
}
