//! A rule as the grammar or a model wrote it.

use std::sync::Arc;

use contract_lang::{Contract, Rule, RuleFile, Source, limits};

/// The characters of a name that are left free for a letter before it and a number after it.
const NAME_MARGIN: usize = 6;

/// A rule as text, not yet checked.
#[derive(Debug)]
pub struct Draft {
    pub name: String,
    pub formula: String,
}

impl Draft {
    /// Parses it as a rule file would hold it, under a name that `contract` does not use.
    pub fn parse(&self, contract: &Contract) -> Result<Arc<Rule>, String> {
        let text = format!("{}: {}", self.unused_name(contract), self.formula);
        let file = RuleFile::parse(&Source::new("", &text)).map_err(|errors| errors[0].to_string())?;
        match file.rules() {
            [rule] => Ok(rule.clone()),
            _ => Err("write one rule, not several".into()),
        }
    }

    /// Its name, cut to length, starting with a letter, and numbered if `contract` has a rule of that name.
    fn unused_name(&self, contract: &Contract) -> String {
        let mut stem: String = self.name.chars().take(limits::NAME_LENGTH - NAME_MARGIN).collect();
        if !stem.starts_with(|c: char| c.is_ascii_alphabetic()) {
            stem.insert(0, 'r');
        }
        let mut name = stem.clone();
        let mut number = 1;
        while contract.rules().any(|rule| rule.name() == name) {
            number += 1;
            name = format!("{stem}_{number}");
        }
        name
    }
}
