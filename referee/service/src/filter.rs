//! Picking entries out of a log by what they hold.

use std::ops::Range;
use std::str::FromStr;

use contract_lang::{Action, Type};
use ledger::{Body, Entry, PublicKey};
use memchr::memmem;
use serde_json::Value;

/// What became of an entry's commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// It was accepted.
    Accepted,
    /// It was refused with the signatures that were sent. It may have been accepted later.
    Refused,
    /// One key declined it.
    Declined,
}

impl Outcome {
    /// That of `entry`, if it has a commit.
    pub fn of(entry: &Entry) -> Option<Self> {
        match entry.body {
            Body::Commit(_) => Some(Self::Accepted),
            Body::Refusal(..) if entry.is_decline() => Some(Self::Declined),
            Body::Refusal(..) => Some(Self::Refused),
            Body::Charter(_) | Body::Ruling => None,
        }
    }

    /// The word for it.
    pub fn word(self) -> &'static str {
        match self {
            Self::Accepted => "accepted",
            Self::Refused => "refused",
            Self::Declined => "declined",
        }
    }
}

impl FromStr for Outcome {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut all = [Self::Accepted, Self::Refused, Self::Declined].into_iter();
        all.find(|one| one.word().eq_ignore_ascii_case(text.trim())).ok_or("expected accepted, refused or declined")
    }
}

/// Conditions on an entry. It matches if it meets all that are set.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Filter {
    /// Its commit is for this contract.
    pub contract: Option<String>,
    /// This key has signed its commit, or declined it.
    pub signer: Option<PublicKey>,
    /// Its commit has this named action, in upper case. `POST`, `DELETE` and `RULE` stand for the other kinds.
    pub action: Option<String>,
    /// Its commit posts or deletes at this path, or below it.
    pub path: Option<String>,
    /// Its commit had this outcome.
    pub verdict: Option<Outcome>,
    /// Its time lies here, in Unix milliseconds.
    pub time: Option<Range<u64>>,
    /// Its commit has this text, in lower case, somewhere: in its id, its nonce, a name, a path, a value or a rule.
    pub text: Option<String>,
    /// Its commit posts or deletes a key.
    pub changes_keys: bool,
}

impl Filter {
    /// It is false only if the entry with these canonical bytes cannot match. This is far quicker than parsing it.
    pub fn may_match(&self, entry: &[u8]) -> bool {
        let has = |part: &str| memmem::find(entry, part.as_bytes()).is_some();
        let is_written_as_it_is = |text: &&String| !text.contains(|c: char| c < ' ' || c == '"' || c == '\\');
        let named_action = self.action.as_deref().filter(|name| !matches!(*name, "POST" | "DELETE" | "RULE"));
        let mark_of_verdict = self.verdict.map(|verdict| match verdict {
            Outcome::Accepted => "\"kind\":\"commit\"",
            Outcome::Refused => "\"kind\":\"refusal\"",
            Outcome::Declined => "\"code\":\"declined\"",
        });
        (!self.changes_keys || has(".id\""))
            && [named_action, mark_of_verdict, self.path.as_deref()].into_iter().flatten().all(has)
            && self.contract.iter().filter(is_written_as_it_is).all(|name| has(name))
            && self.signer.is_none_or(|key| has(&key.to_string()))
            && self
                .text
                .iter()
                .filter(is_written_as_it_is)
                .all(|text| lower_case(&String::from_utf8_lossy(entry)).contains(text))
    }

    /// Whether `entry` meets every condition.
    pub fn matches(&self, entry: &Entry) -> bool {
        let envelope = entry.envelope();
        let commit = envelope.map(|envelope| &envelope.commit);
        let actions = commit.map_or(&[][..], |commit| commit.change().actions());
        let paths = || actions.iter().filter_map(Action::path);
        let has_text = |text: &String| {
            let is_in = |whole: &str| lower_case(whole).contains(text);
            commit.is_some_and(|commit| commit.id().to_string().starts_with(text) || commit.nonce().is_some_and(is_in))
                || actions.iter().any(|action| mentions(action, &is_in))
                || entry.ruling.as_ref().is_some_and(|ruling| holds(ruling, &is_in))
        };
        self.contract.as_deref().is_none_or(|name| commit.is_some_and(|commit| commit.contract() == name))
            && self.signer.is_none_or(|key| envelope.is_some_and(|envelope| envelope.signatures.contains_key(&key)))
            && self.action.as_deref().is_none_or(|name| actions.iter().any(|action| name_of(action) == name))
            && self.path.as_deref().is_none_or(|root| paths().any(|path| path.is_under(root)))
            && self.verdict.is_none_or(|verdict| Outcome::of(entry) == Some(verdict))
            && self.time.as_ref().is_none_or(|span| span.contains(&entry.time))
            && (!self.changes_keys || paths().any(|path| path.kind() == Type::Id))
            && self.text.as_ref().is_none_or(has_text)
    }

    /// Sets the text to look for, whatever its case.
    pub fn set_text(&mut self, text: &str) {
        self.text = Some(lower_case(text));
    }

    /// Sets the path to look under, with or without its outer slashes.
    pub fn set_path(&mut self, path: &str) {
        self.path = Some(format!("/{}", path.trim().trim_matches('/')));
    }
}

/// Each character goes by itself, so a part of a text has a part of the text's lower case.
fn lower_case(text: &str) -> String {
    if text.is_ascii() { text.to_ascii_lowercase() } else { text.chars().flat_map(char::to_lowercase).collect() }
}

/// The word by which a rule names `action`.
fn name_of(action: &Action) -> &str {
    match action {
        Action::Post { .. } => "POST",
        Action::Delete { .. } => "DELETE",
        Action::Rule { .. } => "RULE",
        Action::Named { name } => name,
    }
}

fn mentions(action: &Action, is_in: &dyn Fn(&str) -> bool) -> bool {
    match action {
        Action::Post { path, value } => is_in(path.as_str()) || holds(value, is_in),
        Action::Delete { path } => is_in(path.as_str()),
        Action::Rule { name, formula } => is_in(name) || is_in(formula),
        Action::Named { name } => is_in(name),
    }
}

fn holds(value: &Value, is_in: &dyn Fn(&str) -> bool) -> bool {
    match value {
        Value::String(text) => is_in(text),
        Value::Array(items) => items.iter().any(|item| holds(item, is_in)),
        Value::Object(members) => members.iter().any(|(name, inner)| is_in(name) || holds(inner, is_in)),
        other => is_in(&other.to_string()),
    }
}
