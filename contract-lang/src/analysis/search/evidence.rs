//! Evidence: commits that have been through the real checker, written as a scenario.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::{Serialize, Serializer};
use serde_json::Value;
use toml_writer::ToTomlValue;

use super::toml_form::{Item, Key, Section};
use crate::analysis::model::Attempt;
use crate::syntax::time::{Period, datetime_of};
use crate::{Action, Path, State, Type, limits};

/// The time at which the scenarios of a test file start, in Unix milliseconds: 2000-01-01T00:00:00Z.
pub const SCENARIO_START: u64 = 946_684_800_000;

/// Commits with the verdicts that the real checker gave them. It prints as a `[[scenario]]` for a test file.
#[derive(Clone, Debug)]
pub struct Evidence {
    /// What it shows.
    pub name: String,
    /// Each commit, and the rules that refused it.
    pub commits: Vec<(Attempt, Vec<String>)>,
    /// The time at which it starts, in Unix milliseconds.
    pub(super) start: u64,
    /// The time of each commit.
    pub(super) times: Vec<u64>,
    /// The name of each member, by key.
    members: Arc<BTreeMap<String, String>>,
    /// The name of each other key that the commits use.
    strangers: BTreeMap<String, String>,
}

impl Evidence {
    pub(crate) fn empty(members: Arc<BTreeMap<String, String>>, start: u64) -> Self {
        Self { name: String::new(), commits: Vec::new(), start, times: Vec::new(), members, strangers: BTreeMap::new() }
    }

    pub(super) fn learn_names(&mut self, names: BTreeMap<String, String>) {
        self.strangers.extend(names.into_iter().filter(|(key, _)| !self.members.contains_key(key)));
    }

    pub(crate) fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// The time at which each commit was judged, in Unix milliseconds.
    pub fn times(&self) -> &[u64] {
        &self.times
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

    /// The entry that gives `path` its value. A test file writes a key as `@` and its holder's name, if it has one.
    fn assignment(&self, path: &Path, value: &Value) -> (Key, Item) {
        let item = match value.as_str() {
            Some(key) if path.kind() == Type::Id && self.name_of(key) != key => {
                Item::Text(format!("@{}", self.name_of(key)))
            }
            _ => Item::from(value),
        };
        (Key::Quoted(path.to_string()), item)
    }

    /// One `[[scenario.commit]]`. `refusing` names the rules that refused it. Time passes from `before` to `time` first.
    fn commit_section(&self, attempt: &Attempt, refusing: &[String], before: u64, time: u64) -> Section {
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
        if let Some((key, text)) = passing_of_time(before, time) {
            section.add(key, Item::Text(text));
        }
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

/// The entry that lets time pass from `before` to `time`: `wait` for what could be a window, and otherwise `at`.
fn passing_of_time(before: u64, time: u64) -> Option<(&'static str, String)> {
    let length = time.checked_sub(before).filter(|length| *length > 0)?;
    match Period::of_milliseconds(length).filter(|_| length <= limits::WINDOW_MILLISECONDS) {
        Some(period) => Some(("wait", period.to_string())),
        None => Some(("at", datetime_of(time.try_into().ok()?)?)),
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut scenario = Section::new("[[scenario]]");
        scenario.add("name", Item::text(&self.name));
        write!(f, "{scenario}")?;
        // A test file's scenarios all start at one time, so one from a live contract first catches up with that.
        let mut before = self.start.min(SCENARIO_START);
        for (place, (attempt, refusing)) in self.commits.iter().enumerate() {
            let time = self.times.get(place).copied().unwrap_or(before);
            write!(f, "{}", self.commit_section(attempt, refusing, before, time))?;
            before = time;
        }
        Ok(())
    }
}

impl Serialize for Evidence {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
