//! Commits: what signers sign.
//!
//! A commit either names the head that it follows, or *floats*: it names none, and can be accepted on any head, at most
//! once, until it expires. Only a log of version 2 takes floating commits.

use std::sync::{Arc, OnceLock};

use contract_lang::limits::MAX_INTEGER;
use contract_lang::{Action, Change, Path, Type, Version};
use serde::{Serialize, Serializer};
use serde_json::Value;
use wording::{quoted, suggest};

use super::json::Object;
use super::{CommitId, HexError, LogId, PublicKey, Rejection, json, limits};

/// What the signed bytes start with, so that a signature on a commit is valid for nothing else.
const DOMAIN: &[u8] = b"countersign/v1\n";
/// What the bytes of a decline start with, so that a refusal of a commit can never pass for consent to it.
const DECLINE_DOMAIN: &[u8] = b"countersign/decline/v1\n";
/// A value lies in an action, in the list of actions, in the commit, in the envelope.
const LEVELS_ABOVE_A_VALUE: usize = 4;
/// A commit whose actions take no more memory than this is not worth packing.
const LIGHT_BYTES: usize = 32 * 1024;

/// A well-formed commit. Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct Commit(Arc<Inner>);

/// A commit's content, and what is worked out from it once.
#[derive(Debug)]
struct Inner {
    header: Header,
    /// In a packed commit this is empty until it is asked for.
    change: OnceLock<Change>,
    signed_bytes: Vec<u8>,
    id: CommitId,
}

#[derive(Serialize)]
struct Content<'a> {
    #[serde(flatten)]
    header: &'a Header,
    actions: &'a Change,
}

/// All of a commit's content but its actions.
#[derive(Clone, Debug, Serialize)]
struct Header {
    log: LogId,
    contract: String,
    #[serde(skip_serializing_if = "Parent::is_floating")]
    parent: Parent,
    #[serde(skip_serializing_if = "Option::is_none")]
    expires: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    nonce: Option<String>,
}

/// What a commit says of the commit before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
enum Parent {
    /// The contract must have this head, or none yet.
    Head(Option<CommitId>),
    /// Any head will do.
    Floating,
}

impl Parent {
    fn is_floating(&self) -> bool {
        *self == Self::Floating
    }
}

impl Commit {
    /// A commit on the head `parent`. It checks the shape and the limits, and works out the signed bytes and the id.
    pub fn new(log: LogId, contract: &str, parent: Option<CommitId>, actions: Vec<Action>) -> Result<Self, Rejection> {
        let header =
            Header { log, contract: contract.to_owned(), parent: Parent::Head(parent), expires: None, nonce: None };
        Self::from_content(header, checked_change(actions)?)
    }

    /// A commit that can be accepted on any head, at most once, before the Unix millisecond `expires`.
    pub fn floating(log: LogId, contract: &str, expires: u64, actions: Vec<Action>) -> Result<Self, Rejection> {
        let header = Header {
            log,
            contract: contract.to_owned(),
            parent: Parent::Floating,
            expires: Some(expires),
            nonce: None,
        };
        Self::from_content(header, checked_change(actions)?)
    }

    /// A commit like this one that is refused from the Unix millisecond `expires` on. It has another id.
    pub fn with_expiry(&self, expires: u64) -> Result<Self, Rejection> {
        Self::from_content(Header { expires: Some(expires), ..self.0.header.clone() }, self.change().clone())
    }

    /// A commit like this one, told apart from it by `nonce`. It has another id.
    pub fn with_nonce(&self, nonce: &str) -> Result<Self, Rejection> {
        Self::from_content(Header { nonce: Some(nonce.to_owned()), ..self.0.header.clone() }, self.change().clone())
    }

    fn from_content(header: Header, change: Change) -> Result<Self, Rejection> {
        if header.expires.is_some_and(|expires| expires > MAX_INTEGER.unsigned_abs()) {
            let why = format!("it is above {MAX_INTEGER}; give a time in Unix milliseconds");
            return Err(Rejection::malformed("commit.expires", why));
        }
        if header.nonce.as_ref().is_some_and(|nonce| nonce.len() > limits::NONCE_BYTES) {
            let why = format!("it has more than {} bytes; shorten it", limits::NONCE_BYTES);
            return Err(Rejection::malformed("commit.nonce", why));
        }
        let mut signed_bytes = DOMAIN.to_vec();
        json::write_canonical(&mut signed_bytes, &Content { header: &header, actions: &change });
        Rejection::unless_within(signed_bytes.len(), limits::SIGNED_BYTES, "signed bytes in a commit")?;
        let id = CommitId(*blake3::hash(&signed_bytes).as_bytes());
        Ok(Self(Arc::new(Inner { header, change: change.into(), signed_bytes, id })))
    }

    pub(super) fn from_json(commit: Object) -> Result<Self, Rejection> {
        let mut commit = commit.only(&["log", "contract", "parent", "expires", "nonce", "actions"])?;
        let parent = take_parent(&mut commit)?;
        let mut actions = Vec::new();
        for (index, action) in commit.array("actions")?.into_iter().enumerate() {
            actions.push(action_from_json(index, action)?);
        }
        let header = Header {
            log: commit.parsed("log")?,
            contract: commit.text("contract")?,
            parent,
            expires: commit.optional("expires", Object::number)?,
            nonce: commit.optional("nonce", Object::text)?,
        };
        Self::from_content(header, checked_change(actions)?)
    }

