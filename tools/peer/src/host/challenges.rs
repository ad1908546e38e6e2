//! How a host answers a challenge.

use std::sync::Arc;

use anyhow::Result;
use ledger::{Charter, LogId, PublicKey, Rejection};
use wording::{count, quoted};

use super::Host;
use super::message::Contents;
use crate::conventions::game_options;
use crate::record::{Hosted, Phase, Record, Role};

/// Challenges that came to no game are forgotten beyond this many, the oldest first.
const KEPT_REFUSALS: usize = 200;

const NO_KEY: &str = "every move here is signed, so a challenge must bring your Ed25519 public key; send a data part like \
                      {\"key\": \"64 hex digits\", \"name\": \"what to call you\"}";

/// The task that answers a challenge.
pub struct ChallengeTask {
    pub id: LogId,
    /// This is false if the challenger already had the task.
    pub is_new: bool,
}

impl Host {
    /// Answers a challenge. A challenger who has one waiting, or a game running, gets that task again.
    pub(super) fn take_challenge(self: &Arc<Self>, context: Option<&str>, contents: Contents) -> Result<ChallengeTask> {
        let _lock = self.folder.lock()?;
        let records = self.folder.records()?;
        if let Some(key) = contents.key
            && let Some(id) = self.open_task_of(key, &records)?
        {
            return Ok(ChallengeTask { id, is_new: false });
        }

        let name = contents.name.as_deref().unwrap_or("Challenger");
        let (charter, phase) = self.decide(contents.key, name, &records);
        let id = match &charter {
            Some(charter) => charter.log_id(&self.remote.identity.origin),
            // There will be no log, but the task that gives the refusal needs an id.
            None => LogId(std::array::from_fn(|_| fastrand::u8(..))),
        };
        tracing::info!(game = %id, from = quoted(name), answer = ?phase, "challenged");

        let context = context.map_or_else(a2a::new_context_id, str::to_owned);
        self.folder.keep(&Record::of_hosted(id, Hosted { context, charter, phase }))?;
        self.forget_old_refusals(&records);
        // The game is woken under the lock, so that it counts towards the limit when the next challenge comes.
        self.read_and_wake(id)?;
        Ok(ChallengeTask { id, is_new: true })
    }

    /// The unanswered challenge or the running game in which `challenger` is White.
    fn open_task_of(&self, challenger: PublicKey, records: &[Record]) -> Result<Option<LogId>> {
        for record in records {
            let Some(Hosted { charter: Some(charter), .. }) = record.hosted() else { continue };
            if charter.founder("white").ok() != Some(challenger) {
                continue;
            }
            if record.is_asked() || (record.is_accepted() && self.standing(record.clone())?.is_running()) {
                return Ok(Some(record.id));
            }
        }
        Ok(None)
    }

    /// The charter of the game that a new challenge asks for, if one can be made, and the answer to the challenge.
    fn decide(&self, challenger: Option<PublicKey>, name: &str, records: &[Record]) -> (Option<Charter>, Phase) {
        let Some(challenger) = challenger else { return (None, Phase::Declined(NO_KEY.into())) };
        let charter = match self.charter(challenger, name) {
            Ok(charter) => charter,
            Err(why) => return (None, Phase::Declined(why.to_string())),
        };
        let phase = match self.reason_to_decline(challenger, records) {
            Some(why) => Phase::Declined(why),
            None if self.machine.is_some() => Phase::Accepted,
            None => Phase::Asked,
        };
        (Some(charter), phase)
    }

    fn charter(&self, challenger: PublicKey, name: &str) -> Result<Charter, Rejection> {
        let nonce = format!("{:032x}", fastrand::u128(..));
        let founders = [("white", challenger), ("black", self.folder.public_key())];
        Charter::new(&nonce, founders, Some(game_options().to_json()))?
            .with_name("white", name)?
            .with_name("black", &self.terms.name)
    }

    fn reason_to_decline(&self, challenger: PublicKey, records: &[Record]) -> Option<String> {
        if challenger == self.folder.public_key() {
            return Some("that is this peer's own key; give the other player another --name".into());
        }
        for record in records {
            if let Role::Made { opponent, .. } = record.role
                && opponent == Some(challenger)
                && !record.settled
            {
                return Some(format!("we have a game running, in which you are Black: {}", record.id));
            }
        }
        if !self.terms.only.is_empty() && !self.terms.only.contains(&challenger) {
            return Some("this peer plays only the keys that it knows".into());
        }
        let unanswered = records.iter().filter(|record| record.is_asked()).count();
        let games = self.awake.lock().len() + unanswered;
        if games >= self.terms.most_games {
            return Some(format!("this peer is busy with {}; try again later", count(games, "game")));
        }
        None
    }

    /// `records` must have the latest first.
    fn forget_old_refusals(&self, records: &[Record]) {
        let refusals =
            records.iter().filter(|record| matches!(record.phase(), Some(Phase::Declined(_) | Phase::Canceled)));
        for old in refusals.skip(KEPT_REFUSALS) {
            // If this fails, the next challenge tries again.
            let _ = std::fs::remove_file(self.folder.file(old.id, "json"));
        }
    }
}
