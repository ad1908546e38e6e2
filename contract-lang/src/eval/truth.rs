//! Whether an atom is true of one commit.

use serde_json::Value;

use super::stored::has_property;
use super::terms::Readings;
use super::totals::Totals;
use crate::syntax::Atom;
use crate::{Action, Change, Operand, Pattern, Predicate, Signers, State};

/// All that an atom can see: what a commit does, who signed it and when, and the state before it.
#[derive(Clone, Copy)]
pub(crate) struct CommitInState<'a> {
    pub state: &'a State,
    pub change: &'a Change,
    pub signers: &'a Signers,
    /// The time of the commit, in Unix milliseconds.
    pub time: u64,
    /// The tallies of the rule that is looking. Its monitor fills them in.
    pub totals: Totals<'a>,
}

impl<'a> CommitInState<'a> {
    pub fn new(state: &'a State, change: &'a Change, signers: &'a Signers, time: u64) -> Self {
        Self { state, change, signers, time, totals: Totals::default() }
    }

    /// The part of it that terms read.
    pub fn readings(self) -> Readings<'a> {
        Readings { state: self.state, change: Some(self.change), time: self.time, totals: self.totals }
    }

    /// How many distinct keys under `root` signed.
    pub fn signed_under(&self, root: &str) -> u64 {
        self.signers_under(root).count() as u64
    }

    /// Whether at least `needed` did. This looks no further than it must.
    fn has_signers_under(&self, root: &str, needed: u64) -> bool {
        (0..needed).zip(self.signers_under(root)).count() as u64 == needed
    }

    fn signers_under(&self, root: &str) -> impl Iterator<Item = &String> {
        self.signers.iter().filter(move |key| self.state.paths_of(key, root).next().is_some())
    }

    /// Whether `value` is the key of a signer.
    fn is_signer(&self, value: Option<&Value>) -> bool {
        value.and_then(Value::as_str).is_some_and(|key| self.signers.contains(key))
    }
}

impl Atom {
    /// Whether it is true of `commit`, with `name` for the variable.
    pub(crate) fn holds(&self, commit: CommitInState<'_>, name: &str) -> bool {
        match self {
            Self::Plain(predicate) => predicate.holds(commit, name),
            _ => commit.readings().holds(self, name),
        }
    }
}

impl Predicate {
    /// Whether it is true of `commit`, with `name` for the variable.
    pub(crate) fn holds(&self, commit: CommitInState<'_>, name: &str) -> bool {
        let path = self.path().map(|pattern| pattern.resolve(name)).unwrap_or_default();
        let CommitInState { state, change, signers, .. } = commit;
        match self {
            Self::SignedBy(_) => commit.is_signer(state.get(&path)),
            Self::AnySigned(_) => commit.has_signers_under(&path, 1),
            Self::AllSigned(_) => {
                let mut keys = state.keys_under(&path).peekable();
                keys.peek().is_some() && keys.all(|(_, key)| signers.contains(key))
            }
            Self::Threshold(needed, _) => commit.has_signers_under(&path, *needed),
            Self::Modifies(_) => change.paths().any(|changed| changed.is_under(&path)),
            Self::PostsUnder(_) => change.posts().any(|(posted, _)| posted.is_under(&path)),
            Self::Sets(_, text) => change.posted(&path).is_some_and(|value| value == text),
            Self::PostsOwnKey(_) => commit.is_signer(change.posted(&path)),
            Self::Post => change.posts().next().is_some(),
            Self::Delete => change.actions().iter().any(|action| matches!(action, Action::Delete { .. })),
            Self::Rule => !change.rules().is_empty(),
            Self::Action(wanted) => change.named().any(|named| named == wanted),
            _ => self.holds_in(state, name),
        }
    }

    /// Whether a predicate about the state is true of `state`. Any other is false.
    pub(crate) fn holds_in(&self, state: &State, name: &str) -> bool {
        let value = |pattern: &Pattern| state.get(&pattern.resolve(name));
        let number = |pattern: &Pattern| value(pattern).and_then(Value::as_i64);
        match self {
            Self::StateExists(path) => state.paths_under(&path.resolve(name)).next().is_some(),
            Self::HasProperty(path, member) => state.has_property(&path.resolve(name), member),
            Self::Num(comparison, path, Operand::Path(other)) => match (number(path), number(other)) {
                (Some(left), Some(right)) => comparison.holds(left, right),
                _ => false,
            },
            _ => self.path().and_then(value).is_some_and(|value| self.holds_of(value)),
        }
    }

    /// Whether a predicate about one stored value is true when that is `value`. Any other is false.
    pub(crate) fn holds_of(&self, value: &Value) -> bool {
        match self {
            Self::StateExists(_) => true,
            Self::HasProperty(_, member) => has_property(value, member),
            Self::Text(test, _, constant) => value.as_str().is_some_and(|text| test.holds(text, constant)),
            Self::Num(comparison, _, Operand::Number(right)) => {
                value.as_i64().is_some_and(|left| comparison.holds(left, *right))
            }
            Self::InRange(_, low, high) => value.as_i64().is_some_and(|number| (*low..=*high).contains(&number)),
            Self::Bool(wanted, _) => value == wanted,
            _ => false,
        }
    }
}
