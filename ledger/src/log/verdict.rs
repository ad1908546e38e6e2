//! A log's state, and the one function that judges a commit.

use std::collections::BTreeMap;

use contract_lang::RulesAfter;
use serde::{Deserialize, Serialize};

use super::{Account, Game};
use crate::crypto::Verified;
use crate::format::{Body, Charter, Commit, Entry, LogId, PublicKey, Rejection};
use crate::tlog::{Frontier, Record};

/// Everything that the entries so far add up to.
///
/// Its serde form is what a store keeps as a snapshot, so the names of its fields are part of that format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Log<G> {
    id: LogId,
    charter: Charter,
    created: u64,
    /// The time of the last entry.
    time: u64,
    /// When the last contract had its first commit, once all have.
    founded: Option<u64>,
    tree: Frontier,
    accounts: BTreeMap<String, Account>,
    game: Option<G>,
}

/// The next entry of a log, judged but not yet part of it.
pub struct Pending<G: Game> {
    /// The entry.
    pub entry: Entry,
    /// The entry as a store keeps it.
    pub record: Record,
    effect: Effect,
    play: Option<G::Play>,
}

/// What an entry does to the account of its contract.
enum Effect {
    /// The entry has no commit.
    None,
    /// The commit becomes the head, and the rules move on.
    Accept(RulesAfter),
    /// The refusal counts against the quota of these keys.
    Refuse { signers: Vec<PublicKey> },
}

/// What becomes of a commit.
pub enum Verdict<G: Game> {
    /// It is accepted, with this entry.
    Accepted(Pending<G>),
    /// It is refused, and this entry records that.
    Logged(Rejection, Pending<G>),
    /// It is refused, and leaves no trace.
    Dropped(Rejection),
}

impl<G: Game> Log<G> {
    /// A new log, and the record of its first entry.
    pub fn begin(id: LogId, charter: Charter, time: u64) -> Result<(Self, Record), Rejection> {
        let game = charter.game().map(|options| G::start(options, &charter)).transpose()?;
        let accounts =
            charter.founders().iter().map(|(name, founder)| (name.clone(), Account::new(*founder))).collect();
        let body = Body::Charter(charter.clone());
        let mut log =
            Self { id, charter, created: time, time, founded: None, tree: Frontier::default(), accounts, game };
        let first = log.pending(body, time, Effect::None, None);
        let (_, record) = log.apply(first);
        Ok((log, record))
    }

    /// Its id.
    pub fn id(&self) -> LogId {
        self.id
    }

    /// Its charter.
    pub fn charter(&self) -> &Charter {
        &self.charter
    }

    /// The time of its first entry.
    pub fn created(&self) -> u64 {
        self.created
    }

    /// The time of its last entry.
    pub fn time(&self) -> u64 {
        self.time
    }

    /// The number of its entries.
    pub fn size(&self) -> u64 {
        self.tree.size()
    }

    /// The edge of its tree.
    pub fn tree(&self) -> &Frontier {
        &self.tree
    }

    /// Its contracts, by name.
    pub fn accounts(&self) -> &BTreeMap<String, Account> {
        &self.accounts
    }

    /// One of its contracts.
    pub fn account(&self, name: &str) -> Result<&Account, Rejection> {
        self.accounts.get(name).ok_or_else(|| self.charter.no_contract(name))
    }

    /// Its game, if it is one.
    pub fn game(&self) -> Option<&G> {
        self.game.as_ref()
    }

    /// The time from which [`Self::forfeit`] gives an entry.
    pub fn deadline(&self) -> Option<u64> {
        let (deadline, _) = self.game.as_ref()?.deadline(self.founded?)?;
        Some(deadline)
    }

    /// The entry that must come before any other at `time`, if time has run out.
    pub fn forfeit(&self, time: u64) -> Option<Pending<G>> {
        let (deadline, play) = self.game.as_ref()?.deadline(self.founded?)?;
        (time.max(self.time) >= deadline).then(|| self.pending(Body::Ruling, time, Effect::None, Some(play)))
    }

    /// The contract that a commit is for, if it is for this log at all.
    pub fn addressee(&self, commit: &Commit) -> Result<&Account, Rejection> {
        if commit.log() != self.id {
            let why = format!(
                "the commit is for another log; send it to {}, or draft it again for {}",
                commit.log(),
                self.id
            );
            return Err(Rejection::malformed("commit.log", why));
        }
        self.account(commit.contract())
    }

