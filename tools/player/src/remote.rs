//! A referee as a player uses it. The board protocol runs here, so a player signs nothing that the referee has drafted.

use client::{Client, Error};
use contract_lang::Verbatim;
use ledger::{Commit, LogId, Origin, Rejection, SecretKey};
use protocol::{Call, Game, Place, Progress, Reader, Step};
use serde_json::{Value, json};
use wire::chess::FullStatus;

/// No call needs more steps than this between two waits.
const MOST_STEPS: usize = 12;

/// A referee that has been reached.
#[derive(Clone)]
pub struct Remote {
    /// The way to it.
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
        let parsed = serde_json::from_slice(&self.client.get(path)?);
        parsed.map(|Verbatim(document)| document).map_err(|error| Error::BadAnswer(error.to_string()))
    }

    /// Where a game stands.
    pub fn game(&self, log: LogId) -> Result<Game, Error> {
        let missing = || Rejection::malformed("the game", format!("this referee has no game {log}; check the id"));
        Ok(self.game_view(log)?.ok_or_else(missing)?)
    }

    /// Signs and submits a commit. A refusal is a verdict, and no error.
    pub fn submit(&self, commit: &Commit, keys: &[SecretKey]) -> Result<Progress, Error> {
        match self.client.submit(&commit.signed_by(keys)) {
            Ok(_) => Ok(Progress::Accepted),
            Err(Error::Refused(problem)) if problem.code != "busy" => Ok(Progress::Refused(json!(problem))),
            Err(other) => Err(other),
        }
    }

    /// Takes the steps of `call`, signing with `keys`, up to its answer or its next wait.
    pub fn advance(&self, mut call: Call, keys: &[SecretKey]) -> Result<Step, Error> {
        for _ in 0..MOST_STEPS {
            match protocol::step(self, &call, None)? {
                Step::Create(charter) => drop(self.client.create(&charter)?),
                Step::Prepare(commit) => drop(self.submit(&commit, keys)?),
                Step::Play(commit) => call.progress = self.submit(&commit, keys)?,
                pause => return Ok(pause),
            }
        }
        Err(Error::BadAnswer("it does not let the game begin".into()))
    }

    /// Makes a call that does not wait, and gives its answer, which must be a success.
    pub fn arrange(&self, place: Place, keys: &[SecretKey], name: &str, input: Value) -> Result<Value, Error> {
        match self.advance(Call::new(place, keys, name, input), keys)? {
            Step::Answer(answer) if answer["ok"] == true => Ok(answer),
            Step::Answer(answer) => {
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
