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

/// The kept signatures on the commits that name one contract's head, oldest commit first.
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

    /// The signatures that are kept for `commit`.
    pub fn find(&self, commit: CommitId) -> Option<Verified> {
        self.verified(self.kept.iter().find(|kept| kept.id == commit)?)
    }

    /// The commit in `kept` with those of its signatures that are valid, or `None` if nothing of it can be used.
    fn verified(&self, kept: &Kept) -> Option<Verified> {
        let value = json::parse(kept.envelope.as_bytes(), limits::JSON_DEPTH).ok()?;
        let envelope = Envelope::from_json(value).ok()?;
        let commit = &envelope.commit;
        if commit.id() != kept.id || commit.is_floating() || commit.parent() != self.account.head() {
            return None;
        }
        self.known.usable(envelope, self.account)
    }

    /// Keeps `signed` in the place of what was kept for its commit. All its signers must be allowed to pool.
    pub fn keep(&mut self, signed: &Verified) {
        // The newcomers' share has the lowest key, so a member is charged if one has signed.
        let claimants = signed.envelope().signatures.keys().map(|key| self.account.claimant(*key));
        let Some(opener) = claimants.max() else { return };
        let id = signed.commit().id();
        let envelope = String::from_utf8_lossy(&signed.envelope().to_bytes()).into_owned();
        match self.kept.iter_mut().find(|kept| kept.id == id) {
            Some(kept) if self.account.has_key(&kept.opener) => kept.envelope = envelope,
            Some(kept) => *kept = Kept { id, opener, envelope },
            None => self.kept.push(Kept { id, opener, envelope }),
        }
        while self.kept.len() > PROPOSALS || self.kept.iter().map(|kept| kept.envelope.len()).sum::<usize>() > BYTES {
            self.drop_one();
        }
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
