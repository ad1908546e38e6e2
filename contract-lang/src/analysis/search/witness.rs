//! Evidence: commits that have been through the real checker, written as a scenario.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::analysis::model::Attempt;
use crate::{Action, Path, State, Type};
use wording::is_unprintable;

/// Commits with the verdicts that the real checker gave them. It prints as a `[[scenario]]` for a test file.
#[derive(Clone, Debug)]
pub struct Witness {
    /// What it shows.
    pub name: String,
    /// Each commit, and the rules that refused it.
    pub commits: Vec<(Attempt, Vec<String>)>,
    /// The name of each member, by key.
    members: Arc<BTreeMap<String, String>>,
    /// The name of each other key that the commits use.
    strangers: BTreeMap<String, String>,
}

impl Witness {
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

    /// The `[state]` table that gives a test file the values in `state`, under this witness's names for the keys.
    pub fn state_table(&self, state: &State) -> String {
        let lines = state.under("/").map(|(path, value)| format!("{}\n", self.assignment(path, value)));
        std::iter::once("[state]\n".to_owned()).chain(lines).collect()
    }

    fn assignment(&self, path: &Path, value: &Value) -> String {
        let value = match value.as_str().filter(|_| path.kind() == Type::Id) {
            Some(key) => string(&format!("@{}", self.name_of(key))),
            None => toml_value(value),
        };
        format!("\"{path}\" = {value}")
    }

    fn write_commit(&self, f: &mut fmt::Formatter<'_>, attempt: &Attempt, refusing: &[String]) -> fmt::Result {
        let mut posts = Vec::new();
        let mut deletes = Vec::new();
        let mut rules = Vec::new();
        let mut named = Vec::new();
        for action in &attempt.actions {
            match action {
                Action::Post { path, value } => posts.push(self.assignment(path, value)),
                Action::Delete { path } => deletes.push(string(path.as_str())),
                Action::Rule { name, formula } => rules.push(format!("{name} = {}", string(formula))),
                Action::Named { name } => named.push(string(name)),
            }
        }
        writeln!(f, "[[scenario.commit]]")?;
        if !posts.is_empty() {
            writeln!(f, "post = {}", table(posts))?;
        }
        if !deletes.is_empty() {
            writeln!(f, "delete = {}", array(deletes))?;
        }
        if !rules.is_empty() {
            writeln!(f, "rule = {}", table(rules))?;
        }
        if !named.is_empty() {
            writeln!(f, "action = {}", array(named))?;
        }
        let mut signed: Vec<String> = attempt.signers.iter().map(|key| string(self.name_of(key))).collect();
        signed.sort();
        writeln!(f, "signed = {}", array(signed))?;
        if refusing.is_empty() {
            return writeln!(f, "expect = \"accepted\"");
        }
        writeln!(f, "expect = \"refused\"")?;
        writeln!(f, "by = {}", array(refusing.iter().map(|rule| string(rule)).collect()))
    }
}

fn string(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if is_unprintable(c) => format!("\\u{:04x}", u32::from(c)),
        _ => c.into(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

/// TOML has no null, and no predicate tells one from an empty table.
fn toml_value(value: &Value) -> String {
    match value {
        Value::String(text) => string(text),
        Value::Array(items) => array(items.iter().map(toml_value).collect()),
        Value::Object(members) => {
            table(members.iter().map(|(key, value)| format!("{} = {}", string(key), toml_value(value))).collect())
        }
        Value::Null => table(Vec::new()),
        other => other.to_string(),
    }
}

fn array(items: Vec<String>) -> String {
    format!("[{}]", items.join(", "))
}

fn table(members: Vec<String>) -> String {
    if members.is_empty() { "{}".into() } else { format!("{{ {} }}", members.join(", ")) }
}

impl fmt::Display for Witness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "[[scenario]]\nname = {}", string(&self.name))?;
        self.commits.iter().try_for_each(|(attempt, refusing)| self.write_commit(f, attempt, refusing))
    }
}

impl Serialize for Witness {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
