//! The JSON Schemas of the log's own format. No value of these types is ever made.
//!
//! `ledger` reads that format with a strict parser and not with serde, so no schema can be derived from its types.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde_json::Value;

/// A public key, a log id or a commit id.
#[derive(JsonSchema)]
pub struct Hex32(#[schemars(regex(pattern = "^[0-9a-f]{64}$"))] pub String);

/// An Ed25519 signature.
#[derive(JsonSchema)]
pub struct Signature(#[schemars(regex(pattern = "^[0-9a-f]{128}$"))] pub String);

/// The place of a value. Its ending is the value's type.
#[derive(JsonSchema)]
pub struct Path(
    #[schemars(regex(pattern = r"^(/[A-Za-z0-9_-]+)+\.(id|text|num|bool|date|datetime|hash|json)$"))] pub String,
);

/// One thing that a commit does.
#[derive(JsonSchema)]
#[schemars(tag = "op", rename_all = "lowercase", deny_unknown_fields)]
pub enum Action {
    /// Sets a value.
    Post {
        /// Where it is set.
        path: Path,
        /// A value of the path's type.
        value: Value,
    },
    /// Removes a value.
    Delete {
        /// Where it was.
        path: Path,
    },
    /// Adds a rule.
    Rule {
        /// A name that the contract does not use yet.
        #[schemars(regex(pattern = "^[A-Za-z_][A-Za-z0-9_]{0,63}$"))]
        name: String,
        /// The rule's text.
        formula: String,
    },
    /// A named action.
    #[schemars(rename = "action")]
    Named {
        /// A word in capitals.
        #[schemars(regex(pattern = "^[A-Z][A-Z0-9_]{0,63}$"))]
        name: String,
    },
}

/// What its signers agree to.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields, extend("anyOf" = [{"required": ["parent"]}, {"required": ["expires"]}]))]
pub struct Commit {
    /// The log that it is for.
    pub log: Hex32,
    /// The contract that it is for.
    pub contract: String,
    /// The contract's head, or null for its first commit. In version 2, a commit that has `expires` may leave it out,
    /// and then floats: it can be accepted on any head, at most once.
    #[schemars(skip_serializing_if = "Option::is_none")]
    pub parent: Option<Hex32>,
    /// In version 2, the time from which it is refused, in Unix milliseconds.
    #[schemars(with = "u64", skip_serializing_if = "Option::is_none", range(max = contract_lang::limits::MAX_INTEGER))]
    pub expires: Option<u64>,
    /// In version 2, text of up to 128 bytes that tells it apart from an otherwise equal commit.
    #[schemars(with = "String", skip_serializing_if = "Option::is_none", length(max = ledger::limits::NONCE_BYTES))]
    pub nonce: Option<String>,
    /// What it does.
    #[schemars(length(min = 1, max = contract_lang::limits::ACTIONS))]
    pub actions: Vec<Action>,
}

/// Signatures, by public key.
#[derive(JsonSchema)]
#[schemars(extend("propertyNames" = {"pattern": "^[0-9a-f]{64}$"}, "minProperties" = 1, "maxProperties" = 128))]
pub struct Signatures(pub BTreeMap<String, Signature>);

/// A commit and its signatures, among the other members of an object.
#[derive(JsonSchema)]
pub struct SignedCommit {
    /// The commit.
    pub commit: Commit,
    /// Its signatures.
    pub signatures: Signatures,
}

/// A commit and its signatures.
#[derive(JsonSchema)]
#[schemars(extend("additionalProperties" = false))]
pub struct Envelope {
    /// Its two members.
    #[schemars(flatten)]
    pub members: SignedCommit,
}

/// A commit, with any signatures that it has so far.
#[derive(JsonSchema)]
pub struct Draft {
    /// The commit.
    pub commit: Commit,
    /// Its signatures, by public key.
    #[schemars(extend("propertyNames" = {"pattern": "^[0-9a-f]{64}$"}, "maxProperties" = 128))]
    pub signatures: BTreeMap<String, Signature>,
}

/// A commit, and the signature of one key that declines it.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Decline {
    /// The commit.
    pub commit: Commit,
    /// One signature, by public key. It is over `countersign/decline/v1`, a newline, and the canonical commit.
    #[schemars(extend("propertyNames" = {"pattern": "^[0-9a-f]{64}$"}, "minProperties" = 1, "maxProperties" = 1))]
    pub signatures: BTreeMap<String, Signature>,
}

/// A contract in a charter.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Founding {
    /// The key that must sign its first commit.
    pub founder: Hex32,
}

