//! Judging a commit together with the signatures that its contract's pool has kept for it.

use std::time::{Duration, Instant};

use contract_lang::{Refusal, Version};

use super::floating_pool::{FloatingPool, Upkeep};
use super::known_signatures::KnownSignatures;
use super::pool::Pool;
use crate::crypto::Verified;
use crate::format::{Commit, CommitId, Rejection};
use crate::log::{Account, Game, Log, Verdict};
use crate::store::{Store, StoreError};

/// How long a search among a commit's signatures goes on, once it has had its first few tries.
const SEARCH_TIME: Duration = Duration::from_millis(20);

/// Says whether a search that starts now may go on.
pub fn time_for_a_search() -> impl Fn() -> bool {
    let started = Instant::now();
    move || started.elapsed() < SEARCH_TIME
}

/// What becomes of the signatures on a commit that rules refuse.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RefusedSignatures {
    /// They are added to the pool.
    Keep,
    /// The pool is left as it is.
    Forget,
}

/// What came of one try to judge a commit with its pool.
enum Attempt<G: Game> {
    /// This is the verdict with the pooled signatures, or `None` if the pool adds none.
    Done(Option<Box<Verdict<G>>>),
    /// Another process wrote to the pool first.
    PoolChanged,
}

/// A log, with what is needed to read and write its pools.
pub struct Pooling<'a, G> {
    pub log: &'a Log<G>,
    pub store: &'a dyn Store,
    pub known_signatures: &'a KnownSignatures,
    pub upkeep: &'a Upkeep,
}

