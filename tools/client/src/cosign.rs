//! Looking before signing. Rules are for ever, so a draft that adds one, or changes keys, is analysed first.

use contract_lang::analysis::{Goal, Options, Review, review};
use contract_lang::{Contract, Pattern, Predicate};
use ledger::{Body, CommitId, Envelope, LogId, Rejection, SecretKey, Verifier};

use crate::{Client, Error};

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

/// What matters in a game, whatever its rules mention: moving and resigning.
pub fn game_concerns() -> Vec<(Goal, String)> {
    let moving = Pattern::new("/moves").map(|moves| (Goal::Doing(Predicate::Modifies(moves)), "move".into()));
    moving.into_iter().chain([(Goal::Doing(Predicate::Action("RESIGN".into())), "resignation".into())]).collect()
}

impl Client {
    /// A contract as it was after the commit `head`, with what its history has left of its rules, and whether its log
    /// is a game. The commits and their signatures are checked, so the referee cannot show another contract.
    pub fn replay(&self, log: LogId, name: &str, head: Option<CommitId>) -> Result<(Contract, bool), Error> {
        let (mut contract, mut reached, mut is_game, verifier) =
            (Contract::default(), None, false, Verifier::default());
        let mut next = Some(0);
        while let Some(start) = next.filter(|start| *start == 0 || reached != head) {
            let page = self.entries(log, start, 1000)?;
            for entry in page.entries {
                match entry.body {
                    Body::Charter(charter) => is_game = charter.founder(name).map(|_| charter.game().is_some())?,
                    Body::Commit(envelope) if envelope.commit.contract() == name && reached != head => {
                        let sent = verifier.verify(envelope).ok().filter(|sent| sent.commit().parent() == reached);
                        let sent = sent.filter(|sent| contract.commit(sent.commit().change(), sent.signers()).is_ok());
                        reached = Some(
                            sent.ok_or_else(|| Error::BadAnswer(format!("entry {} is not sound", entry.index)))?
                                .commit()
                                .id(),
                        );
                    }
                    _ => {}
                }
            }
            next = page.next.filter(|next| *next > start);
        }
        if reached != head {
            return Err(Rejection::malformed(
                "commit.parent",
                "the log has no such commit, so what the draft would do is unknown; draft it again",
            )
            .into());
        }
        Ok((contract, is_game))
    }

    /// What `draft` would change about who decides; `None` if it adds no rule and changes no key.
    pub fn review(&self, draft: &Envelope, options: &Options) -> Result<Option<Review>, Error> {
        let commit = &draft.commit;
        if !Review::is_due(commit.change()) {
            return Ok(None);
        }
        let (contract, is_game) = self.replay(commit.log(), commit.contract(), commit.parent())?;
        let mut options = options.clone();
        options.concerns.extend(game_concerns().into_iter().filter(|_| is_game));
        Ok(Some(review(
            &contract,
            commit.change(),
            &draft.signatures.keys().map(ToString::to_string).collect(),
            &options,
        )))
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
