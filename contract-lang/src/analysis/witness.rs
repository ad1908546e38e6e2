//! Evidence: commits that have been through the real checker, written as a scenario.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::world::World;
use crate::text::is_unprintable;
use crate::{Action, Change, Contract, Denial, Signers, State, Type};

/// A commit that a search came up with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attempt {
    /// What it does.
    pub actions: Vec<Action>,
    /// The keys that sign it.
    pub signers: Signers,
}

/// Commits with the verdicts that the real checker gave them. It prints as a `[[scenario]]` for a test file.
#[derive(Clone, Debug)]
pub struct Witness {
    /// What it shows.
    pub name: String,
    /// Each commit, and the rules that refused it.
    pub commits: Vec<(Attempt, Vec<String>)>,
    /// The contract after them.
    pub(super) contract: Contract,
    names: BTreeMap<String, String>,
}

impl Witness {
    pub(super) fn begin(contract: &Contract, world: &World) -> Self {
        let names = world.keys.iter().map(|key| (key.text.clone(), key.name.clone())).collect();
        Self { name: String::new(), commits: Vec::new(), contract: contract.clone(), names }
    }

    /// Adds `attempt` if the checker's verdict on it is the one claimed.
    pub(super) fn then(mut self, attempt: &Attempt, accepted: bool) -> Option<Self> {
        let mut attempt = attempt.clone();
        for action in &mut attempt.actions {
            while let Action::Rule { name, .. } = action
                && self.contract.rules().any(|rule| rule.name() == name)
            {
                name.push('_');
            }
        }
        let refusing = match self.contract.commit(&Change::new(attempt.actions.clone()).ok()?, &attempt.signers) {
            Ok(()) if accepted => Vec::new(),
            Err(Denial::Refused(refusals)) if !accepted => refusals.into_iter().map(|refusal| refusal.name).collect(),
            _ => return None,
        };
        self.commits.push((attempt, refusing));
        Some(self)
    }

    pub(super) fn after(self, history: &[Attempt]) -> Option<Self> {
        history.iter().try_fold(self, |witness, attempt| witness.then(attempt, true))
    }

    /// Adds a refusal of `actions` signed by every key that the contract now has but `except`.
    pub(super) fn refused_to_all(self, actions: &[Action], except: &Signers) -> Option<Self> {
        let keys = self.contract.state().keys_under("/").map(|(_, key)| key.to_owned());
        let attempt =
            Attempt { actions: actions.to_vec(), signers: keys.filter(|key| !except.contains(key)).collect() };
        self.then(&attempt, false)
    }

    pub(super) fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// What a key is called.
    pub fn name_of<'a>(&'a self, key: &'a str) -> &'a str {
        self.names.get(key).map_or(key, String::as_str)
    }

    fn value(&self, path: &crate::Path, value: &Value) -> String {
        match value.as_str().filter(|_| path.kind() == Type::Id) {
            Some(key) => string(&format!("@{}", self.name_of(key))),
            None => toml_value(value),
        }
    }

    /// The `[state]` table that gives a test file the values in `state`, under this witness's names for the keys.
    pub fn state_table(&self, state: &State) -> String {
        state.under("/").fold("[state]\n".into(), |table, (path, value)| {
            format!("{table}\"{path}\" = {}\n", self.value(path, value))
        })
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
        for (Attempt { actions, signers }, refusing) in &self.commits {
            let (mut posts, mut deletes, mut rules, mut named) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
            for action in actions {
                match action {
                    Action::Post { path, value } => posts.push(format!("\"{path}\" = {}", self.value(path, value))),
                    Action::Delete { path } => deletes.push(string(path.as_str())),
                    Action::Rule { name, formula } => rules.push(format!("{name} = {}", string(formula))),
                    Action::Named { name } => named.push(string(name)),
                }
            }
            writeln!(f, "[[scenario.commit]]")?;
            let parts = [
                ("post", posts, table as fn(_) -> _),
                ("delete", deletes, array),
                ("rule", rules, table),
                ("action", named, array),
            ];
            for (key, items, wrap) in parts.into_iter().filter(|(_, items, _)| !items.is_empty()) {
                writeln!(f, "{key} = {}", wrap(items))?;
            }
            let mut signed: Vec<String> = signers.iter().map(|key| string(self.name_of(key))).collect();
            signed.sort();
            writeln!(f, "signed = {}", array(signed))?;
            match refusing.is_empty() {
                true => writeln!(f, "expect = \"accepted\"")?,
                false => writeln!(
                    f,
                    "expect = \"refused\"\nby = {}",
                    array(refusing.iter().map(|rule| string(rule)).collect())
                )?,
            }
        }
        Ok(())
    }
}

impl Serialize for Witness {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
