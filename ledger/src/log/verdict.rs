//! A log's state, and the one function that judges a commit.

use std::collections::BTreeMap;

use contract_lang::{RulesAfter, Version};
use serde::{Deserialize, Serialize};

use super::{Account, Game};
use crate::crypto::{Verified, VerifiedDecline};
use crate::format::{Body, Charter, Commit, Entry, EntryError, Foul, LogId, PublicKey, Rejection, limits};
use crate::tlog::{Frontier, Record};

/// The memory for a log apart from its contracts and its game.
const LOG_BYTES: usize = 4096;
const CHARTER_BYTES_PER_CONTRACT: usize = 1024;

/// Everything that the entries so far add up to.
///
/// Its serde form is what a store keeps as a snapshot.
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
    /// This key's signature counts for the commit no longer.
    Decline(PublicKey),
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

/// What becomes of a decline that is not refused.
#[non_exhaustive]
pub enum Declining<G: Game> {
    /// It is logged, with this entry.
    Logged(Box<Pending<G>>),
    /// The key has declined the commit before, in the entry with this index.
    Repeated(u64),
}

impl<G: Game> Log<G> {
    /// A new log, and the record of its first entry.
    pub fn begin(id: LogId, charter: Charter, time: u64) -> Result<(Self, Record), Rejection> {
        let game = charter.game().map(|options| G::start(options, &charter)).transpose()?;
        Ok(Self::begin_with(id, charter, time, game))
    }

    /// Takes it back to its first entry.
    pub(crate) fn rewind(&mut self) {
        // The game started from this charter before, so it does again.
        let game = self.charter.game().and_then(|options| G::start(options, &self.charter).ok());
        (*self, _) = Self::begin_with(self.id, self.charter.clone(), self.created, game);
    }

    fn begin_with(id: LogId, charter: Charter, time: u64, game: Option<G>) -> (Self, Record) {
        let founders = charter.founders().iter();
        let accounts = founders.map(|(name, key)| (name.clone(), Account::new(*key, charter.version()))).collect();
        let body = Body::Charter(charter.clone());
        let mut log =
            Self { id, charter, created: time, time, founded: None, tree: Frontier::default(), accounts, game };
        let first = log.pending(body, time, Effect::None, None);
        let (_, record) = log.apply(first);
        (log, record)
    }

    /// Its id.
    pub fn id(&self) -> LogId {
        self.id
    }

    /// Its charter.
    pub fn charter(&self) -> &Charter {
        &self.charter
    }

