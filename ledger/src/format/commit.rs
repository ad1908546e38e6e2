//! Commits: what signers sign.

use std::sync::Arc;

use contract_lang::{Action, Change, Path, Type};
use serde::{Serialize, Serializer};
use serde_json::Value;
use wording::{quoted, suggest};

use super::json::Object;
use super::{CommitId, HexError, LogId, PublicKey, Rejection, json, limits};

/// What the signed bytes start with, so that a signature on a commit is valid for nothing else.
const DOMAIN: &[u8] = b"countersign/v1\n";
/// A value lies in an action, in the list of actions, in the commit, in the envelope.
const LEVELS_ABOVE_A_VALUE: usize = 4;

/// A well-formed commit. Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct Commit(Arc<Inner>);

/// A commit's content, and what is worked out from it once.
#[derive(Debug)]
struct Inner {
    content: Content,
    signed_bytes: Vec<u8>,
    id: CommitId,
}

#[derive(Debug, Serialize)]
struct Content {
    log: LogId,
    contract: String,
    parent: Option<CommitId>,
    actions: Change,
}

impl Commit {
    /// Checks the shape and the limits, and works out the signed bytes and the id.
    pub fn new(log: LogId, contract: &str, parent: Option<CommitId>, actions: Vec<Action>) -> Result<Self, Rejection> {
        Rejection::unless_within(actions.len(), contract_lang::limits::ACTIONS, "actions in a commit")?;
        let actions = Change::new(actions).map_err(|error| match error.action {
            Some(index) => Rejection::malformed(action_at(index), error),
            None => Rejection::malformed("commit.actions", error),
        })?;
        for (index, action) in actions.actions().iter().enumerate() {
            if let Action::Post { path, value } = action {
                check_value(path, value).map_err(|why| Rejection::malformed(action_at(index), why))?;
            }
        }
        let content = Content { log, contract: contract.to_owned(), parent, actions };
        let mut signed_bytes = DOMAIN.to_vec();
        json::write_canonical(&mut signed_bytes, &content);
        Rejection::unless_within(signed_bytes.len(), limits::SIGNED_BYTES, "signed bytes in a commit")?;
        let id = CommitId(*blake3::hash(&signed_bytes).as_bytes());
        Ok(Self(Arc::new(Inner { content, signed_bytes, id })))
    }

    pub(super) fn from_json(commit: Object) -> Result<Self, Rejection> {
        let mut commit = commit.only(&["log", "contract", "parent", "actions"])?;
        let parent = match commit.value("parent")? {
            Value::Null => None,
            Value::String(id) => Some(id.parse().map_err(|error| commit.fault("parent", error))?),
            other => return Err(json::wrong_type("commit.parent", "a commit id or null", &other)),
        };
        let mut actions = Vec::new();
        for (index, action) in commit.array("actions")?.into_iter().enumerate() {
            actions.push(action_from_json(index, action)?);
        }
        Self::new(commit.parsed("log")?, &commit.text("contract")?, parent, actions)
    }

    /// The log that it is for.
    pub fn log(&self) -> LogId {
        self.0.content.log
    }

    /// The contract that it is for.
    pub fn contract(&self) -> &str {
        &self.0.content.contract
    }

    /// The commit that it follows; `None` for a contract's first.
    pub fn parent(&self) -> Option<CommitId> {
        self.0.content.parent
    }

    /// What it does.
    pub fn change(&self) -> &Change {
        &self.0.content.actions
    }

    /// Its id.
    pub fn id(&self) -> CommitId {
        self.0.id
    }

    /// What its signatures cover.
    pub fn signed_bytes(&self) -> &[u8] {
        &self.0.signed_bytes
    }

    /// Its RFC 8785 form.
    pub fn canonical(&self) -> &[u8] {
        &self.0.signed_bytes[DOMAIN.len()..]
    }
}

impl Serialize for Commit {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.content.serialize(serializer)
    }
}

/// The place of an action, as an error names it.
fn action_at(index: usize) -> String {
    format!("commit.actions[{index}]")
}

/// Checks what the rule language cannot: that the value fits in an envelope, and that a key is a usable one.
fn check_value(path: &Path, value: &Value) -> Result<(), String> {
    if json::depth(value) + LEVELS_ABOVE_A_VALUE > limits::JSON_DEPTH {
        return Err(json::too_deep());
    }
    if path.kind() == Type::Id
        && let Some(text) = value.as_str()
    {
        let key: PublicKey = text.parse().map_err(|error: HexError| error.to_string())?;
        key.check_usable()?;
    }
    Ok(())
}

fn action_from_json(index: usize, value: Value) -> Result<Action, Rejection> {
    let mut action = Object::new(action_at(index), value)?;
    let path = |action: &mut Object| Path::new(action.text("path")?).map_err(|error| action.fault("path", error));
    Ok(match action.text("op")?.as_str() {
        "post" => {
            action = action.only(&["path", "value"])?;
            Action::Post { path: path(&mut action)?, value: action.value("value")? }
        }
        "delete" => Action::Delete { path: path(&mut action.only(&["path"])?)? },
        "rule" => {
            action = action.only(&["name", "formula"])?;
            Action::Rule { name: action.text("name")?, formula: action.text("formula")? }
        }
        "action" => Action::Named { name: action.only(&["name"])?.text("name")? },
        other => {
            let known = ["post", "delete", "rule", "action"];
            return Err(action.fault("op", format!("unknown op {}; {}", quoted(other), suggest(other, known))));
        }
    })
}