    /// The log that it is for.
    pub fn log(&self) -> LogId {
        self.0.header.log
    }

    /// The contract that it is for.
    pub fn contract(&self) -> &str {
        &self.0.header.contract
    }

    /// The commit that it names as the one before. It is `None` both if it [is first](Self::is_first) and if it
    /// [floats](Self::is_floating).
    pub fn parent(&self) -> Option<CommitId> {
        match self.0.header.parent {
            Parent::Head(head) => head,
            Parent::Floating => None,
        }
    }

    /// Whether it names no head, and so can be accepted on any.
    pub fn is_floating(&self) -> bool {
        self.0.header.parent.is_floating()
    }

    /// Whether it is written to be its contract's first commit.
    pub fn is_first(&self) -> bool {
        self.0.header.parent == Parent::Head(None)
    }

    /// The time from which it is refused, in Unix milliseconds. Every floating commit has one.
    pub fn expires(&self) -> Option<u64> {
        self.0.header.expires
    }

    /// Whether it has expired at `time`.
    pub fn has_expired(&self, time: u64) -> bool {
        self.expires().is_some_and(|expires| expires <= time)
    }

    /// The text that tells it apart from an otherwise equal commit.
    pub fn nonce(&self) -> Option<&str> {
        self.0.header.nonce.as_deref()
    }

    /// Checks that a log of `version` can hold it.
    pub fn check_version(&self, version: Version) -> Result<(), Rejection> {
        if version == Version::One && (self.expires().is_some() || self.nonce().is_some()) {
            let why = "this log is of version 1, where a commit has a `parent`, and neither `expires` nor `nonce`; \
                       draft it on the head, or use a log whose charter has \"version\": 2";
            return Err(Rejection::malformed("commit", why));
        }
        self.change().check_version(version).map_err(fault_of_actions)
    }

    /// What it does.
    #[expect(clippy::expect_used, reason = "the bytes were written from a commit that had passed the same checks")]
    pub fn change(&self) -> &Change {
        self.0.change.get_or_init(|| {
            let commit =
                json::parse_body(self.canonical()).and_then(|value| Self::from_json(Object::new("commit", value)?));
            commit.expect("a commit's canonical form can be read").change().clone()
        })
    }

    /// The same commit in about the room of its text. Parsed actions can take a hundred times as much.
    ///
    /// The copy parses its actions again if [`Self::change`] is called, and then keeps them for as long as it lives.
    pub fn packed(&self) -> Self {
        let Inner { header, signed_bytes, id, .. } = &*self.0;
        if json::parsed_bytes(signed_bytes) <= LIGHT_BYTES {
            return self.clone();
        }
        Self(Arc::new(Inner {
            header: header.clone(),
            change: OnceLock::new(),
            signed_bytes: signed_bytes.clone(),
            id: *id,
        }))
    }

    /// Its id.
    pub fn id(&self) -> CommitId {
        self.0.id
    }

    /// What its signatures cover.
    pub fn signed_bytes(&self) -> &[u8] {
        &self.0.signed_bytes
    }

    /// What the signature of a key that declines it covers.
    pub fn decline_bytes(&self) -> Vec<u8> {
        [DECLINE_DOMAIN, self.canonical()].concat()
    }

    /// Its RFC 8785 form.
    pub fn canonical(&self) -> &[u8] {
        &self.0.signed_bytes[DOMAIN.len()..]
    }
}

impl Serialize for Commit {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.change.get() {
            Some(actions) => Content { header: &self.0.header, actions }.serialize(serializer),
            None => serde_transcode::transcode(&mut serde_json::Deserializer::from_slice(self.canonical()), serializer),
        }
    }
}

/// Checks everything about `actions` that does not depend on a log.
fn checked_change(actions: Vec<Action>) -> Result<Change, Rejection> {
    Rejection::unless_within(actions.len(), contract_lang::limits::ACTIONS, "actions in a commit")?;
    let change = Change::new(actions).map_err(fault_of_actions)?;
    for (index, action) in change.actions().iter().enumerate() {
        if let Action::Post { path, value } = action {
            check_value(path, value).map_err(|why| Rejection::malformed(action_at(index), why))?;
        }
    }
    Ok(change)
}

fn fault_of_actions(error: contract_lang::Malformed) -> Rejection {
    match error.action {
        Some(index) => Rejection::malformed(action_at(index), error),
        None => Rejection::malformed("commit.actions", error),
    }
}

/// Takes the member `parent`, which only a commit with `expires` may lack.
fn take_parent(commit: &mut Object) -> Result<Parent, Rejection> {
    if !commit.has("parent") && commit.has("expires") {
        return Ok(Parent::Floating);
    }
    if !commit.has("parent") {
        let why = "the field `parent` is missing; name the head there or, in a log of version 2, give `expires`";
        return Err(Rejection::malformed("commit", why));
    }
    match commit.value("parent")? {
        Value::Null => Ok(Parent::Head(None)),
        Value::String(id) => Ok(Parent::Head(Some(id.parse().map_err(|error| commit.fault("parent", error))?))),
        other => Err(json::wrong_type("commit.parent", "a commit id or null", &other)),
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
