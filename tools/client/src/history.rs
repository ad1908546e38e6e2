//! Building a contract again from its log, so that a signer need not take the referee's word for its rules and keys.

use std::collections::HashSet;

use contract_lang::{Contract, Version};
use ledger::tree::Frontier;
use ledger::{Body, Charter, CommitId, Entry, Envelope, LogId, PublicKey, Rejection, Verifier};

use crate::api::Client;
use crate::error::Error;

/// How many entries are asked for at a time.
const PAGE_ENTRIES: u64 = 1000;

/// How far a contract is replayed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Until {
    /// Until it has this head.
    Head(Option<CommitId>),
    /// To the end of its log.
    Latest,
}

impl Client {
    /// A contract as it was after the commit `head`, with what its history has left of its rules, and whether its log
    /// is a game.
    ///
    /// The charter must hash to the log's id. In version 1 the commits must lead to `head`, so the referee cannot show
    /// other rules, keys or values. A commit's id does not cover its signatures. They are verified, but the referee
    /// could leave out one that the rules did not need, which matters only to a rule that remembers who signed.
    ///
    /// In version 2, `head` pins less: a floating commit names no history, and no id covers an entry's time. So the
    /// entries must also be those of the log's signed checkpoint. A referee can then show another history only by
    /// signing for a fork.
    pub fn replay(&self, log: LogId, name: &str, head: Option<CommitId>) -> Result<(Contract, bool), Error> {
        self.replay_until(log, name, Until::Head(head))
    }

    /// The same as [`Self::replay`], to the end of the log's latest checkpoint.
    pub fn replay_latest(&self, log: LogId, name: &str) -> Result<(Contract, bool), Error> {
        self.replay_until(log, name, Until::Latest)
    }

    fn replay_until(&self, log: LogId, name: &str, until: Until) -> Result<(Contract, bool), Error> {
        let identity = self.identity()?;
        let charter = match self.entries(log, 0, 1)?.entries.pop().map(|entry| entry.body) {
            Some(Body::Charter(charter)) if charter.log_id(&identity.origin) == log => charter,
            _ => return Err(Error::BadAnswer(format!("its entry 0 is not the charter of log {log}"))),
        };
        let mut history = History::new(log, name, &charter, until)?;
        if charter.version() == Version::One && until != Until::Latest {
            self.follow_parents(&mut history)?;
        } else {
            self.follow_tree(&mut history, &self.referee_key.unwrap_or(identity.public_key))?;
        }
        if until != Until::Latest && !history.has_arrived() {
            let why = "the log has no such commit, so what the draft would do is unknown; draft it again";
            return Err(Rejection::malformed("commit.parent", why).into());
        }
        Ok((history.contract, charter.game().is_some()))
    }

    /// Gives `history` the log's entries until it has arrived, or they have run out.
    fn follow_parents(&self, history: &mut History<'_>) -> Result<(), Error> {
        let mut start = 0;
        while !history.has_arrived() {
            let page = self.entries(history.log, start, PAGE_ENTRIES)?;
            page.entries.into_iter().try_for_each(|entry| history.take(entry))?;
            let Some(next) = page.next.filter(|next| *next > start) else { break };
            start = next;
        }
        Ok(())
    }

    /// Gives `history` every entry of the log's checkpoint, which must be signed by `key`, and checks their root.
    fn follow_tree(&self, history: &mut History<'_>, key: &PublicKey) -> Result<(), Error> {
        let log = history.log;
        let checkpoint = self.verified_checkpoint(log, key)?;
        let mut tree = Frontier::default();
        while tree.size() < checkpoint.size {
            let (page, _) = self.raw_entries(log, tree.size(), PAGE_ENTRIES.min(checkpoint.size - tree.size()))?;
            if page.is_empty() {
                break;
            }
            for bytes in page {
                history.take(Entry::parse(&bytes).map_err(|error| Error::BadAnswer(error.to_string()))?)?;
                tree.push(&tree.completed_by(&bytes));
            }
        }
        if tree.size() != checkpoint.size || tree.root() != checkpoint.root {
            return Err(Error::BadAnswer(format!("the entries of log {log} are not those of its checkpoint")));
        }
        Ok(())
    }
}

/// One contract, being built from the entries of its log. It checks what bears on the contract, and knows no game.
struct History<'a> {
    log: LogId,
    name: &'a str,
    founder: PublicKey,
    until: Until,
    verifier: Verifier,
    contract: Contract,
    head: Option<CommitId>,
    /// The floating commits that have been accepted.
    floated: HashSet<CommitId>,
    /// Each declined commit, with a key that has declined it.
    declines: HashSet<(CommitId, PublicKey)>,
}

impl<'a> History<'a> {
    fn new(log: LogId, name: &'a str, charter: &Charter, until: Until) -> Result<Self, Rejection> {
        Ok(Self {
            log,
            name,
            founder: charter.founder(name)?,
            until,
            verifier: Verifier::default(),
            contract: Contract::new(charter.version()),
            head: None,
            floated: HashSet::new(),
            declines: HashSet::new(),
        })
    }

    fn has_arrived(&self) -> bool {
        self.until == Until::Head(self.head)
    }

    fn take(&mut self, entry: Entry) -> Result<(), Error> {
        if self.has_arrived() {
            return Ok(());
        }
        self.contract.wait_until(entry.time);
        let Some(envelope) = entry.envelope().filter(|sent| sent.commit.contract() == self.name) else { return Ok(()) };
        if matches!(entry.body, Body::Commit(_)) {
            return self
                .accept(envelope)
                .ok_or_else(|| Error::BadAnswer(format!("entry {} is not sound", entry.index)));
        }
        if entry.is_decline() && self.contract.version() != Version::One {
            self.declines.extend(envelope.signatures.keys().map(|key| (envelope.commit.id(), *key)));
        }
        Ok(())
    }

    /// Applies an accepted commit at the contract's time, or gives `None` if it should have been refused.
    fn accept(&mut self, envelope: &Envelope) -> Option<()> {
        let commit = &envelope.commit;
        commit.check_version(self.contract.version()).ok()?;
        let follows_head = if commit.is_floating() {
            self.head.is_some() && self.floated.insert(commit.id())
        } else {
            commit.parent() == self.head
        };
        let lacks_founder = self.head.is_none() && !envelope.signatures.contains_key(&self.founder);
        let is_withdrawn = envelope.signatures.keys().any(|key| self.declines.contains(&(commit.id(), *key)));
        let has_expired = commit.has_expired(self.contract.time());
        if commit.log() != self.log || !follows_head || lacks_founder || is_withdrawn || has_expired {
            return None;
        }
        let sent = self.verifier.verify(envelope.clone()).ok()?;
        self.contract.commit(commit.change(), sent.signers()).ok()?;
        self.head = Some(commit.id());
        Some(())
    }
}
