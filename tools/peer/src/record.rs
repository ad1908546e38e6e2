//! What a player keeps about one challenge. These types are the format of the files in its folder.

use ledger::{Charter, LogId, PublicKey};
use serde::{Deserialize, Serialize};

/// The version of the format.
pub const VERSION: u64 = 1;
/// A challenge that has no answer after this many milliseconds is declined.
const LONGEST_UNANSWERED: u64 = 10 * 60 * 1000;

/// A challenge that this player made or got.
#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    version: u64,
    pub id: LogId,
    /// When it last changed, in Unix milliseconds.
    pub updated: u64,
    /// Whether this player has no more to do or to hear about it.
    pub settled: bool,
    pub role: Role,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Hosted(Hosted),
    /// A challenge by this player.
    Made {
        peer: Address,
        /// The opponent's key, once the game has begun.
        opponent: Option<PublicKey>,
    },
}

/// A challenge to this player.
#[derive(Clone, Serialize, Deserialize)]
pub struct Hosted {
    /// The task's `contextId`.
    pub context: String,
    /// The charter of the game that the challenger asks for. It is `None` if the challenge lacked what a charter needs.
    pub charter: Option<Charter>,
    pub phase: Phase,
}

/// How far a challenge to this player has got.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// It waits for an outside agent's answer.
    Asked,
    /// It was declined, for this reason.
    Declined(String),
    /// The challenger withdrew it.
    Canceled,
    Accepted,
    /// The game is over, and the challenger has approved its PGN.
    Completed,
}

/// Where a peer is reached.
#[derive(Clone, Serialize, Deserialize)]
pub struct Address {
    pub url: String,
    pub token: Option<String>,
}

impl Phase {
    /// Whether the challenge has led to a game.
    pub fn has_game(&self) -> bool {
        matches!(self, Self::Accepted | Self::Completed)
    }
}

impl Record {
    /// The record of a challenge that this player has just made.
    pub fn of_made(id: LogId, peer: Address) -> Self {
        let role = Role::Made { peer, opponent: None };
        Self { version: VERSION, id, updated: referee::system_time(), settled: false, role }
    }

    /// The record of a challenge that this player has just got. It is settled unless an outside agent must answer it.
    pub fn of_hosted(id: LogId, hosted: Hosted) -> Self {
        let settled = hosted.phase != Phase::Asked;
        Self { version: VERSION, id, updated: referee::system_time(), settled, role: Role::Hosted(hosted) }
    }

    pub fn hosted(&self) -> Option<&Hosted> {
        match &self.role {
            Role::Hosted(hosted) => Some(hosted),
            Role::Made { .. } => None,
        }
    }

    /// Its phase, if it is a challenge to this player.
    pub fn phase(&self) -> Option<&Phase> {
        self.hosted().map(|hosted| &hosted.phase)
    }

    pub fn is_asked(&self) -> bool {
        self.phase() == Some(&Phase::Asked)
    }

    pub fn is_accepted(&self) -> bool {
        self.phase() == Some(&Phase::Accepted)
    }

    pub fn set_phase(&mut self, phase: Phase) {
        if let Role::Hosted(hosted) = &mut self.role {
            hosted.phase = phase;
            self.updated = referee::system_time();
        }
    }

    /// Declines the challenge if it has waited too long for an answer.
    ///
    /// This is worked out whenever the record is read. The change is dated to the deadline, so every reader sees the
    /// same.
    pub fn decline_if_overdue(&mut self) {
        let deadline = self.updated.saturating_add(LONGEST_UNANSWERED);
        if self.is_asked() && referee::system_time() > deadline {
            self.set_phase(Phase::Declined("nobody answered within ten minutes".into()));
            self.updated = deadline;
            self.settled = true;
        }
    }
}