    /// The verdict on `sent` at `time`, when no forfeit is due. Nothing changes until [`Self::apply`].
    pub fn judge(&self, sent: &Verified, time: u64) -> Verdict<G> {
        self.decide(sent, time).unwrap_or_else(Verdict::Dropped)
    }

    /// The checks, in the order that the format fixes. An `Err` is a refusal that is never logged.
    fn decide(&self, sent: &Verified, time: u64) -> Result<Verdict<G>, Rejection> {
        let commit = sent.commit();
        let change = commit.change();
        let account = self.addressee(commit)?;
        let refuse = |rejection, penalty| self.refusal(account, sent, rejection, penalty, time);

        if let Some(foul) = self.game.as_ref().and_then(G::ended) {
            return Err(Rejection::Foul(foul));
        }
        if commit.parent() != account.head() {
            let stale = Rejection::StaleParent(account.head());
            return if account.lost_race(sent) { Ok(refuse(stale, None)) } else { Err(stale) };
        }
        if account.head().is_none() && !sent.envelope().signatures.contains_key(&account.founder()) {
            return Err(Rejection::NotFounder(account.founder()));
        }
        if self.game.is_some() && account.member_signers(sent).next().is_none() {
            return Err(Rejection::NotAMember);
        }
        account.contract().admit(change)?;
        let play = match &self.game {
            None => None,
            Some(game) => match game.judge(commit.contract(), change) {
                Ok(play) => play,
                Err(foul) => {
                    // A foul costs a side something only if the side's own rules agreed to the commit.
                    let rules_agree = || account.contract().judge(change, sent.signers()).is_ok();
                    let penalty = game.penalty(commit.contract(), change).filter(|_| rules_agree());
                    return Ok(refuse(Rejection::Foul(foul), penalty));
                }
            },
        };
        match account.contract().judge(change, sent.signers()).map_err(Rejection::from) {
            Ok(rules_after) => {
                let body = Body::Commit(sent.envelope().clone());
                Ok(Verdict::Accepted(self.pending(body, time, Effect::Accept(rules_after), play)))
            }
            Err(refused @ Rejection::Rules(_)) => Ok(refuse(refused, None)),
            Err(other) => Err(other),
        }
    }

    /// Decides whether a refusal is logged. It is if the game gives a penalty for it, or if it shows a signer that no
    /// logged refusal of this commit has shown, and that signer has not used up its quota.
    fn refusal(
        &self,
        account: &Account,
        sent: &Verified,
        rejection: Rejection,
        penalty: Option<G::Play>,
        time: u64,
    ) -> Verdict<G> {
        let signers = account.unlogged_signers(sent);
        if penalty.is_none() && !account.any_has_quota(&signers) {
            return Verdict::Dropped(rejection);
        }
        let body = Body::Refusal(sent.envelope().clone(), (&rejection).into());
        Verdict::Logged(rejection, self.pending(body, time, Effect::Refuse { signers }, penalty))
    }

    /// Makes the next entry. Its time is never before that of the last, even if the clock has gone back.
    fn pending(&self, body: Body, time: u64, effect: Effect, play: Option<G::Play>) -> Pending<G> {
        let entry =
            Entry { index: self.size(), time: time.max(self.time), body, ruling: play.as_ref().and_then(G::ruling) };
        let record = entry.to_record(&self.tree);
        Pending { entry, record, effect, play }
    }

    /// Appends an entry that this log judged in its present state, and hands it back.
    ///
    /// # Panics
    ///
    /// If the log has grown since.
    pub fn apply(&mut self, pending: Pending<G>) -> (Entry, Record) {
        let Pending { entry, record, effect, play } = pending;
        assert_eq!(entry.index, self.size(), "an entry was judged against an earlier state");
        self.tree.push(&record.hashes);
        self.time = entry.time;
        if let Some(commit) = entry.envelope().map(|envelope| &envelope.commit)
            && let Some(account) = self.accounts.get_mut(commit.contract())
        {
            match effect {
                Effect::Accept(rules_after) => account.accept(commit.id(), commit.change(), rules_after),
                Effect::Refuse { signers } => account.note_refusal(commit.id(), signers),
                Effect::None => {}
            }
            if self.founded.is_none()
                && commit.parent().is_none()
                && self.accounts.values().all(|account| account.head().is_some())
            {
                self.founded = Some(entry.time);
            }
        }
        if let (Some(game), Some(play)) = (&mut self.game, play) {
            game.apply(play, entry.time);
        }
        (entry, record)
    }
}
