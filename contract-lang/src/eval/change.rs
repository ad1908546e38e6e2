//! The actions of one commit, checked as far as is possible without a contract.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::rule;
use crate::syntax::path::check_path_length;
use crate::{Action, Path, Predicate, Rule, Span, Type, Version, limits};
use wording::quoted;

/// The keys that signed a commit, as they are written in `.id` values.
pub type Signers = BTreeSet<String>;

/// Why a list of actions is no commit, whatever the contract.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Malformed {
    /// The index of the action at fault, if it is one action.
    pub action: Option<usize>,
    /// The fault and the fix.
    pub message: String,
}

/// The actions of one commit: well formed, with their rules compiled.
#[derive(Clone, Debug)]
pub struct Change {
    actions: Vec<Action>,
    rules: Vec<Arc<Rule>>,
}

impl Change {
    /// Checks everything about `actions` that does not depend on a contract.
    pub fn new(actions: Vec<Action>) -> Result<Self, Malformed> {
        if !(1..=limits::ACTIONS).contains(&actions.len()) {
            let message = format!("a commit has 1 to {} actions, and this one has {}", limits::ACTIONS, actions.len());
            return Err(Malformed { action: None, message });
        }
        let mut paths = BTreeSet::new();
        let mut rules: Vec<Arc<Rule>> = Vec::new();
        for (index, action) in actions.iter().enumerate() {
            let fault = |message| Malformed { action: Some(index), message };
            if let Some(path) = action.path()
                && !paths.insert(path)
            {
                return Err(fault(format!("{path} is changed twice; keep one of the two actions")));
            }
            match action {
                Action::Post { path, value } if !path.kind().admits(value) => {
                    let expected = path.kind().description();
                    let found = quoted(&value.to_string());
                    return Err(fault(format!("{path} takes {expected}, not {found}")));
                }
                Action::Named { name } if !matches!(Predicate::from_word(name), Some(Predicate::Action(_))) => {
                    return Err(fault(format!(
                        "{} cannot name an action; use an UPPER_CASE word of at most {} characters, other than POST, \
                         DELETE and RULE",
                        quoted(name),
                        limits::NAME_LENGTH
                    )));
                }
                Action::Rule { name, formula } => {
                    rule::check_name(name, Span::default()).map_err(|error| fault(error.to_string()))?;
                    if rules.iter().any(|rule| rule.name() == name) {
                        return Err(fault(format!("two rules are named {name}; rename one")));
                    }
                    let rule = Rule::new(name, formula).map_err(|error| {
                        let (line, column) = error.span.position_in(formula);
                        fault(format!("rule {name}, line {line}, column {column}: {error}"))
                    })?;
                    rules.push(Arc::new(rule));
                }
                _ => {}
            }
        }
        Ok(Self { actions, rules })
    }

    /// Checks that a log of `version` can hold it: that its rules are in that version's language, and that its paths
    /// are within that version's limit.
    pub fn check_version(&self, version: Version) -> Result<(), Malformed> {
        let mut rules = self.rules.iter();
        for (index, action) in self.actions.iter().enumerate() {
            let checked = match action {
                Action::Post { path, .. } | Action::Delete { path } => check_path_length(path.as_str(), version),
                Action::Rule { .. } => rules.next().map_or(Ok(()), |rule| rule.check_version(version)),
                Action::Named { .. } => Ok(()),
            };
            checked.map_err(|message| Malformed { action: Some(index), message })?;
        }
        Ok(())
    }

    /// Whether it does nothing but delete values.
    pub fn only_deletes(&self) -> bool {
        self.actions.iter().all(|action| matches!(action, Action::Delete { .. }))
    }

    /// Whether it does nothing but delete `.id` values.
    pub fn only_removes_keys(&self) -> bool {
        self.actions.iter().all(|action| matches!(action, Action::Delete { path } if path.kind() == Type::Id))
    }

    /// The actions, in their order.
    pub fn actions(&self) -> &[Action] {
        &self.actions
    }

    /// The rules that it adds.
    pub fn rules(&self) -> &[Arc<Rule>] {
        &self.rules
    }

    /// The paths that it posts or deletes.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.actions.iter().filter_map(Action::path)
    }

    /// What it posts.
    pub fn posts(&self) -> impl Iterator<Item = (&Path, &Value)> {
        self.actions.iter().filter_map(|action| match action {
            Action::Post { path, value } => Some((path, value)),
            _ => None,
        })
    }

    /// The value that it posts at `path`.
    pub fn posted(&self, path: &str) -> Option<&Value> {
        self.posts().find(|(posted, _)| posted.as_str() == path).map(|(_, value)| value)
    }

    /// The names of its named actions.
    pub fn named(&self) -> impl Iterator<Item = &str> {
        self.actions.iter().filter_map(|action| match action {
            Action::Named { name } => Some(name.as_str()),
            _ => None,
        })
    }
}

impl Serialize for Change {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.actions.serialize(serializer)
    }
}
