//! Listing a contract's proposals with what each still lacks.
//!
//! Judging a thousand proposals by a thousand rules takes seconds. So it is done on a copy of the contract, while the
//! log goes on taking commits, and each judgement is kept for as long as it must stay the same.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use contract_lang::{Contract, Denial, Refusal};
use parking_lot::Mutex;

use super::pool::Proposal;
use crate::crypto::Verified;
use crate::format::{CommitId, limits};

/// The memory for one judgement, or for one refusal in it, beyond their texts.
const OVERHEAD_BYTES: usize = 128;

/// What the rules of one log's contracts have said of their proposals.
#[derive(Default)]
pub struct Judgements {
    /// By contract, and then by [`fingerprint`].
    known: Mutex<HashMap<String, HashMap<blake3::Hash, Judgement>>>,
    bytes: AtomicUsize,
}

struct Judgement {
    /// The rules that refuse. It is `None` if no signature could help the commit.
    rules: Option<Vec<Refusal>>,
    /// The times at which it holds.
    holds: Range<u64>,
}

impl Judgements {
    /// About how much memory they take.
    pub fn footprint(&self) -> usize {
        self.bytes.load(Ordering::Relaxed)
    }
}

fn footprint(judgements: &HashMap<blake3::Hash, Judgement>) -> usize {
    let refusals = judgements.values().flat_map(|judgement| judgement.rules.iter().flatten());
    let of_refusals: usize = refusals.map(|refusal| OVERHEAD_BYTES + refusal.name.len() + refusal.why.len()).sum();
    OVERHEAD_BYTES * judgements.len() + of_refusals
}

/// All but the time that a judgement depends on. No head comes twice in a log, so it stands for the contract's state.
fn fingerprint(head: Option<CommitId>, signed: &Verified) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    hasher.update(&head.map_or([0; 32], |head| head.0)).update(&signed.commit().id().0);
    for key in signed.envelope().signatures.keys() {
        hasher.update(&key.0);
    }
    hasher.finalize()
}

/// The proposals of a contract at one moment, which its rules have yet to judge. It borrows nothing from the log.
pub struct Listing {
    pub(super) name: String,
    pub(super) head: Option<CommitId>,
    pub(super) contract: Contract,
    pub(super) time: u64,
    /// Their commits are packed.
    pub(super) pooled: Vec<Verified>,
    /// A commit that could take more memory than this is not judged.
    pub(super) spare_memory: usize,
    pub(super) judgements: Arc<Judgements>,
}

impl Listing {
    /// The ids of the commits.
    pub fn ids(&self) -> impl Iterator<Item = CommitId> {
        self.pooled.iter().map(|signed| signed.commit().id())
    }

    /// The commits that lack nothing but the rules' consent, each with the first 32 of the rules that refuse it.
    pub fn judge(self) -> Vec<Proposal> {
        let mut contracts = self.judgements.known.lock();
        let mut earlier = contracts.remove(&self.name).unwrap_or_default();
        self.judgements.bytes.fetch_sub(footprint(&earlier), Ordering::Relaxed);
        let mut present = HashMap::new();
        let mut proposals = Vec::new();
        for signed in &self.pooled {
            let fingerprint = fingerprint(self.head, signed);
            let known = earlier.remove(&fingerprint).filter(|judgement| judgement.holds.contains(&self.time));
            let judgement = known.unwrap_or_else(|| self.judge_one(signed));
            if let Some(rules) = judgement.rules.clone() {
                proposals.push(Proposal { id: signed.commit().id(), envelope: signed.envelope().clone(), rules });
            }
            present.insert(fingerprint, judgement);
        }
        if !present.is_empty() {
            self.judgements.bytes.fetch_add(footprint(&present), Ordering::Relaxed);
            contracts.insert(self.name, present);
        }
        proposals
    }

    fn judge_one(&self, signed: &Verified) -> Judgement {
        // What is unpacked goes with this copy.
        let commit = signed.commit().packed();
        let is_too_costly = self.contract.most_growth(commit.change(), signed.signers(), self.time) > self.spare_memory;
        if is_too_costly && !commit.change().only_deletes() {
            return Judgement { rules: None, holds: self.time..u64::MAX };
        }
        let rules = match self.contract.judge_at(commit.change(), signed.signers(), self.time) {
            Ok(_) => Some(Vec::new()),
            Err(Denial::Refused(rules)) => Some(rules.iter().take(limits::LOGGED_RULES).cloned().collect()),
            Err(_) => None,
        };
        let until = self.contract.verdict_lasts_until(commit.change(), signed.signers(), self.time);
        Judgement { rules, holds: self.time..until }
    }
}
