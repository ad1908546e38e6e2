//! Listing a contract's proposals with what each still lacks.
//!
//! Judging a thousand proposals by a thousand rules takes seconds. So it is done on a copy of the contract, while the
//! log goes on taking commits, and each judgement is kept for as long as it must stay the same.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use contract_lang::{Contract, Denial, Prospects, Refusal, Signers, Standing, State};
use parking_lot::Mutex;

use super::pool::Proposal;
use super::pooling::time_for_a_search;
use super::spare_memory::SpareMemory;
use crate::crypto::Verified;
use crate::format::{CommitId, Envelope, PublicKey, limits};

/// The memory for one judgement, or for one item in it, beyond their texts.
const OVERHEAD_BYTES: usize = 128;

/// The bytes for all the reasons in one list. One reason can be as long as its rule, and a pool repeats it many times.
const REASONS_BYTES: usize = 8192;

/// What the rules of one log's contracts have said of their proposals.
#[derive(Default)]
pub struct Judgements {
    /// By contract, and then by [`fingerprint`].
    known: Mutex<HashMap<String, HashMap<blake3::Hash, Judgement>>>,
    bytes: AtomicUsize,
}

struct Judgement {
    /// It is `None` if the commit cannot be put to the rules in this state.
    assessment: Option<Arc<Assessment>>,
    /// The times at which it holds.
    holds: Range<u64>,
}

/// What a contract's rules make of a commit and the signatures that it has so far.
#[derive(Debug)]
#[non_exhaustive]
pub struct Assessment {
    /// Which signatures count, and the first 32 of the rules that refuse it.
    pub standing: Standing,
    /// Whose signatures would help. It names [`Self::MOST_WANTED`] keys at most.
    pub prospects: Prospects,
    /// The paths whose stored values the rules may read. There is one more than [`Self::MOST_READS`] at most.
    pub reads: Vec<String>,
}

impl Assessment {
    /// The most keys that are named as wanted.
    pub const MOST_WANTED: usize = 128;
    /// The most stored values that are worth showing.
    pub const MOST_READS: usize = 32;

    /// About how much memory it takes.
    pub fn footprint(&self) -> usize {
        let Standing { counted, missing, not_counted, .. } = &self.standing;
        let refusals = missing.iter().chain(not_counted.iter().map(|(_, refusal)| refusal));
        let of_refusals = refusals.map(|Refusal { name, why }| name.len() + why.len());
        let of_texts = counted.iter().chain(&self.prospects.wanted).chain(&self.reads).map(String::len);
        of_refusals.chain(of_texts).map(|bytes| OVERHEAD_BYTES + bytes).sum()
    }
}

/// A proposal, with all that is known of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Assessed {
    /// The commit, with every signature kept so far.
    pub envelope: Envelope,
    /// The keys that have declined it.
    pub declined: Vec<PublicKey>,
    /// What the rules make of it.
    pub assessment: Arc<Assessment>,
    /// The first time at which that may change by itself, or at which the commit expires.
    pub lasts_until: u64,
}

impl From<Assessed> for Proposal {
    fn from(Assessed { envelope, assessment, .. }: Assessed) -> Self {
        Self { id: envelope.commit.id(), envelope, rules: assessment.standing.missing.clone() }
    }
}

impl Judgements {
    /// About how much memory they take.
    pub fn footprint(&self) -> usize {
        self.bytes.load(Ordering::Relaxed)
    }
}

fn footprint(judgements: &HashMap<blake3::Hash, Judgement>) -> usize {
    let assessments = judgements.values().flat_map(|judgement| &judgement.assessment);
    OVERHEAD_BYTES * judgements.len() + assessments.map(|assessment| assessment.footprint()).sum::<usize>()
}

/// Cuts each reason that is longer than its equal part of [`REASONS_BYTES`].
fn shorten(refusals: Vec<&mut Refusal>) {
    let part = REASONS_BYTES / refusals.len().max(1);
    for Refusal { why, .. } in refusals.into_iter().filter(|refusal| refusal.why.len() > part) {
        *why = format!("{}…", &why[..why.floor_char_boundary(part)]);
    }
}