/// What a log is made from.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Charter<Options> {
    /// Any text. Another one makes another log.
    pub nonce: String,
    /// The contracts, by name.
    #[schemars(extend("minProperties" = 1))]
    pub contracts: BTreeMap<String, Founding>,
    /// The names to show for the contracts.
    #[schemars(skip_serializing_if = "BTreeMap::is_empty")]
    pub names: BTreeMap<String, String>,
    /// The game's options, if the log is a game.
    #[schemars(skip_serializing_if = "Option::is_none")]
    pub game: Option<Options>,
    /// The version of the log's format. Without this member it is 1.
    #[schemars(with = "u64", skip_serializing_if = "Option::is_none", range(min = 2, max = 2))]
    pub version: Option<u64>,
}

/// One entry of a log.
#[derive(JsonSchema)]
pub struct Entry<Options, Ruling> {
    /// Its place in the log.
    pub index: u64,
    /// When the referee wrote it, in Unix milliseconds.
    pub time: u64,
    /// What it records.
    #[schemars(flatten)]
    pub body: EntryBody<Options>,
    /// What the game made of it.
    #[schemars(skip_serializing_if = "Option::is_none")]
    pub ruling: Option<Ruling>,
}

/// What an entry records.
#[derive(JsonSchema)]
#[schemars(tag = "kind", rename_all = "lowercase")]
pub enum EntryBody<Options> {
    /// The first entry.
    Charter {
        /// What the log was made from.
        charter: Charter<Options>,
        /// The version of the log's format.
        version: u64,
    },
    /// An accepted commit.
    Commit {
        /// The commit's id.
        id: Hex32,
        /// The commit and its signatures.
        #[schemars(flatten)]
        signed: SignedCommit,
    },
    /// A refused commit or, if its error's code is `declined`, one key's decline of a commit.
    Refusal {
        /// The commit's id.
        id: Hex32,
        /// The commit and its signatures.
        #[schemars(flatten)]
        signed: SignedCommit,
        /// Why it was refused.
        error: LoggedError,
    },
    /// Time ran out.
    Ruling,
}

/// Why a logged commit was refused.
#[derive(JsonSchema)]
pub struct LoggedError {
    /// The code of its problem document, or `declined`.
    pub code: String,
    /// The names of the rules that refused it.
    #[schemars(skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<String>,
}

/// One rule's reason for refusing a commit.
#[derive(JsonSchema)]
pub struct Refusal {
    /// The rule's name.
    pub name: String,
    /// What is missing or forbidden, in words.
    pub why: String,
}

/// The further members of a problem document. A refusal by a game also says where the game stands.
#[derive(JsonSchema)]
pub struct ProblemMembers {
    /// This is always `about:blank`.
    pub r#type: String,
    /// The name of the HTTP status.
    pub title: String,
    /// For `malformed`, the place of the fault in the request.
    #[schemars(skip_serializing_if = "Option::is_none")]
    pub r#where: Option<String>,
    /// For `malformed`, the fault.
    #[schemars(skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
    /// For `bad_signature`, the key whose signature is bad. For `withdrawn`, a signer that has declined the commit.
    #[schemars(skip_serializing_if = "Option::is_none")]
    pub key: Option<Hex32>,
    /// For `stale_parent`, the contract's head.
    #[schemars(skip_serializing_if = "Option::is_none")]
    pub head: Option<Hex32>,
    /// For `too_large`, the limit.
    #[schemars(skip_serializing_if = "Option::is_none")]
    pub limit: Option<u64>,
    /// For `already_accepted`, the index of the commit's entry.
    #[schemars(skip_serializing_if = "Option::is_none")]
    pub index: Option<u64>,
}

/// An entry of the register.
#[derive(JsonSchema)]
#[schemars(tag = "kind", rename_all = "snake_case")]
pub enum RegisterEntry {
    /// The first `size` entries of `log` have this `root`.
    Log {
        /// The log's id.
        log: Hex32,
        /// The number of entries.
        size: u64,
        /// Their root, in base64.
        root: String,
    },
    /// The registrations so far cover every entry that is dated earlier than `before`.
    Complete {
        /// A time in Unix milliseconds.
        before: u64,
    },
}

/// A checkpoint, and the proof that the register has it.
#[derive(JsonSchema)]
pub struct Registered {
    /// The log's checkpoint, as a signed note.
    pub checkpoint: String,
    /// The receipt of the register's entry, as a C2SP tlog-proof that holds the entry.
    pub registration: String,
}
