//! What a sequencer tells of the commits that wait for signatures.

use std::sync::Arc;

use super::Sequencer;
use super::listing::{Judgements, Listing};
use super::pool::Proposal;
use crate::crypto::Verified;
use crate::format::{Commit, CommitId, Entry, Rejection};
use crate::log::{Account, Game};
use crate::store::StoreError;

/// Where a commit has been found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Whereabouts {
    /// A pool has it. It may have expired since.
    Pooled(Commit),
    /// This entry has accepted it.
    Accepted(Box<Entry>),
}

impl<G: Game> Sequencer<G> {
    /// The commits on `contract` that lack nothing at [`Self::time`] but its rules' consent. The floating ones come
    /// first and then those that name the head, each kind oldest first.
    pub fn proposals(&self, contract: &str) -> Result<Vec<Proposal>, StoreError> {
        Ok(self.listing(contract)?.iter().flat_map(Listing::assess).map(Proposal::from).collect())
    }

    /// The part of [`Self::proposals`] that needs the log. The rest can be slow, and can be done once the log's lock
    /// has been given up. It is `None` if there is no such contract.
    pub fn listing(&self, contract: &str) -> Result<Option<Listing>, StoreError> {
        let Ok(account) = self.log.account(contract) else { return Ok(None) };
        let pooled = self.pooling().open_commits(contract, account, self.time())?;
        Ok(Some(self.listing_of(contract, account, pooled, self.judgements.clone())))
    }

    /// A listing of `commit` alone, with the signatures that are pooled for it and those of `signed`, and whether it is
    /// pooled at all. The inner error says why no signature can help it.
    pub fn preview(
        &self,
        commit: &Commit,
        signed: Option<&Verified>,
    ) -> Result<Result<(Listing, bool), Rejection>, StoreError> {
        let account = match self.check_proposable(commit) {
            Ok(account) => account,
            Err(rejection) => return Ok(Err(rejection)),
        };
        let pooled = self.pooling().find(commit.contract(), account, commit.id())?;
        let mut joined = Verified::trusting(commit.signed_by([]));
        for source in pooled.iter().chain(signed).filter(|source| source.commit().id() == commit.id()) {
            joined.add_signatures(source, |key| account.may_pool(commit, key));
        }
        Ok(Ok((self.listing_of(commit.contract(), account, vec![joined], Arc::default()), pooled.is_some())))
    }

    fn check_proposable(&self, commit: &Commit) -> Result<&Account, Rejection> {
        let account = self.log.addressee(commit)?;
        self.log.check_open(account, commit, self.time())?;
        account.contract().admit(commit.change())?;
        self.log.play_of(commit).map_err(Rejection::Foul)?;
        Ok(account)
    }

    fn listing_of(
        &self,
        name: &str,
        account: &Account,
        commits: Vec<Verified>,
        judgements: Arc<Judgements>,
    ) -> Listing {
        let with_decliners = |signed: Verified| {
            let declined = account.decliners(signed.commit().id()).collect();
            (signed, declined)
        };
        Listing {
            name: name.to_owned(),
            head: account.head(),
            contract: account.contract().clone(),
            time: self.time(),
            pooled: commits.into_iter().map(with_decliners).collect(),
            spare_memory: self.spare_memory(name),
            judgements,
        }
    }

    /// The commit `id`, if the log has accepted it or a pool has it. Call [`Self::catch_up`] first.
    pub fn find(&self, id: CommitId) -> Result<Option<Whereabouts>, StoreError> {
        let log = self.log.id();
        // The pools come first, since another process may move the commit from there into the log at any moment.
        let mut pools = self.log.accounts().iter().map(|(name, account)| self.pooling().find(name, account, id));
        let pooled = pools.find_map(Result::transpose).transpose()?;
        let Some(index) = self.store.find(&log, &id)? else {
            return Ok(pooled.map(|signed| Whereabouts::Pooled(signed.commit().clone())));
        };
        let entry = Entry::parse(&self.store.record(&log, index)?.entry);
        Ok(Some(Whereabouts::Accepted(Box::new(entry.map_err(|why| StoreError::damaged(&log, index, why))?))))
    }

    /// How often this sequencer has added a signature to a pool. Most such signatures come with an entry, but not all.
    pub fn pool_changes(&self) -> u64 {
        self.upkeep.changes()
    }
}
