//! Reading a log's proposals, and following them.

use std::collections::HashMap;
use std::time::Duration;

use ledger::store::StoreError;
use ledger::{Commit, CommitId, Entry, Envelope, Game, Listing, LogId, Rejection, Sequencer, Whereabouts};
use tokio::sync::watch;
use wire::{ProposalStatus, ProposalView};

use super::error::Error;
use super::feed::{Feed, News, Sighting};
use super::open_log::{Followed, OpenLog};
use super::referee::Referee;

/// A feed that is further behind its log than so many entries starts again.
const MOST_MISSED_ENTRIES: u64 = 1024;
/// So many entries are read from the store at once.
const PAGE: u64 = 32;

/// News, and what it takes for there to be more.
#[derive(Clone)]
pub struct Bulletin {
    pub news: News,
    /// The log's activity that the news covers.
    pub activity: u64,
    /// How long it takes before time alone may bring more.
    pub quiet: Duration,
}

impl<G: Game> Referee<G> {
    /// The commit `id`, if the log has accepted it or a pool has it.
    pub fn commit(&self, log: LogId, id: CommitId) -> Result<Option<Commit>, Error> {
        Ok(match self.read(log, |sequencer| sequencer.find(id))?? {
            Some(Whereabouts::Pooled(commit)) => Some(commit),
            Some(Whereabouts::Accepted(entry)) => entry.envelope().map(|envelope| envelope.commit.clone()),
            _ => None,
        })
    }

    /// What a signer should know of `draft`, with its own signatures and the pooled ones. Nothing is kept.
    pub fn preview(&self, log: LogId, draft: Envelope) -> Result<ProposalView, Error> {
        let commit = draft.commit.clone();
        let signed = if draft.signatures.is_empty() { None } else { Some(self.verifier.verify(draft)?) };
        let look = |sequencer: &Sequencer<G>| -> Result<Previewed, Error> {
            let account = sequencer.log().addressee(&commit)?;
            if let Some(Whereabouts::Accepted(entry)) = sequencer.find(commit.id())?
                && let Some(envelope) = entry.envelope()
            {
                let view = ProposalView::closed(envelope.clone(), ProposalStatus::Accepted, account.contract().state());
                return Ok(Previewed::Accepted(Box::new(view)));
            }
            let (listing, is_pooled) = sequencer.preview(&commit, signed.as_ref())??;
            Ok(Previewed::Waiting(
                Box::new(listing),
                if is_pooled { ProposalStatus::Open } else { ProposalStatus::Draft },
            ))
        };
        self.read_then(log, look, |previewed| previewed?.finish())?
    }

    /// A number that changes whenever the proposals of `log` may have. The log stays in memory while it is watched.
    pub(crate) fn watch_activity(&self, log: LogId) -> Result<watch::Receiver<u64>, Error> {
        Ok(self.open(log)?.watch_activity())
    }

    /// The news of the proposals of `contract` after `cursor`.
    pub(crate) fn news(&self, log: LogId, contract: &str, cursor: Option<u64>) -> Result<Bulletin, Error> {
        let open_log = self.open(log)?;
        let mut feeds = open_log.feeds.lock();
        let now = self.clock.now().unwrap_or(0);
        // Whoever has no cursor may just have written through another process, whose news has not come yet.
        let is_current = |followed: &Followed| {
            cursor.is_some() && followed.activity == open_log.activity() && now < followed.lasts_until
        };
        if !feeds.get(contract).is_some_and(is_current) {
            let refreshed = self.refresh(&open_log, log, contract, &mut feeds);
            open_log.note_feeds(&feeds);
            refreshed?;
        }
        let followed = feeds.get(contract).ok_or(Error::NoLog(log))?;
        let quiet = Duration::from_millis(followed.lasts_until.saturating_sub(now));
        Ok(Bulletin { news: followed.feed.news(cursor), activity: followed.activity, quiet })
    }

    /// Brings the feed of `contract` up to date, or starts it.
    fn refresh(
        &self,
        open_log: &OpenLog<G>,
        log: LogId,
        contract: &str,
        feeds: &mut HashMap<String, Followed>,
    ) -> Result<(), Error> {
        let activity = open_log.activity();
        let look = |sequencer: &Sequencer<G>| -> Result<_, Error> {
            sequencer.log().account(contract)?;
            let listing = sequencer.listing(contract)?.ok_or(Error::NoLog(log))?;
            Ok((listing, sequencer.log().size(), sequencer.time()))
        };
        let (sighting, lasts_until) =
            self.read_then(log, look, |seen| seen.map(|(listing, size, time)| sight(&listing, size, time)))??;
        let known = feeds.remove(contract).map(|followed| followed.feed);
        let feed = match known.filter(|feed| sighting.log_size - feed.log_size <= MOST_MISSED_ENTRIES) {
            Some(mut feed) => {
                while feed.log_size < sighting.log_size {
                    for record in self.store.read(&log, feed.log_size..sighting.log_size.min(feed.log_size + PAGE))? {
                        let damaged =
                            |why| StoreError::Damaged(format!("entry {} of log {log} is damaged: {why}", record.index));
                        feed.take_entry(Entry::parse(&record.entry).map_err(damaged)?, &sighting);
                    }
                }
                feed.compare(sighting);
                feed
            }
            None => Feed::new(contract, sighting),
        };
        feeds.insert(contract.to_owned(), Followed { feed, activity, lasts_until });
        Ok(())
    }
}

/// The proposals of `listing`, and the first time at which they may change by themselves.
fn sight(listing: &Listing, log_size: u64, time: u64) -> (Sighting, u64) {
    let assessed = listing.assess();
    let lasts_until = assessed.iter().map(|one| one.lasts_until).min().unwrap_or(u64::MAX);
    let proposals = assessed.iter().map(|one| ProposalView::of(one, ProposalStatus::Open, listing.state())).collect();
    (Sighting { proposals, state: listing.state().clone(), log_size, time }, lasts_until)
}

/// What the log has to say of a draft.
enum Previewed {
    Accepted(Box<ProposalView>),
    /// The rules have yet to judge it.
    Waiting(Box<Listing>, ProposalStatus),
}

impl Previewed {
    fn finish(self) -> Result<ProposalView, Error> {
        match self {
            Self::Accepted(view) => Ok(*view),
            Self::Waiting(listing, status) => {
                let view = listing.assess().first().map(|assessed| ProposalView::of(assessed, status, listing.state()));
                let why = "it would take its contract past a limit; submit it to learn which";
                view.ok_or_else(|| Rejection::malformed("commit", why).into())
            }
        }
    }
}
