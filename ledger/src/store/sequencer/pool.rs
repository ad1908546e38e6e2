//! Signatures kept on refused commits, so that signers need no coordinator. Pools are outside the verdict.
//!
//! A pooled signature can end up in an entry, where a bad one would make the log unsound for good. So nothing that a
//! store returns as a pool is believed. What fails its check is left out, and its signer can send it again.

use std::collections::BTreeMap;

use contract_lang::Refusal;
use serde::Serialize;

use super::known_signatures::KnownSignatures;
use crate::crypto::Verified;
use crate::format::{CommitId, Envelope, PublicKey, json, limits};
use crate::log::Account;

/// Open proposals that one contract keeps.
const PROPOSALS: usize = 128;
/// The bytes of all those proposals, signatures included.
const BYTES: usize = 1 << 20;

/// A commit that its rules do not accept yet.
#[derive(Clone, Debug, Serialize)]
pub struct Proposal {
    /// The commit's id.
    pub id: CommitId,
    /// The commit, with every signature kept so far.
    #[serde(flatten)]
    pub envelope: Envelope,
    /// What is still missing.
    pub rules: Vec<Refusal>,
}

/// The kept signatures of one contract at one head, oldest commit first.
///
/// In a store it is text: the head on a line, then a line of `id opener envelope` for each commit. So the pool of an
/// earlier head is known at a glance, and nobody has to clear it.
pub struct Pool<'a> {
    account: &'a Account,
    known: &'a KnownSignatures,
    kept: Vec<Kept>,
}

/// One commit in a pool.
struct Kept {
    id: CommitId,
    /// The key that brought the commit into the pool, and that is charged for its room.
    opener: PublicKey,
    /// The envelope's JSON, which is parsed only when it is asked for.
    envelope: String,
}

impl Kept {
    fn parse(line: &str) -> Option<Self> {
        let (id, rest) = line.split_once(' ')?;
        let (opener, envelope) = rest.split_once(' ')?;
        Some(Self { id: id.parse().ok()?, opener: opener.parse().ok()?, envelope: envelope.to_owned() })
    }
}

/// The first line of a stored pool. It is empty while the contract has no head.
fn head_line(account: &Account) -> String {
    match account.head() {
        Some(head) => format!("{head}\n"),
        None => "\n".to_owned(),
    }
}

impl<'a> Pool<'a> {
    /// What `stored` holds for the present head of `account`.
    pub fn decode(stored: &[u8], account: &'a Account, known: &'a KnownSignatures) -> Self {
        let lines = stored.strip_prefix(head_line(account).as_bytes()).unwrap_or_default();
        let lines = str::from_utf8(lines).unwrap_or_default();
        Self { account, known, kept: lines.split_terminator('\n').filter_map(Kept::parse).collect() }
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut text = head_line(self.account);
        for kept in &self.kept {
            text += &format!("{} {} {}\n", kept.id, kept.opener, kept.envelope);
        }
        text.into_bytes()
    }

    /// Every commit with its valid signatures, oldest first.
    pub fn all(&self) -> impl Iterator<Item = Verified> {
        self.kept.iter().filter_map(|kept| self.verified(kept))
    }

    /// The signatures that are kept for the commit of `sent`.
    pub fn find(&self, sent: &Verified) -> Option<Verified> {
        self.verified(self.kept.iter().find(|kept| kept.id == sent.commit().id())?)
    }

    /// The commit in `kept` with those of its signatures that are valid, or `None` if nothing of it can be used.
    fn verified(&self, kept: &Kept) -> Option<Verified> {
        let value = json::parse(kept.envelope.as_bytes(), limits::JSON_DEPTH).ok()?;
        let Envelope { commit, mut signatures } = Envelope::from_json(value).ok()?;
        if commit.id() != kept.id || commit.parent() != self.account.head() {
            return None;
        }
        let stored_count = signatures.len();
        signatures.retain(|key, signature| self.account.has_key(key) && self.known.is_valid(&commit, key, signature));
        if signatures.len() < stored_count {
            tracing::warn!(
                log = %commit.log(),
                commit = %commit.id(),
                "pooled signatures were changed in the store, and are left out; their signers can send them again"
            );
        }
        (!signatures.is_empty()).then(|| Verified::trusting(Envelope { commit, signatures }))
    }

    /// Keeps the signatures on `sent` that are by the contract's keys, and says whether any was new.
    ///
    /// `found` must be what [`Self::find`] gave for `sent`. It is passed in so that it is not parsed twice.
    pub fn keep(&mut self, sent: &Verified, found: Option<Verified>) -> bool {
        let Some(opener) = sent.envelope().signatures.keys().find(|key| self.account.has_key(key)) else {
            return false;
        };
        let mut signed = found.unwrap_or_else(|| Verified::trusting(sent.commit().signed_by([])));
        if !signed.add_signatures(sent, |key| self.account.has_key(key)) {
            return false;
        }
        for (key, signature) in &signed.envelope().signatures {
            self.known.remember(signed.commit(), key, signature);
        }
        let id = sent.commit().id();
        let envelope = String::from_utf8_lossy(&signed.envelope().to_bytes()).into_owned();
        match self.kept.iter_mut().find(|kept| kept.id == id) {
            Some(kept) => kept.envelope = envelope,
            None => self.kept.push(Kept { id, opener: *opener, envelope }),
        }
        while self.kept.len() > PROPOSALS || self.kept.iter().map(|kept| kept.envelope.len()).sum::<usize>() > BYTES {
            self.drop_one();
        }
        true
    }

    /// Drops the oldest proposal of whoever has opened the most, so that a flood displaces only its own.
    fn drop_one(&mut self) {
        let mut shares: BTreeMap<PublicKey, usize> = BTreeMap::new();
        for kept in &self.kept {
            // A small proposal still takes one of the places, so it counts for a place's part of the bytes.
            *shares.entry(kept.opener).or_default() += kept.envelope.len().max(BYTES / PROPOSALS);
        }
        let greediest = shares.into_iter().max_by_key(|(_, share)| *share).map(|(key, _)| key);
        let oldest = self.kept.iter().position(|kept| Some(kept.opener) == greediest).unwrap_or(0);
        self.kept.remove(oldest);
    }
}
