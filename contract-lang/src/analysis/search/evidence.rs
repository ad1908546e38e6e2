//! Evidence: commits that have been through the real checker, written as a scenario.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::{Serialize, Serializer};
use serde_json::Value;
use toml_writer::ToTomlValue;

use super::toml_form::{Item, Key, Section};
use crate::analysis::model::Attempt;
use crate::{Action, Path, State, Type};

/// The time at which the scenarios of a test file start, in Unix milliseconds: 2000-01-01T00:00:00Z.
pub const SCENARIO_START: u64 = 946_684_800_000;

/// Commits with the verdicts that the real checker gave them. It prints as a `[[scenario]]` for a test file.
#[derive(Clone, Debug)]
pub struct Evidence {
    /// What it shows.
    pub name: String,
    /// Each commit, and the rules that refused it.
    pub commits: Vec<(Attempt, Vec<String>)>,
    /// The name of each member, by key.
    members: Arc<BTreeMap<String, String>>,
    /// The name of each other key that the commits use.
    strangers: BTreeMap<String, String>,
}

impl Evidence {
    pub(crate) fn empty(members: Arc<BTreeMap<String, String>>) -> Self {
        Self { name: String::new(), commits: Vec::new(), members, strangers: BTreeMap::new() }
    }

    pub(super) fn learn_names(&mut self, names: BTreeMap<String, String>) {
        self.strangers.extend(names.into_iter().filter(|(key, _)| !self.members.contains_key(key)));
    }

    pub(crate) fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// What a key is called.
    pub fn name_of<'a>(&'a self, key: &'a str) -> &'a str {
        self.members.get(key).or_else(|| self.strangers.get(key)).map_or(key, String::as_str)
    }

    /// The `[state]` table that gives a test file the values in `state`, under the names that the keys have here.
    pub fn state_table(&self, state: &State) -> String {
        let entries = state.under("/").map(|(path, value)| self.assignment(path, value)).collect();
        Section { header: "[state]", entries }.to_string()
    }

    /// The entry that gives `path` its value. A test file writes a key as `@` and the name of its holder.
    fn assignment(&self, path: &Path, value: &Value) -> (Key, Item) {
        let item = match value.as_str() {
            Some(key) if path.kind() == Type::Id => Item::Text(format!("@{}", self.name_of(key))),
            _ => Item::from(value),
        };
        (Key::Quoted(path.to_string()), item)
    }

    /// One `[[scenario.commit]]`. `refusing` names the rules that refused it.
    fn commit_section(&self, attempt: &Attempt, refusing: &[String]) -> Section {
        let mut posts = Vec::new();
        let mut deletes = Vec::new();
        let mut rules = Vec::new();
        let mut named = Vec::new();
        for action in &attempt.actions {
            match action {
                Action::Post { path, value } => posts.push(self.assignment(path, value)),
                Action::Delete { path } => deletes.push(Item::text(path.as_str())),
                Action::Rule { name, formula } => rules.push((Key::Bare(name.clone()), Item::text(formula))),
                Action::Named { name } => named.push(Item::text(name)),
            }
        }
        let mut signed: Vec<Item> = attempt.signers.iter().map(|key| Item::text(self.name_of(key))).collect();
        signed.sort_by_cached_key(ToTomlValue::to_toml_value);

        let mut section = Section::new("[[scenario.commit]]");
        if !posts.is_empty() {
            section.add("post", Item::Table(posts));
        }
        if !deletes.is_empty() {
            section.add("delete", Item::Array(deletes));
        }
        if !rules.is_empty() {
            section.add("rule", Item::Table(rules));
        }
        if !named.is_empty() {
            section.add("action", Item::Array(named));
        }
        section.add("signed", Item::Array(signed));
        if refusing.is_empty() {
            section.add("expect", Item::text("accepted"));
        } else {
            section.add("expect", Item::text("refused"));
            section.add("by", Item::Array(refusing.iter().map(|rule| Item::text(rule)).collect()));
        }
        section
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut scenario = Section::new("[[scenario]]");
        scenario.add("name", Item::text(&self.name));
        write!(f, "{scenario}")?;
        for (attempt, refusing) in &self.commits {
            write!(f, "{}", self.commit_section(attempt, refusing))?;
        }
        Ok(())
    }
}

impl Serialize for Evidence {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
