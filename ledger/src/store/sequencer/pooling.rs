//! Judging a commit together with the signatures that its contract's pool has kept for it.

use contract_lang::Refusal;

use super::known_signatures::KnownSignatures;
use super::pool::{Pool, Proposal};
use crate::crypto::Verified;
use crate::format::Rejection;
use crate::log::{Account, Game, Log, Verdict};
use crate::store::{Store, StoreError};

/// What becomes of the signatures on a commit that rules refuse.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RefusedSignatures {
    /// They are added to the pool.
    Keep,
    /// The pool is left as it is.
    Forget,
}

/// A log, with what is needed to read and write its pools.
pub struct Pooling<'a, G> {
    pub log: &'a Log<G>,
    pub store: &'a dyn Store,
    pub known_signatures: &'a KnownSignatures,
}

impl<G: Game> Pooling<'_, G> {
    /// The verdict on `sent`. If rules refuse it as it was sent, it is judged again with the pooled signatures.
    ///
    /// A logged refusal is always about the signatures as sent. The rejection for the sender says what is still missing
    /// with the pooled ones, unless they make a rule refuse that did not refuse before.
    ///
    /// A commit that passes as sent costs no read, since its append will show whether another process has grown the
    /// log. In every other case that is checked here, and gives a [`StoreError::Conflict`].
    pub fn judge(&self, sent: &Verified, now: u64, refused: RefusedSignatures) -> Result<Verdict<G>, StoreError> {
        let mut verdict = self.log.judge(sent, now);
        if matches!(verdict, Verdict::Accepted(_)) {
            return Ok(verdict);
        }
        let Ok(account) = self.log.account(sent.commit().contract()) else {
            self.check_up_to_date()?;
            return Ok(verdict);
        };
        let Some(refusals_as_sent) = refusing_rules(&mut verdict) else {
            self.check_up_to_date()?;
            return Ok(verdict);
        };
        let Some(mut pooled_verdict) = self.judge_with_pool(account, sent, now, refused)? else { return Ok(verdict) };
        if matches!(pooled_verdict, Verdict::Accepted(_)) {
            return Ok(pooled_verdict);
        }
        if let Some(pooled_refusals) = refusing_rules(&mut pooled_verdict) {
            let refused_as_sent = |rule: &Refusal| refusals_as_sent.iter().any(|other| other.name == rule.name);
            if pooled_refusals.iter().all(refused_as_sent) {
                *refusals_as_sent = std::mem::take(pooled_refusals);
            }
        }
        Ok(verdict)
    }

    /// The verdict on `sent` with the pooled signatures, or `None` if the pool adds none to it.
    fn judge_with_pool(
        &self,
        account: &Account,
        sent: &Verified,
        now: u64,
        refused: RefusedSignatures,
    ) -> Result<Option<Verdict<G>>, StoreError> {
        let log_id = self.log.id();
        let contract = sent.commit().contract();
        loop {
            // The pool is read before the size is checked. So a pool that is not for this head must be for an earlier
            // one, and it is safe to replace it.
            let stored = self.store.pool(&log_id, contract)?;
            self.check_up_to_date()?;
            let mut pool = Pool::decode(&stored, account, self.known_signatures);
            let pooled = pool.find(sent);
            let mut joined = sent.clone();
            let has_more = pooled.as_ref().is_some_and(|pooled| joined.add_signatures(pooled, |_| true));
            let verdict = has_more.then(|| self.log.judge(&joined, now));
            if matches!(verdict, Some(Verdict::Accepted(_))) || refused == RefusedSignatures::Forget {
                return Ok(verdict);
            }
            let has_changed = pool.keep(sent, pooled);
            if !has_changed {
                return Ok(verdict);
            }
            match self.store.swap_pool(&log_id, contract, &stored, &pool.encode()) {
                Ok(()) => return Ok(verdict),
                // Another process has changed the pool, and what it added may complete the commit.
                Err(StoreError::Conflict) => continue,
                Err(error) => return Err(error),
            }
        }
    }

    /// The commits in the pool of `contract` that lack nothing but its rules' consent, oldest first.
    pub fn proposals(&self, contract: &str) -> Result<Vec<Proposal>, StoreError> {
        let Ok(account) = self.log.account(contract) else { return Ok(Vec::new()) };
        let stored = self.store.pool(&self.log.id(), contract)?;
        let mut proposals = Vec::new();
        for kept in Pool::decode(&stored, account, self.known_signatures).all() {
            let rules = match self.log.judge(&kept, self.log.time()) {
                Verdict::Accepted(_) => Vec::new(),
                Verdict::Logged(Rejection::Rules(rules), _) | Verdict::Dropped(Rejection::Rules(rules)) => rules,
                _ => continue,
            };
            proposals.push(Proposal { id: kept.commit().id(), envelope: kept.envelope().clone(), rules });
        }
        Ok(proposals)
    }

    /// Fails with [`StoreError::Conflict`] if the store's log is not of the size of the one that is judged against.
    fn check_up_to_date(&self) -> Result<(), StoreError> {
        if self.store.size(&self.log.id())? == self.log.size() { Ok(()) } else { Err(StoreError::Conflict) }
    }
}

/// The refusals in `verdict`, if it is rules that refuse.
fn refusing_rules<G: Game>(verdict: &mut Verdict<G>) -> Option<&mut Vec<Refusal>> {
    match verdict {
        Verdict::Logged(Rejection::Rules(rules), _) | Verdict::Dropped(Rejection::Rules(rules)) => Some(rules),
        _ => None,
    }
}
