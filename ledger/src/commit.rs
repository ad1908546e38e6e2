//! Commits, and the envelopes that carry their signatures.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Arc;

use contract_lang::{Action, Change, Path, Type};
use serde::{Serialize, Serializer};
use serde_json::Value;
use wording::{quoted, suggest};

use crate::json::{self, Object};
use crate::{CommitId, LogId, PublicKey, Rejection, SecretKey, Signature, limits};

const DOMAIN: &[u8] = b"countersign/v1\n";
/// A value lies in an action, in the list of actions, in the commit, in the envelope.
const LEVELS_ABOVE_A_VALUE: usize = 4;

/// A well-formed commit. Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct Commit(Arc<Sealed>);

#[derive(Debug)]
struct Sealed {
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
        Ok(Self(Arc::new(Sealed { content, signed_bytes, id })))
    }

    fn from_json(commit: Object) -> Result<Self, Rejection> {
        let mut commit = commit.only(&["log", "contract", "parent", "actions"])?;
        let parent = match commit.value("parent")? {
            Value::Null => None,
            Value::String(id) => Some(id.parse().map_err(|error| commit.fault("parent", error))?),
            other => return Err(json::wrong("commit.parent", "a commit id or null", &other)),
        };
        let actions =
            commit.array("actions")?.into_iter().enumerate().map(action_from_json).collect::<Result<_, _>>()?;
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

    /// An envelope with a signature by each of `keys`.
    pub fn signed_by<'k>(&self, keys: impl IntoIterator<Item = &'k SecretKey>) -> Envelope {
        let mut envelope = Envelope { commit: self.clone(), signatures: BTreeMap::new() };
        keys.into_iter().for_each(|key| envelope.sign(key));
        envelope
    }
}

impl Serialize for Commit {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.content.serialize(serializer)
    }
}

fn action_at(index: usize) -> String {
    format!("commit.actions[{index}]")
}

fn check_value(path: &Path, value: &Value) -> Result<(), String> {
    if json::depth(value) + LEVELS_ABOVE_A_VALUE > limits::JSON_DEPTH {
        return Err(json::too_deep());
    }
    match value.as_str().filter(|_| path.kind() == Type::Id) {
        Some(key) => key.parse::<PublicKey>().map_err(|error| error.to_string())?.check_usable(),
        None => Ok(()),
    }
}

fn action_from_json((index, value): (usize, Value)) -> Result<Action, Rejection> {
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

/// A commit with signatures that nobody has checked yet. With none, it is a draft.
#[derive(Clone, Debug, Serialize)]
pub struct Envelope {
    /// The commit.
    pub commit: Commit,
    /// Its signatures.
    pub signatures: BTreeMap<PublicKey, Signature>,
}

impl Envelope {
    /// Reads a request's body.
    pub fn parse(body: &[u8]) -> Result<Self, Rejection> {
        let envelope = Self::from_json(json::parse_body(body)?)?;
        envelope.check_count().map(|()| envelope)
    }

    /// Reads an envelope that may have no signatures yet.
    pub fn from_json(value: Value) -> Result<Self, Rejection> {
        Self::take_from(&mut Object::new("body", value)?.only(&["commit", "signatures"])?)
    }

    pub(crate) fn take_from(object: &mut Object) -> Result<Self, Rejection> {
        let signatures = object.object("signatures")?.into_members();
        Rejection::unless_within(signatures.len(), limits::SIGNATURES, "signatures in an envelope")?;
        let fault = |error| Rejection::malformed("signatures", error);
        let signatures = signatures.iter().map(|(key, signature)| {
            let signature = signature.as_str().ok_or_else(|| json::wrong("signatures", "a string", signature))?;
            Ok((key.parse().map_err(fault)?, signature.parse().map_err(fault)?))
        });
        Ok(Self {
            signatures: signatures.collect::<Result<_, Rejection>>()?,
            commit: Commit::from_json(object.object("commit")?)?,
        })
    }

    pub(crate) fn check_count(&self) -> Result<(), Rejection> {
        if self.signatures.is_empty() {
            return Err(Rejection::malformed("signatures", "an envelope needs at least one signature"));
        }
        Rejection::unless_within(self.signatures.len(), limits::SIGNATURES, "signatures in an envelope")
    }

    /// Adds a signature.
    pub fn sign(&mut self, key: &SecretKey) {
        self.signatures.insert(key.public(), key.sign(self.commit.signed_bytes()));
    }

    /// Its RFC 8785 form: the body of a request.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = [b"{\"commit\":", self.commit.canonical()].concat();
        self.write_signatures(&mut out);
        out.push(b'}');
        out
    }

    /// Appends the `signatures` member. Hex needs no escapes, and sorts as its bytes do.
    pub(crate) fn write_signatures(&self, out: &mut Vec<u8>) {
        out.extend(b",\"signatures\":{");
        for (index, (key, signature)) in self.signatures.iter().enumerate() {
            // Writing to memory cannot fail.
            let _ = write!(out, "{}\"{key}\":\"{signature}\"", if index == 0 { "" } else { "," });
        }
        out.push(b'}');
    }
}
