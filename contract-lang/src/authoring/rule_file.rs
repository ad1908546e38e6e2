//! The rules of one file, and the comments in it that allow warnings.

use std::sync::Arc;

use crate::eval::rule::{check_length, check_name};
use crate::syntax::{self, Declaration};
use crate::{Diagnostic, Rule, Source, Span, Version, limits};

/// The rules of one file.
#[derive(Clone, Debug)]
pub struct RuleFile {
    rules: Vec<Arc<Rule>>,
    spans: Vec<Span>,
    allowances: Vec<Allowance>,
}

/// A warning that the author has allowed with a comment.
#[derive(Clone, Debug)]
struct Allowance {
    /// The warning's code.
    code: String,
    /// The rule that the comment stands over. It is `None` for a comment after the last rule.
    rule: Option<String>,
}

impl RuleFile {
    /// Reads every rule, or returns every error. Spans refer to `source`.
    pub fn parse(source: &Source) -> Result<Self, Vec<Diagnostic>> {
        let (declarations, mut errors) = syntax::parse_file(source);
        let mut file = Self { rules: Vec::new(), spans: Vec::new(), allowances: Vec::new() };
        for declaration in declarations {
            if let Err(error) = file.add(declaration) {
                errors.push(error);
            }
        }
        file.read_allowances(source.text());
        errors.sort_by_key(|error| error.span);
        if errors.is_empty() { Ok(file) } else { Err(errors) }
    }

    fn add(&mut self, Declaration { name, name_span, formula, span }: Declaration) -> Result<(), Diagnostic> {
        check_name(&name, name_span)?;
        if self.rules.iter().any(|rule| rule.name() == name) {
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
        let mut gap_start = 0;
        for (rule, span) in self.rules.iter().zip(&self.spans) {
            self.allowances.extend(allowances_in(&text[gap_start..span.start], Some(rule.name())));
            gap_start = span.end;
        }
        self.allowances.extend(allowances_in(&text[gap_start..], None));
    }

    /// Whether a comment allows the warning `code`. If the warning is about one `rule`, the comment must stand over
    /// that rule. Otherwise it may stand anywhere.
    pub fn allows(&self, rule: Option<&str>, code: &str) -> bool {
        let is_in_place = |allowance: &Allowance| rule.is_none() || rule == allowance.rule.as_deref();
        self.allowances.iter().any(|allowance| allowance.code == code && is_in_place(allowance))
    }

    /// Checks that a log of `version` can hold every rule.
    pub fn check_version(&self, version: Version) -> Result<(), Diagnostic> {
        let check = |rule: &Arc<Rule>| {
            rule.check_version(version).map_err(|why| Diagnostic::error("limit", rule.tree().span, why))
        };
        self.rules.iter().try_for_each(check)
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

/// The allowances in `gap`, which is the text between `rule` and the rule before it.
fn allowances_in(gap: &str, rule: Option<&str>) -> Vec<Allowance> {
    let mut allowances = Vec::new();
    for line in gap.to_lowercase().lines() {
        let comment = line.trim_start_matches([' ', '\t', '/', '#']);
        let Some(codes) = comment.strip_prefix("allow:") else { continue };
        for code in codes.split(',') {
            allowances.push(Allowance { code: code.trim().to_owned(), rule: rule.map(str::to_owned) });
        }
    }
    allowances
}
