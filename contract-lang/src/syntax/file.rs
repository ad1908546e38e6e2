//! Rule files: a list of named formulas, in any of three forms.
//!
//! ```text
//! NAME: φ
//! rule NAME { formula { φ } }
//! export default rule { formula { φ } }
//! ```

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::take_till1;
use nom::combinator::{opt, recognize};

use super::token::{Dialect, Parsed, Text, fail, skip, symbol, word};
use super::{Atom, Formula};
use crate::{Diagnostic, Source, Span, limits};

/// Past this many errors, the rest are more likely noise than help.
const MOST_ERRORS: usize = 20;

/// What a declaration says before its formula.
struct Head {
    name: String,
    name_span: Span,
    /// Whether braces follow, rather than a bare formula.
    opens_block: bool,
}

/// One rule of a file, not yet checked.
pub struct Declaration {
    pub name: String,
    pub name_span: Span,
    pub formula: Formula<Atom>,
    /// The whole declaration.
    pub span: Span,
}

/// Every declaration that parses, and an error for each that does not.
pub fn parse_file(source: &Source) -> (Vec<Declaration>, Vec<Diagnostic>) {
    let text = Text { all: source.text(), dialect: Dialect::File, in_tally: false };
    let mut declarations = Vec::new();
    let mut errors = Vec::new();
    let mut input = skip(text.all);
    while !input.is_empty() && errors.len() < MOST_ERRORS && declarations.len() <= limits::RULES {
        let rest = match text.finish(input, text.declaration(input, source.name())) {
            Ok((rest, declaration)) => {
                declarations.push(declaration);
                rest
            }
            Err(error) => {
                errors.push(error);
                text.next_rule(input)
            }
        };
        input = skip(rest);
    }
    (declarations, errors)
}

/// The name of a file's `export default rule`: its stem, with `_` for whatever a name cannot hold.
fn name_after(file: &str) -> String {
    let base = file.rsplit(['/', '\\']).next().unwrap_or_default();
    let stem = base.rsplit_once('.').map_or(base, |(stem, _)| stem);
    let lead = if stem.starts_with(|c: char| c.is_ascii_alphabetic()) { "" } else { "_" };
    lead.chars()
        .chain(stem.chars())
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
        .take(limits::NAME_LENGTH)
        .collect()
}

/// Anything that stands where a name should, so that a bad name gets an error about names.
fn name(input: &str) -> Parsed<'_, &str> {
    take_till1(|c: char| c.is_whitespace() || ":{}()[]\"#".contains(c)).parse(skip(input))
}

impl<'a> Text<'a> {
    /// Whether a declaration starts here.
    pub fn starts_rule(&self, input: &'a str) -> bool {
        let plain = recognize((name, symbol(":")));
        let block = recognize((self.keyword("rule"), name, symbol("{")));
        let export = recognize((self.keyword("export"), self.keyword("default")));
        self.dialect == Dialect::File && alt((plain, block, export)).parse(input).is_ok()
    }

    /// The next line after the first of `input` on which a declaration starts.
    fn next_rule(&self, mut input: &'a str) -> &'a str {
        while let Some((_, rest)) = input.split_once('\n') {
            input = skip(rest);
            if self.starts_rule(input) {
                return input;
            }
        }
        &input[input.len()..]
    }

    /// The start of a declaration in the file named `file`.
    fn head(&self, input: &'a str, file: &str) -> Parsed<'a, Head> {
        let mut export = (self.keyword("export"), self.keyword("default"), self.keyword("rule"));
        if let Ok((rest, _)) = export.parse(input) {
            return Ok((rest, Head { name: name_after(file), name_span: self.span(input, rest), opens_block: true }));
        }
        if let Ok((start, _)) = self.keyword("rule")(input)
            && let Ok((rest, name)) = name(start)
        {
            return Ok((rest, Head { name: name.to_owned(), name_span: self.span(start, rest), opens_block: true }));
        }
        if let Ok((rest, name)) = name(input)
            && let Ok((body, _)) = symbol(":")(rest)
        {
            return Ok((body, Head { name: name.to_owned(), name_span: self.span(input, rest), opens_block: false }));
        }
        let help = "start each rule with a name and a colon, like `roster_locked: always([+modifies(/team)] false)`";
        fail(self.unexpected(input, "a rule's name and a colon").with_help(help))
    }

    fn declaration(&self, input: &'a str, file: &str) -> Parsed<'a, Declaration> {
        let (body, Head { name, name_span, opens_block }) = self.head(input, file)?;
        let (rest, formula) = if opens_block { self.block(body)? } else { self.formula(body)? };
        let (rest, _) = opt(symbol(";")).parse(rest)?;
        let next = skip(rest);
        let gap = &rest[..rest.len() - next.len()];
        // A word on a later line cannot continue the formula, so it is the next rule's fault and not this one's.
        let is_word_on_later_line = gap.contains('\n') && word(rest).is_ok();
        let ends_here = next.is_empty() || self.starts_rule(rest) || is_word_on_later_line;
        if !ends_here {
            return fail(self.leftover(rest));
        }
        Ok((rest, Declaration { name, name_span, formula, span: self.span(input, rest) }))
    }

    /// The part of a declaration that stands in braces.
    fn block(&self, input: &'a str) -> Parsed<'a, Formula<Atom>> {
        let usage = "write `rule NAME { formula { … } }` or `NAME: …`";
        let mut rest = self.expect(input, "{", usage)?;
        if let Ok((anchor, _)) = self.keyword("starting_at")(rest) {
            rest = self.expect(anchor, "$PARENT", "a rule binds from the commit after the one that adds it")?;
        }
        let (rest, _) =
            self.keyword("formula")(rest).or_else(|_| fail(self.unexpected(rest, "`formula`").with_help(usage)))?;
        let rest = self.expect(rest, "{", usage)?;
        let (rest, formula) = self.formula(rest)?;
        let rest = self.expect(rest, "}", usage)?;
        let rest = self.expect(rest, "}", usage)?;
        Ok((rest, formula))
    }
}
