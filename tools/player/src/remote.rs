//! A referee as a player uses it. The board protocol runs here, so a player signs nothing that the referee has drafted.

use client::{Client, Error};
use contract_lang::Verbatim;
use ledger::{Commit, LogId, Origin, Rejection, SecretKey};
use protocol::{Call, CallStage, GameView, Instruction, Place, Reader};
use serde_json::{Value, json};
use wire::chess::FullStatus;

/// No call needs more instructions than this between two waits.
const MOST_INSTRUCTIONS: usize = 12;

/// A referee that has been reached.
#[derive(Clone)]
pub struct Remote {
    /// The connection to it.
    pub client: Client,
    /// Who it says that it is.
    pub identity: client::Identity,
}

impl Remote {
    /// Asks the referee who it is.
    pub fn new(client: Client) -> Result<Self, Error> {
        Ok(Self { identity: client.identity()?, client })
    }

    fn document(&self, path: &str) -> Result<Value, Error> {
        let body = self.client.get(path)?;
        let Verbatim(document) = serde_json::from_slice(&body).map_err(|error| Error::BadAnswer(error.to_string()))?;
        Ok(document)
    }

    /// Where a game stands.
    pub fn game(&self, log: LogId) -> Result<GameView, Error> {
        let missing = || Rejection::malformed("the game", format!("this referee has no game {log}; check the id"));
        Ok(self.game_view(log)?.ok_or_else(missing)?)
    }

    /// Signs and submits a commit. A refusal is a verdict and not an error, unless the referee was only busy.
    pub fn submit(&self, commit: &Commit, keys: &[SecretKey]) -> Result<CallStage, Error> {
        match self.client.submit(&commit.try_signed_by(keys)?) {
            Ok(_) => Ok(CallStage::Accepted),
            Err(Error::Refused(problem)) if problem.code != "busy" => Ok(CallStage::Refused(json!(problem))),
            Err(other) => Err(other),
        }
    }

    /// Follows the instructions for `call`, signing with `keys`, up to its answer or its next wait.
    pub fn advance(&self, mut call: Call, keys: &[SecretKey]) -> Result<Instruction, Error> {
        for _ in 0..MOST_INSTRUCTIONS {
            match protocol::step(self, &call, None)? {
                Instruction::Create(charter) => {
                    self.client.create(&charter)?;
                }
                Instruction::Prepare(commit) => {
                    self.submit(&commit, keys)?;
                }
                Instruction::Play(commit) => call.progress = self.submit(&commit, keys)?,
                answer_or_wait => return Ok(answer_or_wait),
            }
        }
        Err(Error::BadAnswer("it does not let the game begin".into()))
    }

    /// Makes a call that does not wait, and gives its answer, which must be a success.
    pub fn arrange(&self, place: Place, keys: &[SecretKey], name: &str, input: Value) -> Result<Value, Error> {
        match self.advance(Call::new(place, keys, name, input), keys)? {
            Instruction::Answer(answer) if answer["ok"] == true => Ok(answer),
            Instruction::Answer(answer) => {
                Err(Rejection::malformed("the table", answer["message"].as_str().unwrap_or_default()).into())
            }
            _ => Err(Error::BadAnswer(format!("{name} would wait"))),
        }
    }
}

impl Reader for Remote {
    type Error = Error;

    fn origin(&self) -> &Origin {
        &self.identity.origin
    }

    fn status(&self, log: LogId) -> Result<Option<Value>, Error> {
        none_if_missing(self.document(&format!("/v1/logs/{log}")))
    }

    fn contract(&self, log: LogId, name: &str) -> Result<Value, Error> {
        self.document(&format!("/v1/logs/{log}/contracts/{name}"))
    }

    fn typed_status(&self, log: LogId) -> Result<Option<wire::Status<FullStatus>>, Error> {
        none_if_missing(self.client.status_with(log))
    }

    fn typed_contract(&self, log: LogId, name: &str) -> Result<wire::Contract, Error> {
        self.client.whole_contract(log, name)
    }
}

/// Turns the answer "404 Not Found" into `None`.
fn none_if_missing<T>(answer: Result<T, Error>) -> Result<Option<T>, Error> {
    match answer {
        Ok(document) => Ok(Some(document)),
        Err(Error::Refused(problem)) if problem.status == 404 => Ok(None),
        Err(other) => Err(other),
    }
}
