//! Where a game is refereed, and who holds its keys.

mod local;
mod remote;

use chess::{Agent as Piece, Ending, Options, Team, side_name};
use contract_lang::{Action, Contract, Refusal};
use ledger::{Charter, Commit, CommitId, Envelope, LogId, PublicKey};
pub use local::notary;
use shakmaty::{ByColor, Color};

use crate::{Error, Setup};

/// The game is adjudicated after this ply.
const LAST_PLY: u64 = 160;

/// Where to play.
#[derive(Clone)]
pub enum Venue {
    /// Before a referee in this process, on a simulated clock, with keys made from the seed.
    Here,
    /// Before a running referee, with new keys, and each agent a client of its own.
    Remote {
        /// The referee.
        client: client::Client,
        /// The real time for a move, after which a team that has given up forfeits.
        move_seconds: u64,
    },
}

/// The referee's answer to a commit.
pub enum Answer {
    /// With the end of the game, if it brought that.
    Accepted(Option<Ending>),
    /// By these rules, or by none if it came too late.
    Refused(Vec<Refusal>),
}

/// What a referee has of a finished game.
pub struct Records {
    pub export: String,
    pub pgn: String,
    pub key: PublicKey,
}

/// A referee with a game on it, and the agents' keys.
pub trait Table {
    /// Submits a side's first commit.
    fn found(&mut self, envelope: Envelope) -> Result<(), Error>;

    /// Has `signers` sign `commit`, and submits it.
    fn send(&mut self, side: Color, commit: &Commit, signers: &[Piece]) -> Result<Answer, Error>;

    /// A side's contract, whose head is `head`.
    fn contract(&self, side: Color, head: CommitId) -> Result<Contract, Error>;

    /// Waits for the side to move to forfeit.
    fn run_out_the_clock(&mut self) -> Result<Ending, Error>;

    fn records(&self) -> Result<Records, Error>;
}

/// A game that has been created, with both sides founded.
pub struct Opened {
    pub table: Box<dyn Table>,
    pub log: LogId,
    pub heads: ByColor<CommitId>,
}

pub fn open(venue: &Venue, setup: &Setup) -> Result<Opened, Error> {
    let (teams, move_seconds) = match venue {
        Venue::Here => (local::teams(setup.seed), local::MOVE_SECONDS),
        Venue::Remote { move_seconds, .. } => (remote::teams()?, *move_seconds),
    };
    let options = Options { move_seconds: Some(move_seconds), max_plies: Some(LAST_PLY), ..Options::default() };
    let founders = Color::ALL.map(|side| (side_name(side), teams[side].founder.public()));
    let mut charter = Charter::new(&format!("arena, seed {}", setup.seed), founders, Some(options.to_json()))?;
    for side in Color::ALL {
        charter = charter.with_name(side_name(side), &setup.sides[side].to_string())?;
    }
    let (mut table, log): (Box<dyn Table>, _) = match venue {
        Venue::Here => local::Local::create(charter, teams.clone()).map(|(table, log)| (Box::new(table) as _, log))?,
        Venue::Remote { client, .. } => {
            let log = client.create(&charter)?;
            (Box::new(remote::Remote::new(client, log, &teams)?), log)
        }
    };
    let mut found = |side: Color, team: &Team| -> Result<CommitId, Error> {
        let actions: Vec<Action> = [team.roster()?, setup.sides[side].founding_rules()].concat();
        let commit = Commit::new(log, side_name(side), None, actions)?;
        table.found(commit.signed_by([&team.founder])).map(|()| commit.id())
    };
    let heads = ByColor { white: found(Color::White, &teams.white)?, black: found(Color::Black, &teams.black)? };
    Ok(Opened { table, log, heads })
}

/// The ending in a ruling or a status.
fn ending_in(ruling: serde_json::Value) -> Option<Ending> {
    serde_json::from_value(ruling).ok()
}
