//! Looking before signing. Rules are for ever, so a draft that adds one, or changes keys, is analysed first.

use contract_lang::analysis::{Options, Review, Settings, review_floating, review_with};
use ledger::{Envelope, SecretKey};
use wire::chess::game_settings;

use crate::api::Client;
use crate::error::Error;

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
    /// What `draft` would change about who decides; `None` if it adds no rule and changes no key.
    ///
    /// A floating draft is reviewed against the contract as it stands. Its review says what may change before it lands.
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
        let (contract, is_game) = if commit.is_floating() {
            self.replay_latest(commit.log(), commit.contract())?
        } else {
            self.replay(commit.log(), commit.contract(), commit.parent())?
        };
        let settings = if is_game { review_goals(options.clone()) } else { options.clone().into() };
        let signers = draft.signatures.keys().map(ToString::to_string).collect();
        let review = if commit.is_floating() { review_floating } else { review_with };
        Ok(Some(review(&contract, commit.change(), &signers, &settings)))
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
        draft.signatures.extend(draft.commit.try_signed_by(keys)?.signatures);
        Ok(review)
    }
}
