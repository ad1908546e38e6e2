//! Drafting a floating commit so that members who draft the same thing apart get the same id, and so can pool.
//!
//! A commit's id covers its expiry. If each member counted that from the moment of drafting, no two would agree.

use std::time::Duration;

use contract_lang::Action;
use ledger::{Commit, Rejection, SecretKey};

use crate::api::Client;
use crate::error::Error;

/// An expiry is rounded down to a multiple of the lifetime divided by this: to 5 minutes for a lifetime of an hour.
const STEPS_IN_A_LIFETIME: u64 = 12;

/// How the nonce of a commit starts that repeats an accepted one. The contract's head follows.
const REPEAT_NONCE: &str = "again after ";

impl Client {
    /// A floating commit with these actions that expires within `lifetime`, and that other members can draft too.
    ///
    /// - If an open proposal has the same actions and `nonce`, and expires within `lifetime`, this is that commit.
    /// - Otherwise the expiry is rounded down, by a twelfth of `lifetime` at most. So members who draft at about the
    ///   same time agree, unless a step of the rounding falls between them.
    /// - With no `nonce`, the same actions can be done again: a commit that is in the log already gets a nonce.
    pub fn draft_shared<G>(
        &self,
        status: &wire::LogStatus<G>,
        contract: &str,
        actions: Vec<Action>,
        lifetime: Duration,
        nonce: Option<&str>,
    ) -> Result<Commit, Error> {
        let exact = status.draft_floating(contract, actions, lifetime)?;
        let latest = exact.expires().unwrap_or_default();
        let view = self.whole_contract(status.log, contract)?;
        for proposal in &view.proposals {
            // Only the expiry and the nonce are taken on the referee's word, and both are checked here.
            let open = &proposal.envelope.commit;
            let has_this_nonce = match (open.nonce(), nonce) {
                (Some(theirs), None) => theirs.starts_with(REPEAT_NONCE),
                (theirs, ours) => theirs == ours,
            };
            let Some(expires) = open.expires().filter(|expires| status.time < *expires && *expires <= latest) else {
                continue;
            };
            if has_this_nonce && open.change().actions() == exact.change().actions() {
                let same = with_terms(&exact, expires, open.nonce())?;
                if same.id() == open.id() {
                    return Ok(same);
                }
            }
        }

        let step = ((latest - status.time) / STEPS_IN_A_LIFETIME).max(1);
        let rounded = with_terms(&exact, latest - latest % step, nonce)?;
        match view.head {
            Some(head) if nonce.is_none() && self.needs_no_member(&rounded)? => {
                Ok(rounded.with_nonce(&format!("{REPEAT_NONCE}{head}"))?)
            }
            _ => Ok(rounded),
        }
    }

    /// Whether the referee would answer "accepted" if a stranger sent `commit`.
    ///
    /// That is so for a commit that is in the log. It is also so for one that the rules let anyone make, and such a
    /// commit has no signatures to pool.
    fn needs_no_member(&self, commit: &Commit) -> Result<bool, Error> {
        let stranger = SecretKey::insecure("a stranger who only asks");
        match self.check_with::<serde::de::IgnoredAny>(&commit.signed_by([&stranger])) {
            Ok(_) => Ok(true),
            Err(Error::Refused(_)) => Ok(false),
            Err(other) => Err(other),
        }
    }
}

fn with_terms(commit: &Commit, expires: u64, nonce: Option<&str>) -> Result<Commit, Rejection> {
    let commit = commit.with_expiry(expires)?;
    match nonce {
        Some(nonce) => commit.with_nonce(nonce),
        None => Ok(commit),
    }
}
