//! Proposals, which are commits that wait for signatures, and the news of them.

use std::collections::BTreeMap;

use contract_lang::{Refusal, State, Verbatim};
use ledger::{Assessed, Assessment, CommitId, Envelope, PublicKey, Signature};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::schema::{self, Hex32};

/// Of a stored value with more characters than this, only the first are shown.
const LONGEST_VALUE: usize = 256;

/// A commit, and all that a signer should know of it. Only the commit and its signatures can be checked.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ProposalView {
    /// The commit's id.
    #[schemars(with = "Hex32")]
    pub id: CommitId,
    /// What has become of it.
    pub status: ProposalStatus,
    /// Those who have signed it.
    pub signers: Vec<Member>,
    /// Those who have declined it.
    pub declined: Vec<Member>,
    /// The rules that refuse it with the signatures that count. If an open proposal has none, it passes when it is sent.
    #[schemars(with = "Vec<schema::Refusal>")]
    pub missing: Vec<Refusal>,
    /// The signers whom a rule forbids. Their signatures are left out.
    pub not_counted: Vec<NotCounted>,
    /// Those whose signatures would help; 128 at most.
    pub wanted: Vec<Member>,
    /// This is false if no further signatures can make it pass for now.
    pub can_pass: bool,
    /// The stored values that its rules may read; 32 at most.
    pub reads: Vec<StoredValue>,
    /// Whether they may read more values than those.
    pub reads_more: bool,
    /// The commit, and its signatures. A draft may have none.
    #[serde(flatten, deserialize_with = "flattened_envelope")]
    #[schemars(with = "schema::Draft")]
    pub envelope: Envelope,
}

/// What has become of a commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ProposalStatus {
    /// The referee keeps no signature for it.
    Draft,
    /// The referee keeps its signatures, and waits for more.
    Open,
    /// It is in the log.
    Accepted,
    /// Its time has run out.
    Expired,
    /// The head or the game has moved on, or none of its signatures is kept any more.
    Void,
}

/// A key, and what a contract calls it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Member {
    /// The key.
    #[schemars(with = "Hex32")]
    pub key: PublicKey,
    /// The first path that holds it. A newcomer has none yet.
    pub path: Option<String>,
}

/// A signer whom a rule forbids.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct NotCounted {
    /// The signer.
    pub signer: Member,
    /// The rule, and its reason.
    #[schemars(with = "schema::Refusal")]
    pub rule: Refusal,
}

/// A value in a contract's state.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct StoredValue {
    /// Where it is.
    pub path: String,
    /// The value, or null if the path has none.
    #[serde(deserialize_with = "Verbatim::value")]
    pub value: Value,
    /// If this is true, `value` is a text with the first 256 characters of the value's JSON.
    pub cut: bool,
}

impl Member {
    /// `key` as a contract with this `state` knows it.
    pub fn of(key: PublicKey, state: &State) -> Self {
        Self { key, path: state.paths_of(&key.to_string(), "/").next().map(ToString::to_string) }
    }
}

impl StoredValue {
    /// The values that the rules may read, by an `assessment` in this `state`.
    pub fn all(assessment: &Assessment, state: &State) -> Vec<Self> {
        assessment.reads.iter().take(Assessment::MOST_READS).map(|path| Self::at(path, state)).collect()
    }

    fn at(path: &str, state: &State) -> Self {
        let json = state.json_at(path).unwrap_or_default();
        let end = json.char_indices().nth(LONGEST_VALUE).map(|(end, _)| end);
        let value = match end {
            Some(end) => json[..end].into(),
            None => serde_json::from_str(&json).map_or(Value::Null, |Verbatim(value)| value),
        };
        Self { path: path.to_owned(), value, cut: end.is_some() }
    }
}

