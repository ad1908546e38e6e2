//! A running referee. Each agent is a thread with its own key and connection.
//!
//! The signers of one commit all send it at once, each alone, and the referee pools their signatures. Rival commits
//! keep the order that the seed gave them, so the moves are those of the same game played in this process.

use std::collections::BTreeMap;
use std::sync::mpsc::{Sender, channel};

use chess::{Agent as Piece, Board, Ending, Team, side_name};
use client::{Accepted, Client};
use contract_lang::Contract;
use ledger::{Commit, CommitId, Envelope, LogId, SecretKey};
use serde_json::json;
use shakmaty::{ByColor, Color};

use super::{Answer, Records, Table, ending_in};
use crate::Error;

/// A commit to sign and send, and where to report what became of it.
type Errand = (Commit, Sender<(Envelope, Result<Accepted, client::Error>)>);

/// Keys that nobody else can make, since others can reach the referee.
pub fn teams() -> Result<ByColor<Team>, Error> {
    let key =
        || SecretKey::generate().map_err(|error| Error::Setup(format!("the system gives no randomness: {error}")));
    let team = |side| -> Result<Team, Error> {
        let keys = Board::default().agents(side).map(|piece| Ok((piece, key()?))).collect::<Result<_, Error>>()?;
        Ok(Team { founder: key()?, keys })
    };
    Ok(ByColor { white: team(Color::White)?, black: team(Color::Black)? })
}

pub struct Remote {
    client: Client,
    log: LogId,
    /// An agent's thread ends when its sender is dropped.
    agents: BTreeMap<Piece, Sender<Errand>>,
}

impl Remote {
    pub fn new(client: &Client, log: LogId, teams: &ByColor<Team>) -> Result<Self, Error> {
        let mut agents = BTreeMap::new();
        for (piece, key) in teams.iter().flat_map(|team| team.keys.clone()) {
            let ((sender, errands), client) = (channel::<Errand>(), Client::new(client.url())?);
            std::thread::spawn(move || {
                for (commit, report) in errands {
                    let envelope = commit.signed_by([&key]);
                    let answer = client.submit(&envelope);
                    let _ = report.send((envelope, answer));
                }
            });
            agents.insert(piece, sender);
        }
        Ok(Self { client: client.clone(), log, agents })
    }
}

fn refusal(error: client::Error) -> Result<Answer, Error> {
    match error {
        client::Error::Refused(problem) if ["rule_refused", "stale_parent"].contains(&&*problem.code) => {
            Ok(Answer::Refused(problem.rules))
        }
        other => Err(other.into()),
    }
}

impl Table for Remote {
    fn found(&mut self, envelope: Envelope) -> Result<(), Error> {
        Ok(self.client.submit(&envelope).map(drop)?)
    }

    fn send(&mut self, _: Color, commit: &Commit, signers: &[Piece]) -> Result<Answer, Error> {
        let (report, reports) = channel();
        signers
            .iter()
            .filter_map(|piece| self.agents.get(piece))
            .for_each(|agent| drop(agent.send((commit.clone(), report.clone()))));
        drop(report);
        let (mut accepted, mut together) = (None, commit.signed_by([]));
        for (envelope, answer) in reports {
            together.signatures.extend(envelope.signatures);
            match answer {
                Ok(answer) => accepted = Some(answer),
                Err(error) => drop(refusal(error)?),
            }
        }
        // Each answer says what was lacking at its own moment, so the last word is asked for with all the signatures.
        match accepted.map_or_else(|| self.client.submit(&together), Ok) {
            Ok(accepted) => Ok(Answer::Accepted(ending_in(json!(accepted.ruling)))),
            Err(error) => refusal(error),
        }
    }

    fn contract(&self, side: Color, head: CommitId) -> Result<Contract, Error> {
        Ok(self.client.replay(self.log, side_name(side), Some(head))?.0)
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
