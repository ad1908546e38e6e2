//! The usual team: a key for each of sixteen pieces, under three rules.

use std::collections::BTreeMap;

use contract_lang::{Action, PathError};
use ledger::SecretKey;
use shakmaty::Color;

use crate::board::{Agent, Board};

/// The folder that holds a team's keys.
pub const PIECES: &str = "/team/pieces";

/// The actions that add the three usual rules:
///
/// - `owns_moves`: a piece's move needs the signature of that piece's agent.
/// - `team_moves`: every commit needs the signatures of `threshold` agents.
/// - `roster_locked`: the team's keys never change.
pub fn preset_rules(threshold: usize) -> [Action; 3] {
    [
        Action::rule("owns_moves", format!("always([+modifies(/moves/$k.text) -signed_by({PIECES}/$k.id)] false)")),
        Action::rule("team_moves", format!("always([-threshold(\"{threshold}\", {PIECES})] false)")),
        Action::rule("roster_locked", "always([+modifies(/team)] false)"),
    ]
}

/// The sixteen agents of a side that starts on `board`. Where it has fewer pieces, agents without one make up the
/// number, as those of captured pieces do.
pub fn team_agents(board: &Board, side: Color) -> Vec<Agent> {
    let mut agents: Vec<Agent> = board.agents(side).collect();
    let reserves: Vec<Agent> = Board::default().agents(side).filter(|agent| !agents.contains(agent)).collect();
    agents.extend(reserves.into_iter().take(16_usize.saturating_sub(agents.len())));
    agents
}

/// A whole team's private keys in one place, as demonstrations, simulations and tests have them.
#[derive(Clone, Debug)]
pub struct Team {
    /// The key that signs the first commit.
    pub founder: SecretKey,
    /// Each agent's key.
    pub keys: BTreeMap<Agent, SecretKey>,
}

impl Team {
    /// A team with keys that anyone who knows `phrase` can make again.
    pub fn insecure(board: &Board, side: Color, phrase: &str) -> Self {
        let key = |name: &str| SecretKey::insecure(&format!("{phrase} {side} {name}"));
        Self {
            founder: key("founder"),
            keys: team_agents(board, side).into_iter().map(|agent| (agent, key(&agent.to_string()))).collect(),
        }
    }

    /// The actions that post every agent's key.
    pub fn roster(&self) -> Result<Vec<Action>, PathError> {
        self.keys
            .iter()
            .map(|(agent, key)| Action::post(format!("{PIECES}/{agent}.id"), key.public().to_string()))
            .collect()
    }

    /// The actions of the usual first commit: the roster and the three rules.
    pub fn founding(&self, threshold: usize) -> Result<Vec<Action>, PathError> {
        Ok([self.roster()?, preset_rules(threshold).into()].concat())
    }

    /// The keys of every agent but `agent`.
    pub fn others(&self, agent: Agent) -> impl Iterator<Item = &SecretKey> {
        self.keys.iter().filter(move |(other, _)| **other != agent).map(|(_, key)| key)
    }

    /// `count` keys, starting with that of `agent`.
    pub fn quorum(&self, agent: Agent, count: usize) -> impl Iterator<Item = &SecretKey> {
        self.keys.get(&agent).into_iter().chain(self.others(agent)).take(count)
    }
}
