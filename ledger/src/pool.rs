//! Signatures kept on refused commits, so that signers need no coordinator. Pools are outside the verdict.

use std::collections::BTreeMap;

use contract_lang::Refusal;
use serde::Serialize;

use crate::{Account, CommitId, Envelope, PublicKey, Verified};

/// Open proposals that one contract keeps.
const PROPOSALS: usize = 128;
/// Their bytes, signatures included.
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
#[derive(Default)]
pub struct Pool(Vec<Kept>);

struct Kept {
    opener: PublicKey,
    signed: Verified,
}

impl Kept {
    fn bytes(&self) -> usize {
        self.signed.commit().signed_bytes().len() + 256 * self.signed.signers().len()
    }
}

impl Pool {
    pub fn all(&self) -> impl Iterator<Item = &Verified> {
        self.0.iter().map(|kept| &kept.signed)
    }

    /// `sent` with the kept signatures added, if that adds any.
    pub fn complete(&self, sent: &Verified) -> Option<Verified> {
        let kept = self.all().find(|kept| kept.commit().id() == sent.commit().id())?;
        let mut joined = sent.clone();
        joined.absorb(kept, |_| true);
        (joined.signers().len() > sent.signers().len()).then_some(joined)
    }

    /// Keeps the signatures on `sent` that are by keys of `account`.
    pub fn keep(&mut self, sent: &Verified, account: &Account) {
        let Some(opener) = sent.envelope().signatures.keys().find(|key| account.has_key(key)) else { return };
        let place = self.all().position(|kept| kept.commit().id() == sent.commit().id()).unwrap_or(self.0.len());
        if place == self.0.len() {
            self.0.push(Kept { opener: *opener, signed: Verified::trusting(sent.commit().signed_by([])) });
        }
        self.0[place].signed.absorb(sent, |key| account.has_key(key));
        while self.0.len() > PROPOSALS || self.0.iter().map(Kept::bytes).sum::<usize>() > BYTES {
            self.drop_one();
        }
    }

    /// Drops the oldest proposal of whoever has opened the most, so that a flood displaces only its own.
    fn drop_one(&mut self) {
        let mut held: BTreeMap<PublicKey, usize> = BTreeMap::new();
        for kept in &self.0 {
            *held.entry(kept.opener).or_default() += kept.bytes().max(BYTES / PROPOSALS);
        }
        let greediest = held.into_iter().max_by_key(|(_, share)| *share).map(|(key, _)| key);
        self.0.remove(self.0.iter().position(|kept| Some(kept.opener) == greediest).unwrap_or(0));
    }
}
