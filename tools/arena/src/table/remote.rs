//! A running referee. Each agent is a thread with its own key and connection.
//!
//! The signers of one commit all send it at once, each alone, and the referee pools their signatures. Rival commits
//! keep the order that the seed gave them, so the moves are those of the same game played in this process.

use std::collections::BTreeMap;
use std::sync::mpsc::{Sender, channel};

use chess::{Agent as Piece, Board, Ending, Team as TeamKeys, side_name};
use client::{Accepted, Client};
use contract_lang::Contract;
use ledger::{Charter, Commit, CommitId, Envelope, LogId, SecretKey};
use serde_json::json;
use shakmaty::{ByColor, Color};

use super::interface::{Answer, Records, Table, ending_in};
use crate::Error;

/// A commit for an agent to sign and send.
struct Errand {
    commit: Commit,
    /// Where the agent reports what it sent, and what the referee answered.
    report: Sender<(Envelope, Result<Accepted, client::Error>)>,
}

/// Both teams' keys. They are random, since others can reach the referee and must not be able to make them.
pub fn keys() -> Result<ByColor<TeamKeys>, Error> {
    Ok(ByColor { white: team_keys(Color::White)?, black: team_keys(Color::Black)? })
}

fn team_keys(side: Color) -> Result<TeamKeys, Error> {
    let key =
        || SecretKey::generate().map_err(|error| Error::Setup(format!("the system gives no randomness: {error}")));
    let keys = Board::default().agents(side).map(|piece| Ok((piece, key()?))).collect::<Result<_, Error>>()?;
    Ok(TeamKeys { founder: key()?, keys })
}

pub struct Remote {
    client: Client,
    log: LogId,
    /// An agent's thread ends when its sender is dropped.
    agents: BTreeMap<Piece, Sender<Errand>>,
}

impl Remote {
    /// Creates the game on the referee, and starts a thread for each agent.
    pub fn create(client: &Client, charter: &Charter, keys: &ByColor<TeamKeys>) -> Result<Self, Error> {
        let log = client.create(charter)?;
        let mut agents = BTreeMap::new();
        for (piece, key) in keys.iter().flat_map(|team| team.keys.clone()) {
            agents.insert(
                piece,
                start_agent(Client::new(client.url())?.with_token(client.token().map(str::to_owned)), key),
            );
        }
        Ok(Self { client: client.clone(), log, agents })
    }
}

/// Starts the thread of the agent that holds `key`, and returns where to send its errands.
fn start_agent(client: Client, key: SecretKey) -> Sender<Errand> {
    let (sender, errands) = channel();
    std::thread::spawn(move || {
        for Errand { commit, report } in errands {
            let envelope = commit.signed_by([&key]);
            let answer = client.submit(&envelope);
            // Nobody is listening if another agent's error has already ended the game.
            let _ = report.send((envelope, answer));
        }
    });
    sender
}

/// A refusal that is part of the game, as an answer. Any other error stays an error.
fn refusal(error: client::Error) -> Result<Answer, Error> {
    match error {
        client::Error::Refused(problem) if ["rule_refused", "stale_parent"].contains(&&*problem.code) => {
            Ok(Answer::Refused(problem.rules))
        }
        other => Err(other.into()),
    }
}

impl Table for Remote {
    fn log(&self) -> LogId {
        self.log
    }

    fn found(&mut self, envelope: Envelope) -> Result<(), Error> {
        self.client.submit(&envelope)?;
        Ok(())
    }

    fn send(&mut self, _: Color, commit: &Commit, signers: &[Piece]) -> Result<Answer, Error> {
        let (report, reports) = channel();
        for agent in signers.iter().filter_map(|piece| self.agents.get(piece)) {
            let _ = agent.send(Errand { commit: commit.clone(), report: report.clone() });
        }
        // The loop below ends when every sender of reports is gone, so this one must go first.
        drop(report);
        let mut accepted = None;
        let mut together = commit.signed_by([]);
        for (envelope, answer) in reports {
            together.signatures.extend(envelope.signatures);
            match answer {
                Ok(answer) => accepted = Some(answer),
                // A refusal is expected until enough signatures have been pooled.
                Err(error) => {
                    refusal(error)?;
                }
            }
        }
        // Each refusal names only what was lacking when it was given. For the final one, all signatures are sent at once.
        let verdict = match accepted {
            Some(accepted) => Ok(accepted),
            None => self.client.submit(&together),
        };
        match verdict {
            Ok(accepted) => Ok(Answer::Accepted(ending_in(json!(accepted.ruling)))),
            Err(error) => refusal(error),
        }
    }

    fn contract(&self, side: Color, head: CommitId) -> Result<Contract, Error> {
        let (contract, ..) = self.client.replay(self.log, side_name(side), Some(head))?;
        Ok(contract)
    }

    fn run_out_the_clock(&mut self) -> Result<Ending, Error> {
        let mut status = self.client.status(self.log)?;
        while status.playing().is_ok() {
            status = self.client.wait(self.log, status.size)?;
        }
        ending_in(json!(status.game)).ok_or_else(|| Error::Unexpected("the game has ended with no result".into()))
    }

    fn records(&self) -> Result<Records, Error> {
        let export = std::io::read_to_string(self.client.export(self.log)?);
        Ok(Records {
            export: export.map_err(|error| Error::Unexpected(format!("its export broke off: {error}")))?,
            pgn: self.client.pgn(self.log)?,
            key: self.client.identity()?.public_key,
        })
    }
}
