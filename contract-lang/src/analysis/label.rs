//! The condition of a claim, which is written as a label of the rule language.

use std::fmt;
use std::sync::Arc;

use crate::eval::rule::check_length;
use crate::syntax::{self, Atom};
use crate::{Diagnostic, Rule, Span, Version};
use wording::printable;

/// What a commit must meet for a claim to be about it, such as `[+PAY +num_gt(posted(/pay/amount.num), 100)]`.
///
/// With a variable, it is enough that the commit meets it for one name. A tally in it starts at 0 where the analysis
/// starts, as that of a rule added there would: it goes over the commits accepted after that, and over the commit in
/// question. So in a test file it never counts the commit that founds the contract.
#[derive(Clone, Debug)]
pub struct Label {
    /// The rule `[label] true`. It refuses nothing, and keeps the label's tallies.
    watcher: Arc<Rule>,
}

impl Label {
    /// Reads a label, with or without its brackets. Spans refer to `text`.
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        check_length(text.len(), Span::default())?;
        let formula = syntax::parse_label(text)?;
        // No rule of a contract can have this name, so it clashes with none.
        let watcher = Rule::compile("the claim".to_owned(), formula.to_string(), formula)?;
        Ok(Self { watcher: Arc::new(watcher) })
    }

    /// The first version of the format whose rules can have it.
    pub fn version(&self) -> Version {
        self.watcher.version()
    }

    pub(super) fn watcher(&self) -> &Arc<Rule> {
        &self.watcher
    }

    /// Each atom, with the truth value that it must have.
    pub(super) fn literals(&self) -> impl Iterator<Item = (Atom, bool)> {
        self.watcher.tree().literals().map(|literal| (literal.predicate.clone(), literal.positive))
    }
}

/// Its canonical spelling, which is safe to print.
impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let literals: Vec<String> = self.watcher.tree().literals().map(ToString::to_string).collect();
        write!(f, "[{}]", printable(&literals.join(" ")))
    }
}