impl<G: Game> Pooling<'_, G> {
    /// The verdict on `sent`. If rules refuse it as it was sent, it is judged again with the pooled signatures, or
    /// with some of them all.
    ///
    /// A logged refusal is always about the signatures as sent. The rejection for the sender says what is still missing
    /// with the pooled ones.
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
        // No further signature would help, so the sender is told of the limit and not of the rules.
        if let Verdict::Dropped(limit @ Rejection::TooLarge { .. }) = &pooled_verdict
            && self.log.version() != Version::One
        {
            return Ok(match verdict {
                Verdict::Logged(_, pending) => Verdict::Logged(limit.clone(), pending),
                _ => pooled_verdict,
            });
        }
        if let Some(pooled_refusals) = refusing_rules(&mut pooled_verdict) {
            *refusals_as_sent = std::mem::take(pooled_refusals);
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
        loop {
            let attempt = if sent.commit().is_floating() {
                self.try_floating_pool(account, sent, now, refused)?
            } else {
                self.try_pool_of_head(account, sent, now, refused)?
            };
            // If another process has changed the pool, what it added may complete the commit.
            if let Attempt::Done(verdict) = attempt {
                return Ok(verdict.map(|verdict| *verdict));
            }
        }
    }

    fn try_pool_of_head(
        &self,
        account: &Account,
        sent: &Verified,
        now: u64,
        refused: RefusedSignatures,
    ) -> Result<Attempt<G>, StoreError> {
        let log_id = self.log.id();
        let contract = sent.commit().contract();
        // The pool is read before the size is checked. So a pool that is not for this head must be for an earlier one,
        // and it is safe to replace it.
        let stored = self.store.pool(&log_id, contract)?;
        self.check_up_to_date()?;
        let mut pool = Pool::decode(&stored, account, self.known_signatures);
        let pooled = pool.find(sent.commit().id());
        self.join(account, sent, pooled.as_ref(), now, refused, |signed| {
            pool.keep(signed);
            self.store.swap_pool(&log_id, contract, &stored, &pool.encode())
        })
    }

    fn try_floating_pool(
        &self,
        account: &Account,
        sent: &Verified,
        now: u64,
        refused: RefusedSignatures,
    ) -> Result<Attempt<G>, StoreError> {
        let pool = self.floating_pool(sent.commit().contract(), account);
        // The row is read before the size is checked, so it has no signature by a key that is still unknown here.
        let found = pool.find(sent.commit().id())?;
        self.check_up_to_date()?;
        let time = now.max(self.log.time());
        self.join(account, sent, found.signed.as_ref(), now, refused, |signed| pool.keep(signed, &found, time))
    }

    /// Judges `sent` with the `pooled` signatures. If it is still refused and brings one that is worth keeping, all
    /// that are go to `keep`, which fails with [`StoreError::Conflict`] if the pool has changed since it was read.
    fn join(
        &self,
        account: &Account,
        sent: &Verified,
        pooled: Option<&Verified>,
        now: u64,
        refused: RefusedSignatures,
        keep: impl FnOnce(&Verified) -> Result<(), StoreError>,
    ) -> Result<Attempt<G>, StoreError> {
        let mut joined = sent.clone();
        let has_more = pooled.is_some_and(|pooled| joined.add_signatures(pooled, |_| true));
        let verdict = has_more.then(|| Box::new(self.judge_some(account, &joined, sent, now)));
        if matches!(verdict.as_deref(), Some(Verdict::Accepted(_))) || refused == RefusedSignatures::Forget {
            return Ok(Attempt::Done(verdict));
        }
        let mut signed = pooled.cloned().unwrap_or_else(|| Verified::trusting(sent.commit().signed_by([])));
        if !signed.add_signatures(sent, |key| account.may_pool(sent.commit(), key)) {
            return Ok(Attempt::Done(verdict));
        }
        self.known_signatures.remember_all(&signed);
        match keep(&signed) {
            Ok(()) => {
                self.upkeep.note_change();
                self.store.announce_pooling(&self.log.id());
                Ok(Attempt::Done(verdict))
            }
            Err(StoreError::Conflict) => Ok(Attempt::PoolChanged),
            Err(error) => Err(error),
        }
    }

    /// The verdict on `joined`, or on a subset of its signatures that passes. A refusal gives what is missing without
    /// the signers whom rules forbid, and the rules that forbid any signer of `sent`.
    fn judge_some(&self, account: &Account, joined: &Verified, sent: &Verified, now: u64) -> Verdict<G> {
        let mut verdict = self.log.judge(joined, now);
        let Some(refusals) = refusing_rules(&mut verdict) else { return verdict };
        let time = now.max(self.log.time());
        let standing =
            account.contract().standing(joined.commit().change(), joined.signers(), time, &time_for_a_search());
        if standing.missing.is_empty() {
            let of_subset = self.log.judge(&joined.only(&standing.counted), now);
            return if matches!(of_subset, Verdict::Accepted(_)) { of_subset } else { verdict };
        }
        *refusals = standing.missing;
        for (key, forbidding) in standing.not_counted {
            if sent.signers().contains(&key) && refusals.iter().all(|refusal| refusal.name != forbidding.name) {
                refusals.push(forbidding);
            }
        }
        verdict
    }

    /// The usable signatures that the pools of `contract` have for the commit `id`.
    pub fn find(&self, contract: &str, account: &Account, id: CommitId) -> Result<Option<Verified>, StoreError> {
        if self.log.version() != Version::One
            && let Some(signed) = self.floating_pool(contract, account).find(id)?.signed
        {
            return Ok(Some(signed));
        }
        Ok(Pool::decode(&self.store.pool(&self.log.id(), contract)?, account, self.known_signatures).find(id))
    }

    /// Frees the room of the signatures on `commit` that its acceptance or a decline has made useless.
    ///
    /// Such signatures are left out whenever a pool is read, so a failure here is only logged.
    pub fn prune(&self, commit: &Commit) {
        if commit.is_floating()
            && let Ok(account) = self.log.account(commit.contract())
            && let Err(error) = self.floating_pool(commit.contract(), account).prune(commit)
        {
            tracing::debug!(log = %self.log.id(), commit = %commit.id(), %error, "pool not pruned");
        }
    }

    fn floating_pool<'p>(&'p self, contract: &'p str, account: &'p Account) -> FloatingPool<'p, G> {
        let Self { log, store, known_signatures, upkeep } = *self;
        FloatingPool { log, contract, account, store, known: known_signatures, upkeep }
    }

    /// The commits in the pools of `contract` whose verdict at `time` is up to its rules, each packed. The floating ones
    /// come first and then those that name the head, each kind oldest first.
    pub fn open_commits(&self, contract: &str, account: &Account, time: u64) -> Result<Vec<Verified>, StoreError> {
        let if_open = |signed: Verified| self.log.leaves_to_rules(&signed, time).then(|| signed.packed());
        let mut commits = Vec::new();
        if self.log.version() != Version::One {
            commits = self.floating_pool(contract, account).all(if_open)?;
        }
        let stored = self.store.pool(&self.log.id(), contract)?;
        commits.extend(Pool::decode(&stored, account, self.known_signatures).all().filter_map(if_open));
        Ok(commits)
    }

    /// Fails with [`StoreError::Conflict`] if the store's log is not of the size of the one that is judged against.
    pub fn check_up_to_date(&self) -> Result<(), StoreError> {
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
