//! The server's own referee, in memory and on a simulated clock. One seed gives one log, byte for byte.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use chess::{Agent as Piece, Board, Ending, Team as TeamKeys, pgn, side_name};
use contract_lang::Contract;
use ledger::store::MemoryStore;
use ledger::{Charter, Commit, CommitId, Envelope, LogId, Notary, Rejection, SecretKey};
use referee::Referee;
use shakmaty::{ByColor, Color};

use super::interface::{Answer, Records, Table, ending_in};
use crate::Error;

/// The simulated time that a side has for a move.
pub const MOVE_SECONDS: u64 = 60;
/// The simulated time from one commit to the next.
const COMMIT_MILLISECONDS: u64 = 100;

/// The referee of every game that is played in this process. Anyone can make its private key.
pub fn notary() -> Notary {
    Notary::new(SecretKey::insecure("arena"), "countersign/arena".parse().ok())
}

/// Both teams' keys. They are made from the seed, so anyone can make them.
pub fn keys(seed: u64) -> ByColor<TeamKeys> {
    ByColor::new_with(|side| TeamKeys::insecure(&Board::default(), side, &format!("arena {seed}")))
}

pub struct Local {
    referee: Referee,
    /// The simulated time, in milliseconds.
    now: Arc<AtomicU64>,
    log: LogId,
    keys: ByColor<TeamKeys>,
}

impl Local {
    pub fn create(charter: Charter, keys: ByColor<TeamKeys>) -> Result<Self, Error> {
        let now = Arc::new(AtomicU64::new(0));
        let clock = now.clone();
        let referee = Referee::new(notary(), Arc::new(MemoryStore::default()));
        let referee = referee.with_clock(Arc::new(move || clock.load(Ordering::Relaxed)));
        let (log, _) = referee.create(charter)?;
        Ok(Self { referee, now, log, keys })
    }
}

impl Table for Local {
    fn log(&self) -> LogId {
        self.log
    }

    fn found(&mut self, envelope: Envelope) -> Result<(), Error> {
        self.referee.submit(self.log, envelope)?;
        Ok(())
    }

    fn send(&mut self, side: Color, commit: &Commit, signers: &[Piece]) -> Result<Answer, Error> {
        self.now.fetch_add(COMMIT_MILLISECONDS, Ordering::Relaxed);
        let envelope = commit.signed_by(signers.iter().filter_map(|piece| self.keys[side].keys.get(piece)));
        match self.referee.submit(self.log, envelope) {
            Ok(accepted) => Ok(Answer::Accepted(accepted.ruling.and_then(ending_in))),
            Err(referee::Error::Rejected(Rejection::Rules(rules))) => Ok(Answer::Refused(rules)),
            Err(referee::Error::Rejected(Rejection::StaleParent(_))) => Ok(Answer::Refused(Vec::new())),
            Err(other) => Err(other.into()),
        }
    }

    fn contract(&self, side: Color, _: CommitId) -> Result<Contract, Error> {
        let contract = self
            .referee
            .read(self.log, |open| open.log().account(side_name(side)).map(|account| account.contract().clone()))?;
        Ok(contract?)
    }

    fn run_out_the_clock(&mut self) -> Result<Ending, Error> {
        self.now.fetch_add(MOVE_SECONDS * 1000, Ordering::Relaxed);
        let ending = self.referee.read(self.log, |open| open.log().game()?.ending())?;
        ending.ok_or_else(|| Error::Unexpected("time ran out, and nobody forfeited".into()))
    }

    fn records(&self) -> Result<Records, Error> {
        let (size, note) = self.referee.checkpoint(self.log)?;
        let notary = self.referee.notary();
        let records = self.referee.store().read(&self.log, 0..size).map_err(referee::Error::from)?;
        let lines = records.iter().map(|record| format!("{}\n", String::from_utf8_lossy(&record.entry)));
        Ok(Records {
            export: lines.chain([ledger::export::trailer(&note)]).collect(),
            pgn: self.referee.read(self.log, |open| pgn(open.log(), notary.origin()))?.unwrap_or_default(),
            key: notary.public_key(),
        })
    }
}