    /// The version of the format by which it judges.
    pub fn version(&self) -> Version {
        self.charter.version()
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

    /// About how many bytes of memory it takes. The estimate errs on the high side.
    pub fn footprint(&self) -> usize {
        let of_accounts: usize =
            self.accounts.values().map(|account| CHARTER_BYTES_PER_CONTRACT + account.footprint()).sum();
        LOG_BYTES + of_accounts + self.game.as_ref().map_or(0, G::footprint)
    }

    /// How many more bytes `contract` may take, if the whole log may take `limit`.
    ///
    /// Half of the limit is set aside for the contracts in equal parts, so that none can leave another without room.
    /// The other half goes to whichever needs it first.
    pub(crate) fn spare_memory(&self, contract: &str, limit: usize) -> usize {
        let own_part = limit / (2 * self.accounts.len().max(1));
        let unused_part = |account: &Account| own_part.saturating_sub(account.footprint());
        let others = self.accounts.iter().filter(|(name, _)| *name != contract);
        let kept_for_others: usize = others.map(|(_, account)| unused_part(account)).sum();
        let unclaimed = limit.saturating_sub(self.footprint() + kept_for_others);
        unclaimed.max(self.accounts.get(contract).map_or(0, unused_part))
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

    /// The contract that a commit is for, if it is for this log at all, and of a form that this log can hold.
    pub fn addressee(&self, commit: &Commit) -> Result<&Account, Rejection> {
        commit.check_version(self.version())?;
        if self.game.is_some() && commit.is_floating() && commit.change().named().next().is_some() {
            let why = "in a game, a commit with a named action cannot float, since the other side could keep it for \
                       later; give it the head as its `parent`";
            return Err(Rejection::malformed("commit", why));
        }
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

    /// The contract that a decline of `commit` is for, if this log takes declines at all.
    pub fn addressee_of_decline(&self, commit: &Commit) -> Result<&Account, Rejection> {
        if self.version() == Version::One {
            let why = "this log is of version 1, which has no declines; a signature is void there once the head moves";
            return Err(Rejection::malformed("body", why));
        }
        self.addressee(commit)
    }

    /// The verdict on `sent` at the later of `time` and the last entry's, when no forfeit is due. Nothing changes until
    /// [`Self::apply`].
    pub fn judge(&self, sent: &Verified, time: u64) -> Verdict<G> {
        self.decide(sent, time.max(self.time)).unwrap_or_else(Verdict::Dropped)
    }

    /// The checks, in the order that the format fixes. An `Err` is a refusal that is never logged.
    fn decide(&self, sent: &Verified, time: u64) -> Result<Verdict<G>, Rejection> {
        let commit = sent.commit();
        let change = commit.change();
        let account = self.addressee(commit)?;
        let refuse = |rejection, penalty| self.refusal(account, sent, rejection, penalty, time);

        match self.check_open(account, commit, time) {
            Err(stale @ Rejection::StaleParent(_)) if account.lost_race(sent) => return Ok(refuse(stale, None)),
            checked => checked?,
        }
        self.check_form_and_signers(account, sent, time)?;
        account.contract().admit(change)?;
        let judge_by_rules = || account.contract().judge_at(change, sent.signers(), time);
        let play = match self.play_of(commit) {
            Ok(play) => play,
            Err(foul) => {
                // A foul costs a side something only if the side's own rules agreed to the commit.
                let penalty = self.penalty_of(commit).filter(|_| judge_by_rules().is_ok());
                return Ok(refuse(Rejection::Foul(foul), penalty));
            }
        };
        match judge_by_rules().map_err(Rejection::from) {
            Ok(rules_after) => {
                account.floated.check_room(commit, time)?;
                let body = Body::Commit(sent.envelope().clone());
                Ok(Verdict::Accepted(self.pending(body, time, Effect::Accept(rules_after), play)))
            }
            Err(refused @ Rejection::Rules(_)) => Ok(refuse(refused, None)),
            Err(other) => Err(other),
        }
    }

    /// Checks that `sent` does not expire too late, that it can be first if it has to be, and that those who have to
    /// sign any commit have done so and have not declined it.
    fn check_form_and_signers(&self, account: &Account, sent: &Verified, time: u64) -> Result<(), Rejection> {
        let commit = sent.commit();
        check_lifetime(commit, time)?;
        if let Some(key) = sent.envelope().signatures.keys().find(|key| account.has_declined(key, commit.id())) {
            return Err(Rejection::withdrawn(*key));
        }
        if account.head().is_none() && commit.is_floating() {
            return Err(Rejection::malformed(
                "commit",
                "a contract's first commit cannot float; give it a null `parent`",
            ));
        }
        if account.head().is_none() && !sent.envelope().signatures.contains_key(&account.founder()) {
            return Err(Rejection::NotFounder(account.founder()));
        }
        if self.game.is_some() && account.member_signers(sent).next().is_none() {
            return Err(Rejection::NotAMember);
        }
        Ok(())
    }

    /// Whether the verdict on `sent` at `time` is up to its contract's rules and limits.
    pub(crate) fn leaves_to_rules(&self, sent: &Verified, time: u64) -> bool {
        let commit = sent.commit();
        self.addressee(commit).is_ok_and(|account| {
            self.check_open(account, commit, time).is_ok()
                && self.check_form_and_signers(account, sent, time).is_ok()
                && self.play_of(commit).is_ok()
        })
    }

    /// Checks that `commit` is still open at `time`, whoever signs it: that it is not in the log, that the game goes
    /// on, that it floats or names the head, and that it has not expired.
    pub(crate) fn check_open(&self, account: &Account, commit: &Commit, time: u64) -> Result<(), Rejection> {
        // Any other commit that is in the log fails one of the later checks.
        if commit.expires().is_some_and(|expires| account.has_floated(commit.id(), expires)) {
            return Err(Rejection::already_accepted(None));
        }
        if let Some(foul) = self.game.as_ref().and_then(G::ended) {
            return Err(Rejection::Foul(foul));
        }
        if !commit.is_floating() && commit.parent() != account.head() {
            return Err(Rejection::StaleParent(account.head()));
        }
        match commit.expires() {
            Some(expires) if expires <= time => Err(Rejection::expired(expires, time)),
            _ => Ok(()),
        }
    }

    /// What `commit` would be to the game as it stands. It is `None` if it means nothing there, or there is no game.
    pub fn play_of(&self, commit: &Commit) -> Result<Option<G::Play>, Foul> {
        match &self.game {
            None => Ok(None),
            Some(game) if commit.is_floating() => game.judge_floating(commit.contract(), commit.change()),
            Some(game) => game.judge(commit.contract(), commit.change()),
        }
    }

    /// What `commit`, which the game refuses, costs its side if the side's own rules would accept it.
    pub fn penalty_of(&self, commit: &Commit) -> Option<G::Play> {
        let game = self.game.as_ref()?;
        if commit.is_floating() {
            game.floating_penalty(commit.contract(), commit.change())
        } else {
            game.penalty(commit.contract(), commit.change())
        }
    }

    /// The verdict on a decline at the later of `time` and the last entry's, when no forfeit is due. A decline that is
    /// refused is never logged. Nothing changes until [`Self::apply`].
    pub fn judge_decline(&self, decline: &VerifiedDecline, time: u64) -> Result<Declining<G>, Rejection> {
        let time = time.max(self.time);
        let commit = decline.commit();
        let key = decline.key();
        let account = self.addressee_of_decline(commit)?;
        // The commit's lifetime is not checked: one that expires too late today will be good some day.
        self.check_open(account, commit, time)?;
        if let Some(index) = account.declines.entry_of(commit.id(), &key) {
            return Ok(Declining::Repeated(index));
        }
        if !account.has_key(&key) {
            return Err(Rejection::NotAMember);
        }
        account.declines.check_room(&key, time)?;
        let body = Body::Refusal(decline.envelope().clone(), EntryError::declined());
        Ok(Declining::Logged(Box::new(self.pending(body, time, Effect::Decline(key), None))))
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
        let looks_like_a_decline = self.version() != Version::One && rejection.code() == EntryError::DECLINED;
        if looks_like_a_decline || (penalty.is_none() && !account.any_has_quota(&signers)) {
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
        if let Some(envelope) = entry.envelope()
            && let Some(account) = self.accounts.get_mut(envelope.commit.contract())
        {
            let commit = &envelope.commit;
            // The other contracts forget at their own next entries. No verdict depends on when they do.
            account.forget_expired(entry.time);
            match effect {
                Effect::Accept(rules_after) => account.accept(commit, rules_after),
                Effect::Refuse { signers } => account.note_refusal(envelope, signers),
                Effect::Decline(key) => account.declines.remember(commit, key, entry.index),
                Effect::None => {}
            }
            if self.founded.is_none()
                && commit.is_first()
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

/// Checks that `commit` does not expire too long after `time`, which bounds how long a log must remember it.
fn check_lifetime(commit: &Commit, time: u64) -> Result<(), Rejection> {
    let latest = time.saturating_add(limits::LIFETIME_MILLISECONDS);
    if commit.expires().is_some_and(|expires| expires > latest) {
        let why = format!("it is more than 30 days after the referee's time; draft it again, to expire by {latest}");
        return Err(Rejection::malformed("commit.expires", why));
    }
    Ok(())
}
