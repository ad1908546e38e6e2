//! Looking before signing. Rules are for ever, so a draft that adds one, or changes keys, is analysed first.

use contract_lang::Contract;
use contract_lang::analysis::{Options, Review, Settings, review_with};
use ledger::{Body, Charter, CommitId, Envelope, LogId, Rejection, SecretKey, Verifier};

use wire::chess::game_settings;

use crate::api::Client;
use crate::documents::Page;
use crate::error::Error;

/// How many entries are asked for at a time.
const PAGE_ENTRIES: u64 = 1000;

/// Whether a draft that adds a rule or changes keys may be signed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Consent {
    /// No.
    #[default]
    Withheld,
    /// Yes, if its review is not [alarming](Review::is_alarming).
    IfHarmless,
    /// Yes.
    Given,
}

impl Client {
    /// A contract as it was after the commit `head`, with what its history has left of its rules, and whether its log
    /// is a game.
    ///
    /// The charter must hash to the log's id, and the commits must lead to `head`, so the referee cannot show other
    /// rules, keys or values. A commit's id does not cover its signatures. They are verified, but the referee could
    /// leave out one that the rules did not need, which matters only to a rule that remembers who signed.
    pub fn replay(&self, log: LogId, name: &str, head: Option<CommitId>) -> Result<(Contract, bool), Error> {
        let mut page = self.entries(log, 0, PAGE_ENTRIES)?;
        let charter = self.charter_in(&page, log)?;
        charter.founder(name)?;
        let is_game = charter.game().is_some();

        let verifier = Verifier::default();
        let mut contract = Contract::default();
        let mut reached = None;
        let mut start = 0;
        loop {
            for entry in page.entries {
                let Body::Commit(envelope) = entry.body else { continue };
                if reached == head || envelope.commit.contract() != name {
                    continue;
                }
                let unsound = || Error::BadAnswer(format!("entry {} is not sound", entry.index));
                let sent = verifier.verify(envelope).map_err(|_| unsound())?;
                if sent.commit().log() != log || sent.commit().parent() != reached {
                    return Err(unsound());
                }
                contract.commit(sent.commit().change(), sent.signers()).map_err(|_| unsound())?;
                reached = Some(sent.commit().id());
            }
            if reached == head {
                return Ok((contract, is_game));
            }
            let Some(next) = page.next.filter(|next| *next > start) else {
                let why = "the log has no such commit, so what the draft would do is unknown; draft it again";
                return Err(Rejection::malformed("commit.parent", why).into());
            };
            start = next;
            page = self.entries(log, start, PAGE_ENTRIES)?;
        }
    }

    /// The charter on the first page of `log`. It says whether the log is a game, and so what a review looks for.
    fn charter_in<'a>(&self, first_page: &'a Page, log: LogId) -> Result<&'a Charter, Error> {
        let origin = self.identity()?.origin;
        match first_page.entries.first().map(|entry| &entry.body) {
            Some(Body::Charter(charter)) if charter.log_id(&origin) == log => Ok(charter),
            _ => Err(Error::BadAnswer(format!("its entry 0 is not the charter of log {log}"))),
        }
    }

    /// What `draft` would change about who decides; `None` if it adds no rule and changes no key.
    pub fn review(&self, draft: &Envelope, options: &Options) -> Result<Option<Review>, Error> {
        self.review_for_game(draft, options, game_settings)
    }

    /// The same at a referee of another game than chess. If the log is a game, `review_goals` adds what matters in it.
    pub fn review_for_game(
        &self,
        draft: &Envelope,
        options: &Options,
        review_goals: fn(Options) -> Settings,
    ) -> Result<Option<Review>, Error> {
        let commit = &draft.commit;
        if !Review::is_due(commit.change()) {
            return Ok(None);
        }
        let (contract, is_game) = self.replay(commit.log(), commit.contract(), commit.parent())?;
        let settings = if is_game { review_goals(options.clone()) } else { options.clone().into() };
        let signers = draft.signatures.keys().map(ToString::to_string).collect();
        Ok(Some(review_with(&contract, commit.change(), &signers, &settings)))
    }

    /// Signs someone else's draft. If it adds a rule or changes keys, it is signed only with `consent`, and its review
    /// comes back either way: as the result, or in [`Error::NeedsConsent`].
    pub fn cosign<'k>(
        &self,
        draft: &mut Envelope,
        keys: impl IntoIterator<Item = &'k SecretKey>,
        consent: Consent,
    ) -> Result<Option<Review>, Error> {
        let review = match self.review(draft, &Options::default())? {
            Some(review)
                if consent == Consent::Withheld || (consent == Consent::IfHarmless && review.is_alarming()) =>
            {
                return Err(Error::NeedsConsent(Box::new(review)));
            }
            review => review,
        };
        keys.into_iter().for_each(|key| draft.sign(key));
        Ok(review)
    }
}
