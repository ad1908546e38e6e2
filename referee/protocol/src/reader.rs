//! How the protocol reads a referee, be it a remote one or one in this process.

use chess::side_name;
use ledger::{Log, LogId, Origin, Rejection};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use shakmaty::{ByColor, Color};
use wire::chess::FullStatus;
use wire::{Contract, ContractReading, LogSource, Status};

use crate::game_view::{GameReading, GameView, bad_answer};

/// How often a game is read again because it changed meanwhile. A log may grow without pause, so there is a limit.
const MOST_REREADINGS: usize = 3;

/// A referee's documents, as its routes give them.
///
/// The protocol calls only [`Self::origin`] and the provided methods. Those parse the JSON of the required ones, so a
/// reader that can get at the typed documents directly should override them.
pub trait Reader {
    /// Why a document could not be read.
    type Error: From<Rejection>;

    /// The referee's origin.
    fn origin(&self) -> &Origin;

    /// A log's status as JSON, or `None` if there is no such log.
    fn status(&self, log: LogId) -> Result<Option<Value>, Self::Error>;

    /// One contract of a log, as JSON.
    fn contract(&self, log: LogId, name: &str) -> Result<Value, Self::Error>;

    /// A log's status, or `None` if there is no such log.
    fn typed_status(&self, log: LogId) -> Result<Option<Status<FullStatus>>, Self::Error> {
        let Some(document) = self.status(log)? else { return Ok(None) };
        Ok(Some(parsed(document)?))
    }

    /// One contract of a log.
    fn typed_contract(&self, log: LogId, name: &str) -> Result<Contract, Self::Error> {
        Ok(parsed(self.contract(log, name)?)?)
    }

    /// A whole game, or `None` if there is no such log or it is not a game.
    ///
    /// By default this takes three requests. The status is read before the contracts, so that a wait on its size
    /// misses nothing. If a contract has moved on in between, all three are read again: a commit that joined the new
    /// head to the old position would count as an illegal try.
    fn game_view(&self, log: LogId) -> Result<Option<GameView>, Self::Error> {
        let mut rereadings = 0;
        loop {
            let Some(status) = self.typed_status(log)? else { return Ok(None) };
            let Some(game) = &status.game else { return Ok(None) };
            let white = self.typed_contract(log, side_name(Color::White))?;
            let black = self.typed_contract(log, side_name(Color::Black))?;
            let sides = ByColor { white, black };
            if heads_agree(&status, &sides) || rereadings == MOST_REREADINGS {
                return Ok(Some(GameView::from_documents(log, &status, game, sides)?));
            }
            rereadings += 1;
        }
    }
}

fn parsed<T: DeserializeOwned>(document: Value) -> Result<T, Rejection> {
    serde_json::from_value(document).map_err(bad_answer)
}

/// Whether each contract still has the head that `status` lists for it.
fn heads_agree(status: &Status<FullStatus>, sides: &ByColor<Contract>) -> bool {
    Color::ALL.into_iter().all(|side| {
        let listed = status.contracts.get(side_name(side));
        listed.and_then(|contract| contract.head) == sides[side].head
    })
}

/// A referee in this process is read directly, with no JSON in between and no replay of the moves.
impl<S: LogSource<Game = chess::Game>> Reader for S {
    type Error = <S as LogSource>::Error;

    fn origin(&self) -> &Origin {
        self.referee_origin()
    }

    fn status(&self, log: LogId) -> Result<Option<Value>, Self::Error> {
        Ok(self.typed_status(log)?.map(|status| json!(status)))
    }

    fn contract(&self, log: LogId, name: &str) -> Result<Value, Self::Error> {
        Ok(json!(self.typed_contract(log, name)?))
    }

    fn typed_status(&self, log: LogId) -> Result<Option<Status<FullStatus>>, Self::Error> {
        self.look_at(log, |sequencer| status_of(sequencer.log()))
    }

    fn typed_contract(&self, log: LogId, name: &str) -> Result<Contract, Self::Error> {
        match self.look_then(
            log,
            |open| ContractReading::begin(open, name),
            |reading| reading.map(ContractReading::finish),
        )? {
            Some(contract) => contract,
            None => Err(S::no_such_log(log)),
        }
    }

    /// The whole game is read under one lock, so its parts always agree.
    fn game_view(&self, log: LogId) -> Result<Option<GameView>, Self::Error> {
        match self.look_then(log, GameReading::begin::<Self::Error>, |reading| Ok(reading?.map(GameReading::finish)))? {
            Some(view) => view,
            None => Ok(None),
        }
    }
}

fn status_of(log: &Log<chess::Game>) -> Status<FullStatus> {
    Status::of(log, |game| chess::status(game, log.deadline()))
}