impl ProposalView {
    /// The view of a commit that has been `assessed` in this `state`.
    pub fn of(assessed: &Assessed, status: ProposalStatus, state: &State) -> Self {
        let Assessment { standing, prospects, reads, .. } = &*assessed.assessment;
        let member = |key: &String| Some(Member::of(key.parse().ok()?, state));
        let not_counted =
            |(key, rule): &(String, Refusal)| Some(NotCounted { signer: member(key)?, rule: rule.clone() });
        let mut wanted: Vec<Member> = prospects.wanted.iter().filter_map(member).collect();
        wanted.sort_by(|one, other| one.path.cmp(&other.path));
        Self {
            declined: assessed.declined.iter().map(|key| Member::of(*key, state)).collect(),
            missing: standing.missing.clone(),
            not_counted: standing.not_counted.iter().filter_map(not_counted).collect(),
            wanted,
            can_pass: prospects.can_pass,
            reads: StoredValue::all(&assessed.assessment, state),
            reads_more: reads.len() > Assessment::MOST_READS,
            ..Self::closed(assessed.envelope.clone(), status, state)
        }
    }

    /// The view of a commit that waits for nothing.
    pub fn closed(envelope: Envelope, status: ProposalStatus, state: &State) -> Self {
        let mut signers: Vec<Member> = envelope.signatures.keys().map(|key| Member::of(*key, state)).collect();
        signers.sort_by(|one, other| one.path.cmp(&other.path));
        Self {
            id: envelope.commit.id(),
            status,
            signers,
            declined: Vec::new(),
            missing: Vec::new(),
            not_counted: Vec::new(),
            wanted: Vec::new(),
            can_pass: false,
            reads: Vec::new(),
            reads_more: false,
            envelope,
        }
    }

    /// Whether it is open, and a signature by `key` would help it.
    pub fn waits_for(&self, key: &PublicKey) -> bool {
        self.status == ProposalStatus::Open && self.wanted.iter().any(|member| member.key == *key)
    }
}

/// One piece of news about a contract's proposals. `R` is what its game makes of an entry.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ProposalEvent")]
#[non_exhaustive]
pub struct ProposalEvent<R> {
    /// What has happened.
    pub event: EventKind,
    /// The proposal as it is now. Every event has one but `start` and `ruling`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proposal: Option<ProposalView>,
    /// For `accepted`, `declined` and `ruling`, the index of the entry.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index: Option<u64>,
    /// What the game made of that entry.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ruling: Option<R>,
}

impl<R> ProposalEvent<R> {
    /// An event that has no entry.
    pub fn new(event: EventKind, proposal: Option<ProposalView>) -> Self {
        Self { event, proposal, index: None, ruling: None }
    }
}

/// What has happened to a proposal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EventKind {
    /// Forget what you knew. An `opened` follows for each proposal that is open.
    Start,
    /// It waits for signatures.
    Opened,
    /// It has gained a signature.
    Signed,
    /// A key has declined it.
    Declined,
    /// What it lacks or reads has changed, through another commit or with time.
    Changed,
    /// It has expired.
    Expired,
    /// It is void.
    Void,
    /// It is in the log. This is told of every commit of the contract, even if it never had to wait.
    Accepted,
    /// The log's game has moved on by an entry that is no accepted commit of this contract.
    Ruling,
    /// A later referee has told of something that this release does not know.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

/// The news since a cursor. `E` is a [`ProposalEvent`].
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ProposalEvents")]
#[non_exhaustive]
pub struct ProposalEvents<E> {
    /// The events, in order.
    pub events: Vec<E>,
    /// What to give as `after` in the next request.
    pub cursor: u64,
}

impl<E> ProposalEvents<E> {
    /// The answer with these members.
    pub fn new(events: Vec<E>, cursor: u64) -> Self {
        Self { events, cursor }
    }
}

/// Signatures for a commit that the referee has already.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Cosignatures {
    /// They are over the commit's signed bytes, as in an envelope.
    #[schemars(with = "schema::Signatures")]
    pub signatures: BTreeMap<PublicKey, Signature>,
}

impl From<Envelope> for Cosignatures {
    fn from(envelope: Envelope) -> Self {
        Self { signatures: envelope.signatures }
    }
}

/// Reads an envelope whose two members stand among others.
pub(crate) fn flattened_envelope<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Envelope, D::Error> {
    let members = BTreeMap::<String, Verbatim>::deserialize(deserializer)?.into_iter();
    let of_envelope = members.filter(|(name, _)| name == "commit" || name == "signatures");
    let envelope = of_envelope.map(|(name, Verbatim(value))| (name, value)).collect();
    Envelope::from_json(envelope).map_err(serde::de::Error::custom)
}