/// All but the time that a judgement depends on. No head comes twice in a log, so it stands for the contract's state.
/// A decline is never taken back, so their number stands for them.
fn fingerprint(head: Option<CommitId>, signed: &Verified, declined: &[PublicKey]) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    hasher.update(&head.map_or([0; 32], |head| head.0)).update(&signed.commit().id().0);
    hasher.update(&declined.len().to_be_bytes());
    for key in signed.envelope().signatures.keys() {
        hasher.update(&key.0);
    }
    hasher.finalize()
}

/// Commits for a contract at one moment, which its rules have yet to judge. It borrows nothing from the log.
pub struct Listing {
    pub(super) name: String,
    pub(super) head: Option<CommitId>,
    pub(super) contract: Contract,
    pub(super) time: u64,
    /// Each commit is packed, and comes with the keys that have declined it.
    pub(super) pooled: Vec<(Verified, Vec<PublicKey>)>,
    /// A commit that could take more memory than this is not judged.
    pub(super) spare_memory: SpareMemory,
    pub(super) judgements: Arc<Judgements>,
}

impl Listing {
    /// The contract's values at that moment.
    pub fn state(&self) -> &State {
        self.contract.state()
    }

    /// The commits that lack nothing but the rules' consent.
    pub fn assess(&self) -> Vec<Assessed> {
        let mut contracts = self.judgements.known.lock();
        let mut earlier = contracts.remove(&self.name).unwrap_or_default();
        self.judgements.bytes.fetch_sub(footprint(&earlier), Ordering::Relaxed);
        let mut present = HashMap::new();
        let mut proposals = Vec::new();
        for (signed, declined) in &self.pooled {
            let fingerprint = fingerprint(self.head, signed, declined);
            let known = earlier.remove(&fingerprint).filter(|judgement| judgement.holds.contains(&self.time));
            let judgement = known.unwrap_or_else(|| self.judge(signed, declined));
            proposals.extend(judgement.assessment.clone().map(|assessment| Assessed {
                envelope: signed.envelope().clone(),
                declined: declined.clone(),
                assessment,
                lasts_until: judgement.holds.end.min(signed.commit().expires().unwrap_or(u64::MAX)),
            }));
            present.insert(fingerprint, judgement);
        }
        let bytes = footprint(&present);
        let fits = self.judgements.footprint() + bytes <= self.spare_memory.bytes;
        if !present.is_empty() && fits {
            self.judgements.bytes.fetch_add(bytes, Ordering::Relaxed);
            contracts.insert(self.name.clone(), present);
        }
        proposals
    }

    fn judge(&self, signed: &Verified, declined: &[PublicKey]) -> Judgement {
        // What is unpacked goes with this copy.
        let commit = signed.commit().packed();
        let (change, signers) = (commit.change(), signed.signers());
        if !self.spare_memory.admits(&self.contract, change, signers, self.time) {
            return Judgement { assessment: None, holds: self.time..u64::MAX };
        }
        let holds = self.time..self.contract.verdict_lasts_until(change, signers, self.time);
        if self.contract.admit(change).is_err() {
            return Judgement { assessment: None, holds };
        }
        let has_time = time_for_a_search();
        let mut standing = self.contract.standing(change, signers, self.time, &has_time);
        let passes_a_limit =
            || matches!(self.contract.judge_at(change, &standing.counted, self.time), Err(Denial::TooLarge { .. }));
        if standing.missing.is_empty() && passes_a_limit() {
            return Judgement { assessment: None, holds };
        }
        let declined: Signers = declined.iter().map(PublicKey::to_string).collect();
        let mut prospects = self.contract.prospects(change, &standing, &declined, self.time, &has_time);
        standing.missing.truncate(limits::LOGGED_RULES);
        standing.missing.shrink_to_fit();
        shorten(standing.missing.iter_mut().collect());
        shorten(standing.not_counted.iter_mut().map(|(_, refusal)| refusal).collect());
        prospects.wanted.truncate(Assessment::MOST_WANTED);
        let reads = self.contract.paths_read(change, signers, Assessment::MOST_READS + 1);
        Judgement { assessment: Some(Arc::new(Assessment { standing, prospects, reads })), holds }
    }
}
