//! Rule files: a list of named formulas, in any of three forms.

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::take_till1;
use nom::combinator::opt;

use super::Formula;
use super::token::{Dialect, Parsed, Text, fail, skip, symbol, word};
use crate::{Diagnostic, Source, Span, limits};

/// Past this many errors, the rest are more likely noise than help.
const MOST_ERRORS: usize = 20;

/// One rule of a file, not yet checked.
pub struct Declaration {
    pub name: String,
    pub name_span: Span,
    pub formula: Formula,
    /// The whole declaration.
    pub span: Span,
}

/// Every declaration that parses, and an error for each that does not.
pub fn parse_file(source: &Source) -> (Vec<Declaration>, Vec<Diagnostic>) {
    let text = Text { all: source.text(), dialect: Dialect::File };
    let (mut declarations, mut errors) = (Vec::new(), Vec::new());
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
        let block = (self.keyword("rule"), name, symbol("{")).map(drop);
        let export = (self.keyword("export"), self.keyword("default")).map(drop);
        self.dialect == Dialect::File && alt(((name, symbol(":")).map(drop), block, export)).parse(input).is_ok()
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

    fn declaration(&self, input: &'a str, file: &str) -> Parsed<'a, Declaration> {
        let mut export = (self.keyword("export"), self.keyword("default"), self.keyword("rule"));
        let (name, name_span, (rest, formula)) = if let Ok((rest, _)) = export.parse(input) {
            (name_after(file), self.span(input, rest), self.block(rest)?)
        } else if let Ok((start, _)) = self.keyword("rule")(input)
            && let Ok((rest, name)) = name(start)
        {
            (name.to_owned(), self.span(start, rest), self.block(rest)?)
        } else if let Ok((rest, name)) = name(input)
            && let Ok((body, _)) = symbol(":")(rest)
        {
            (name.to_owned(), self.span(input, rest), self.formula(body)?)
        } else {
            let help =
                "start each rule with a name and a colon, like `roster_locked: always([+modifies(/team)] false)`";
            return fail(self.unexpected(input, "a rule's name and a colon").with_help(help));
        };
        // Whatever stands on a later line and cannot continue the formula is the next rule's fault, not this one's.
        let (rest, _) = opt(symbol(";")).parse(rest)?;
        let gap = &rest[..rest.len() - skip(rest).len()];
        if !(skip(rest).is_empty() || self.starts_rule(rest) || gap.contains('\n') && word(rest).is_ok()) {
            return fail(self.leftover(rest));
        }
        Ok((rest, Declaration { name, name_span, formula, span: self.span(input, rest) }))
    }

    fn block(&self, input: &'a str) -> Parsed<'a, Formula> {
        let usage = "write `rule NAME { formula { … } }` or `NAME: …`";
        let (mut rest, _) = self.expect(input, "{", usage)?;
        if let Ok((anchor, _)) = self.keyword("starting_at")(rest) {
            rest = self.expect(anchor, "$PARENT", "a rule binds from the commit after the one that adds it")?.0;
        }
        let (rest, _) =
            self.keyword("formula")(rest).or_else(|_| fail(self.unexpected(rest, "`formula`").with_help(usage)))?;
        let (rest, formula) = self.formula(self.expect(rest, "{", usage)?.0)?;
        let (rest, _) = self.expect(rest, "}", usage)?;
        Ok((self.expect(rest, "}", usage)?.0, formula))
    }
}
