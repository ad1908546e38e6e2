//! Named rules, from a commit or from a file.

use std::sync::Arc;

use crate::program::Program;
use crate::syntax::{self, Declaration, Formula};
use crate::{Action, Diagnostic, Source, Span, limits};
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

    fn compile(name: String, text: String, formula: Formula) -> Result<Self, Diagnostic> {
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

pub(crate) fn check_name(name: &str, span: Span) -> Result<(), Diagnostic> {
    let valid = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.len() <= limits::NAME_LENGTH
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let help = || format!("use up to {} ASCII letters, digits and `_`, and no digit first", limits::NAME_LENGTH);
    if valid {
        Ok(())
    } else {
        Err(Diagnostic::error("name", span, format!("{} cannot name a rule", quoted(name))).with_help(help()))
    }
}

fn check_length(bytes: usize, span: Span) -> Result<(), Diagnostic> {
    if bytes <= limits::RULE_BYTES {
        return Ok(());
    }
    let message = format!("the rule's text has {bytes} bytes; the most is {}", limits::RULE_BYTES);
    Err(Diagnostic::error("limit", span, message).with_help("split it into several rules"))
}

/// The rules of one file.
#[derive(Clone, Debug)]
pub struct RuleFile {
    rules: Vec<Arc<Rule>>,
    spans: Vec<Span>,
    /// The code of each warning that a comment allows, and the rule that the comment stands over.
    allowed: Vec<(String, Option<String>)>,
}

impl RuleFile {
    /// Reads every rule, or returns every error. Spans refer to `source`.
    pub fn parse(source: &Source) -> Result<Self, Vec<Diagnostic>> {
        let (declarations, mut errors) = syntax::parse_file(source);
        let mut file = Self { rules: Vec::new(), spans: Vec::new(), allowed: Vec::new() };
        for declaration in declarations {
            errors.extend(file.add(declaration).err());
        }
        file.read_allowances(source.text());
        errors.sort_by_key(|error| error.span);
        if errors.is_empty() { Ok(file) } else { Err(errors) }
    }

    fn add(&mut self, Declaration { name, name_span, formula, span }: Declaration) -> Result<(), Diagnostic> {
        check_name(&name, name_span)?;
        if self.rules.iter().any(|rule| rule.name == name) {
            return Err(
                Diagnostic::error("name", name_span, format!("two rules are named `{name}`")).with_help("rename one")
            );
        }
        if self.rules.len() == limits::RULES {
            let message = format!("a contract has at most {} rules", limits::RULES);
            return Err(Diagnostic::error("limit", name_span, message).with_help("join some with `&`"));
        }
        let text = formula.to_string();
        check_length(text.len(), name_span)?;
        // The canonical spelling is what a referee will read, so it has to pass too.
        syntax::parse_formula(&text).map_err(|error| Diagnostic { span: formula.span, ..error })?;
        self.rules.push(Arc::new(Rule::compile(name, text, formula)?));
        self.spans.push(span);
        Ok(())
    }

    /// Reads the comments of the form `// allow: code, code` that stand between rules.
    fn read_allowances(&mut self, text: &str) {
        let starts = [0].into_iter().chain(self.spans.iter().map(|span| span.end));
        let ends = self.spans.iter().map(|span| span.start).chain([text.len()]);
        for (place, gap) in starts.zip(ends).map(|(start, end)| text[start..end].to_lowercase()).enumerate() {
            let lists =
                gap.lines().filter_map(|line| line.trim_start_matches([' ', '\t', '/', '#']).strip_prefix("allow:"));
            let rule = self.rules.get(place).map(|rule| rule.name.clone());
            self.allowed
                .extend(lists.flat_map(|list| list.split(',')).map(|code| (code.trim().to_owned(), rule.clone())));
        }
    }

    /// Whether a comment allows the warning `code`: one over that `rule`, or any if it is about no one rule.
    pub fn allows(&self, rule: Option<&str>, code: &str) -> bool {
        self.allowed.iter().any(|(allowed, over)| allowed == code && (rule.is_none() || rule == over.as_deref()))
    }

    /// The rules, in the file's order.
    pub fn rules(&self) -> &[Arc<Rule>] {
        &self.rules
    }

    /// Where each rule's declaration stands.
    pub fn spans(&self) -> &[Span] {
        &self.spans
    }
}
