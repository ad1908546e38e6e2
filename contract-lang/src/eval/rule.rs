//! A rule: a name, a formula, and the program that it compiles to.

use crate::eval::program::Program;
use crate::syntax::{self, Formula};
use crate::{Action, Diagnostic, Span, limits};
use wording::quoted;

/// A named formula that commits can break, ready to run.
#[derive(Debug)]
pub struct Rule {
    name: String,
    text: String,
    formula: Formula,
    program: Program,
}

impl Rule {
    /// Reads a rule as a commit holds it. Spans refer to `text`.
    pub fn new(name: &str, text: &str) -> Result<Self, Diagnostic> {
        check_name(name, Span::default())?;
        check_length(text.len(), Span::default())?;
        Self::compile(name.to_owned(), text.to_owned(), syntax::parse_formula(text)?)
    }

    /// Validates and compiles `formula`, whose text is `text`. The caller has checked the name and the length.
    pub(crate) fn compile(name: String, text: String, formula: Formula) -> Result<Self, Diagnostic> {
        syntax::validate(&formula)?;
        Ok(Self { name, text, program: Program::new(&formula), formula })
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its text in a commit: as it was sent, or the canonical spelling if it came from a file.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Its syntax tree.
    pub fn formula(&self) -> &Formula {
        &self.formula
    }

    /// The action that adds it to a contract.
    pub fn action(&self) -> Action {
        Action::rule(&self.name, &self.text)
    }

    pub(crate) fn program(&self) -> &Program {
        &self.program
    }
}

/// Checks that `name` can name a rule. An error points at `span`.
pub(crate) fn check_name(name: &str, span: Span) -> Result<(), Diagnostic> {
    let valid = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.len() <= limits::NAME_LENGTH
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if valid {
        return Ok(());
    }
    let help = format!("use up to {} ASCII letters, digits and `_`, and no digit first", limits::NAME_LENGTH);
    Err(Diagnostic::error("name", span, format!("{} cannot name a rule", quoted(name))).with_help(help))
}

/// Checks the length of a rule's text. An error points at `span`.
pub(crate) fn check_length(bytes: usize, span: Span) -> Result<(), Diagnostic> {
    if bytes <= limits::RULE_BYTES {
        return Ok(());
    }
    let message = format!("the rule's text has {bytes} bytes; the most is {}", limits::RULE_BYTES);
    Err(Diagnostic::error("limit", span, message).with_help("split it into several rules"))
}
